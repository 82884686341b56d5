//! Macro variables in their scopes, and the macros that have been defined.

use std::sync::{Arc, OnceLock};

use super::code::Definition;
use super::gather::is_ordinary;
use super::masking::has_masks;
use super::store::{Definitions, Table, variable_bytes};
use super::{Host, MAX_HELD_BYTES, MAX_VALUE_BYTES, Refusal, is_variable_name, unmask};
use crate::vocabulary::{AUTOMATIC_VARIABLES, words};
use crate::{ErrorKind, Source};

/// The state of the macro language in one session. Names are kept in upper case.
#[derive(Default)]
pub struct Macros {
    /// The system options that bear on macros.
    pub options: MacroOptions,
    pub(super) globals: Table,
    /// One for each running macro, the innermost last.
    pub(super) locals: Vec<Local>,
    pub(super) definitions: Definitions,
    pub(super) invocations: usize,
    /// How many calls are reading their arguments.
    pub(super) nesting: usize,
    /// Whether an %ELSE should act, if the last input ended with an %IF that had none.
    pub(super) awaited_else: Option<bool>,
}

/// The system options that bear on macros.
#[derive(Clone, Copy, Debug)]
pub struct MacroOptions {
    /// MPRINT: generated statements go to the log.
    pub print: bool,
    /// MLOGIC: calls and decisions go to the log.
    pub logic: bool,
    /// SYMBOLGEN: the value of each reference goes to the log.
    pub symbols: bool,
    /// SERROR: an undefined variable is an error, and not plain text.
    pub variable_errors: bool,
    /// MERROR: an undefined macro is an error, and not plain text.
    pub macro_errors: bool,
    /// MINOPERATOR: IN and `#` are operators.
    pub in_operator: bool,
    /// MINDELIMITER=: what parts the list after IN.
    pub in_delimiter: char,
}

impl Default for MacroOptions {
    fn default() -> Self {
        Self {
            print: false,
            logic: false,
            symbols: false,
            variable_errors: true,
            macro_errors: true,
            in_operator: false,
            in_delimiter: ' ',
        }
    }
}

pub(super) struct Local {
    pub(super) definition: Arc<Definition>,
    pub(super) variables: Table,
}

pub(super) struct Value {
    /// Shared with the input, so that a reference copies nothing.
    pub(super) text: Arc<Source>,
    /// Whether nothing in it needs a second look when it is read.
    pub(super) is_plain: bool,
    pub(super) is_read_only: bool,
    unmasked: OnceLock<String>,
}

impl Value {
    pub(super) fn new(text: String) -> Self {
        // Without an early exit inside a chunk, the test takes many bytes at a time.
        let is_plain =
            text.as_bytes().chunks(64).all(|chunk| chunk.iter().fold(true, |all, byte| all & is_ordinary(*byte)));
        Self { text: Source::new("", text), is_plain, is_read_only: false, unmasked: OnceLock::new() }
    }

    pub(super) fn shown(&self) -> &str {
        let text = self.text.text();
        if has_masks(text) { self.unmasked.get_or_init(|| unmask(text)) } else { text }
    }
}

/// The table in which a variable is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The innermost that has it, or else the innermost: the rule of %LET.
    Nearest,
    /// The innermost that has it, or else the innermost that has any variable: the rule of CALL SYMPUT.
    NearestInUse,
    /// The innermost.
    Local,
    /// The global one.
    Global,
}

impl Macros {
    /// The value of a global variable that is not automatic.
    pub fn global(&self, name: &str) -> Option<&str> {
        self.globals.get(&name.to_ascii_uppercase()).map(Value::shown)
    }

    /// Sets a global variable that the session keeps up to date, such as `_TEMPLAST_`.
    pub fn set_global(&mut self, name: &str, value: String) {
        self.globals.insert(name.to_ascii_uppercase(), Value::new(value));
    }

    /// Whether a global variable, automatic or not, has this name.
    pub fn is_global(&self, name: &str) -> bool {
        let name = name.to_ascii_uppercase();
        self.globals.contains_key(&name) || is_automatic(&name)
    }

    /// Whether any running macro has a variable of this name.
    pub fn is_local(&self, name: &str) -> bool {
        let name = name.to_ascii_uppercase();
        self.locals.iter().any(|local| local.variables.contains_key(&name))
    }

    /// Deletes a global variable, and tells whether there was one.
    pub fn delete(&mut self, name: &str) -> Result<bool, Refusal> {
        let name = name.to_ascii_uppercase();
        if is_automatic(&name) || self.globals.get(&name).is_some_and(|value| value.is_read_only) {
            return Err(Refusal::read_only(&name));
        }
        Ok(self.globals.remove(&name).is_some())
    }

