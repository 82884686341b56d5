//! The DICTIONARY tables, and their names in SASHELP.

use std::sync::Arc;

use maser_actions::{Dictionary, Member};
use maser_engine::{Source, same_name};
use maser_syntax::tree::expression::{Argument, Comparison, Constant, Expression, Relation, Term};
use maser_syntax::tree::{TableName, TableOptions};

use super::Listings;
use crate::workspace::Workspace;
use crate::{Error, Result};

const NAMES: [(Dictionary, &str, &str); 3] = [
    (Dictionary::Tables, "tables", "vtable"),
    (Dictionary::Columns, "columns", "vcolumn"),
    (Dictionary::Members, "members", "vmember"),
];

impl Workspace {
    /// The rows of a table that describes others, if `table` names one. Tables that its WHERE= or `filter` rule out
    /// by name are not opened, and their rows are left out.
    pub(crate) fn open_dictionary(
        &self,
        table: &TableName,
        options: &TableOptions,
        filter: Option<&Expression>,
    ) -> Result<Option<Arc<dyn Source>>> {
        let TableName::Member { library: Some(library), name } = table else { return Ok(None) };
        let is_dictionary = same_name(library, "dictionary");
        if !is_dictionary && !same_name(library, "sashelp") {
            return Ok(None);
        }
        let is_it = |(_, own, view): &&(_, &str, &str)| same_name(name, if is_dictionary { own } else { view });
        let dictionary = match NAMES.iter().find(is_it) {
            Some((dictionary, ..)) => dictionary,
            None if is_dictionary => {
                return Err(Error::program(format!("DICTIONARY.{} is not supported yet", name.to_uppercase()))
                    .with_help("there are TABLES, COLUMNS and MEMBERS"));
            }
            None => return Ok(None),
        };
        let counts_rows = options.first_row.is_some() || options.last_row.is_some();
        let conditions = options.filter.iter().chain(filter.filter(|_| !counts_rows));
        let conditions: Vec<&Expression> = conditions.filter(|_| options.rename.is_empty()).collect();
        let members = self.described(required(&conditions, "libname"), required(&conditions, "memname"))?;
        let rows = dictionary.run(&self.ctx, &members, |column| column.metadata.get(maser_step::INFORMAT))?;
        self.choose(rows.source(format!("{library}.{name}").to_uppercase()), options).map(Some)
    }

    /// The tables of all libraries, or only those with this libref or name. The log names what cannot be read.
    fn described(&self, libref: Option<&str>, name: Option<&str>) -> Result<Vec<Member>> {
        let is_wanted = |wanted: Option<&str>, name: &str| wanted.is_none_or(|wanted| same_name(wanted, name));
        let (mut members, mut listings) = (Vec::new(), Listings::new());
        for library in self.libraries.keys().filter(|library| is_wanted(libref, library)) {
            let mut names =
                self.members(Some(library), None).map_err(|error| self.pass_over(library, &error)).unwrap_or_default();
            names.sort_by_cached_key(|name| name.to_uppercase());
            for own in names.iter().filter(|own| is_wanted(name, own)) {
                self.ctx.check()?;
                let place = self.member(Some(library), own, None)?;
                match self.open(&place, &mut listings) {
                    Ok(source) => {
                        members.push(Member { library: library.clone(), ..self.describe_member(&place, &source) })
                    }
                    Err(error) => self.pass_over(&place, &error),
                }
            }
        }
        Ok(members)
    }
}

/// The text that one of the conditions says a column must be, in some letter case.
fn required<'e>(conditions: &[&'e Expression], column: &str) -> Option<&'e str> {
    let mut pending = conditions.to_vec();
    while let Some(condition) = pending.pop() {
        match &condition.value {
            Term::And(parts) => pending.extend(parts),
            Term::Compare(left, rest)
                if let [(Comparison { relation: Relation::Equal, prefix: false }, right)] = &rest[..] =>
            {
                if let (Term::Variable(name), Term::Constant(Constant::Text(text))) =
                    (in_any_case(left), in_any_case(right))
                    && same_name(name, column)
                {
                    return Some(text.trim_end());
                }
            }
            _ => {}
        }
    }
    None
}

/// An expression without any UPCASE or LOWCASE around it.
fn in_any_case(expression: &Expression) -> &Term {
    match &expression.value {
        Term::Call(name, arguments)
            if let [Argument::Value(inner)] = &arguments[..]
                && ["upcase", "lowcase"].iter().any(|case| same_name(case, &name.value)) =>
        {
            &inner.value
        }
        other => other,
    }
}
