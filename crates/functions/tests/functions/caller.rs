//! Calls functions as a program would, in a small session.

use std::collections::HashMap;
use std::sync::Arc;

use maser_functions::{Call, ColumnInfo, Environment, Fault, Function, Host, Scope, Site, TableInfo, Value};

/// 5 March 2024, 09:05:07.
const NOW: f64 = 2_025_248_707.0;

pub struct Caller {
    pub out: String,
    pub site: Site,
    pub env: Environment,
    pub session: Session,
}

impl Caller {
    pub fn new(stream: u64) -> Self {
        let env = Environment::new(Arc::default(), NOW, stream);
        Self { out: String::new(), site: Site::default(), env, session: Session::default() }
    }

    pub fn call(&mut self, function: &Function, args: &[Value<'_>]) -> Result<f64, Fault> {
        let Self { out, site, env, session } = self;
        out.clear();
        site.clear_assignments();
        function.call(&mut Call { args, out, site, env, host: Some(session) })
    }
}

/// It has the table `claims`, the library `lib`, the filerefs `here` and `gone`, and the variable `HOME`.
#[derive(Default)]
pub struct Session {
    variables: HashMap<String, (String, Scope)>,
    pub queued: Vec<String>,
}

impl Host for Session {
    fn symget(&mut self, name: &str) -> Option<String> {
        self.variables.get(name).map(|(value, _)| value.clone())
    }

    fn symput(&mut self, name: &str, value: &str, scope: Scope) -> Result<(), String> {
        self.variables.insert(name.into(), (value.into(), scope));
        Ok(())
    }

    fn symexist(&mut self, name: &str, scope: Scope) -> bool {
        self.variables.get(name).is_some_and(|(_, own)| scope == Scope::Nearest || scope == *own)
    }

    fn sleep(&mut self, _: std::time::Duration) {}

    fn symdel(&mut self, name: &str) -> Result<(), String> {
        self.variables.remove(name).map(drop).ok_or(format!("there is no {name}"))
    }

    fn execute(&mut self, code: &str) -> Result<(), String> {
        self.queued.push(code.into());
        Ok(())
    }

    fn resolve(&mut self, text: &str) -> Result<String, String> {
        self.symget(text.trim_start_matches('&')).ok_or("unresolved".into())
    }

    fn table_exists(&mut self, name: &str) -> bool {
        name == "claims"
    }

    fn table(&mut self, name: &str) -> Option<TableInfo> {
        let id = ColumnInfo { name: "Id".into(), is_text: true, length: 12, ..Default::default() };
        let (format, label) = ("DATE9.".into(), "Paid on".into());
        let paid = ColumnInfo { name: "paid".into(), is_text: false, length: 8, format, label };
        let table = TableInfo { library: "work".into(), name: name.into(), rows: 3, ..Default::default() };
        self.table_exists(name).then_some(TableInfo { columns: vec![id, paid], ..table })
    }

    fn file_exists(&mut self, path: &str) -> bool {
        path == "here.csv"
    }

    fn library_path(&mut self, libref: &str) -> Option<String> {
        (libref == "lib").then(|| "data".into())
    }

    fn fileref_path(&mut self, fileref: &str) -> Option<String> {
        ["here", "gone"].contains(&fileref).then(|| format!("{fileref}.csv"))
    }

    fn option(&mut self, name: &str) -> Option<String> {
        [("obs", "100"), ("mprint", "NOMPRINT")].iter().find(|option| option.0 == name).map(|option| option.1.into())
    }

    fn environment_variable(&mut self, name: &str) -> Result<Option<String>, String> {
        Ok((name == "HOME").then(|| "house".into()))
    }
}