    /// The names of the variables that can be referred to now, apart from the automatic ones.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.tables().flat_map(|table| table.keys()).map(String::as_str)
    }

    /// The names of the macros that are defined.
    pub fn macro_names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    /// The name of the innermost running macro.
    pub fn running(&self) -> Option<&str> {
        self.locals.last().map(|local| local.definition.name.as_str())
    }

    /// Ends every running macro, after the readers that were running them have been dropped.
    pub fn leave_all(&mut self) {
        self.locals.clear();
    }

    /// Takes over the definitions of another session, apart from those that this one has.
    pub fn adopt_definitions(&mut self, other: &Self) {
        for definition in other.definitions.values() {
            if !self.definitions.contains_key(&definition.name) {
                self.definitions.insert(Arc::clone(definition));
            }
        }
    }

    pub(super) fn define(&mut self, definition: Arc<Definition>) -> Result<(), Refusal> {
        self.require_room(self.definitions.cost(&definition)).map(|()| self.definitions.insert(definition))
    }

    /// Creates or changes a variable that is not automatic, under a name that has been checked.
    pub(super) fn store(&mut self, name: String, value: String, home: Home) -> Result<(), Refusal> {
        let more = match self.table(&name, home).get(&name) {
            Some(old) if old.is_read_only => return Err(Refusal::read_only(&name)),
            Some(old) => value.len().saturating_sub(old.text.text().len()),
            None => variable_bytes(&name, &value),
        };
        self.require_room(more)?;
        self.table(&name, home).insert(name, Value::new(value));
        Ok(())
    }

    pub(super) fn require_room(&self, more: usize) -> Result<(), Refusal> {
        if more == 0
            || self.tables().map(Table::bytes).sum::<usize>() + self.definitions.bytes() + more <= MAX_HELD_BYTES
        {
            return Ok(());
        }
        let message = format!("a session's macro variables and macros may take at most {} MiB", MAX_HELD_BYTES >> 20);
        Err(Refusal::new(ErrorKind::Limit, message))
    }

    pub(super) fn find(&self, name: &str) -> Option<&Value> {
        self.tables().find_map(|table| table.get(name))
    }

    /// From the innermost to the global one.
    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.locals.iter().rev().map(|local| &local.variables).chain([&self.globals])
    }

    pub(super) fn table(&mut self, name: &str, home: Home) -> &mut Table {
        let holder = || self.tables().position(|table| table.contains_key(name));
        let outwards = match home {
            Home::Nearest => holder().or(Some(0)),
            Home::NearestInUse => holder().or_else(|| self.tables().position(|table| !table.is_empty())),
            Home::Local => Some(0),
            Home::Global => None,
        };
        match outwards.and_then(|outwards| self.locals.iter_mut().rev().nth(outwards)) {
            Some(local) => &mut local.variables,
            None => &mut self.globals,
        }
    }
}

/// The value of the innermost variable of this name, with nothing masked.
pub fn variable(host: &mut dyn Host, name: &str) -> Option<String> {
    let name = name.to_ascii_uppercase();
    host.receive();
    host.macros().find(&name).map(|value| value.shown().to_owned()).or_else(|| automatic(host, &name))
}

/// Creates or changes a variable.
pub fn set_variable(host: &mut dyn Host, name: &str, value: String, home: Home) -> Result<(), Refusal> {
    let name = checked_name(name)?;
    if value.len() > MAX_VALUE_BYTES {
        let message = format!("the value of {name} is longer than {} MiB", MAX_VALUE_BYTES >> 20);
        return Err(Refusal::new(ErrorKind::Limit, message));
    }
    if is_automatic(&name) && !host.macros().is_local(&name) {
        return host.set_automatic(&name, &unmask(&value));
    }
    host.macros().store(name, value, home)
}

/// A variable's name as it is kept.
pub(super) fn checked_name(name: &str) -> Result<String, Refusal> {
    let name = unmask(name);
    if is_variable_name(name.trim()) {
        return Ok(name.trim().to_ascii_uppercase());
    }
    Err(Refusal::invalid(format!(
        "`{name}` cannot name a macro variable: a name is letters, digits and underscores, with no digit first"
    )))
}

pub(super) fn automatic(host: &mut dyn Host, name: &str) -> Option<String> {
    match name {
        "SYSMACRONAME" => Some(host.macros().running().unwrap_or_default().to_owned()),
        "SYSINDEX" => Some(host.macros().invocations.to_string()),
        _ if is_automatic(name) => host.automatic(name),
        _ => None,
    }
}

pub(super) fn is_automatic(name: &str) -> bool {
    name.starts_with("SYS") && words(AUTOMATIC_VARIABLES).any(|word| word.eq_ignore_ascii_case(name))
}
