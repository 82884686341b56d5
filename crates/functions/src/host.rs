//! What functions ask of the session.

/// The session, as functions see it. An `Err` holds a message and ends the step.
pub trait Host {
    /// The value of the innermost macro variable of this name.
    fn symget(&mut self, name: &str) -> Option<String>;
    /// Sets a macro variable.
    fn symput(&mut self, name: &str, value: &str, scope: Scope) -> Result<(), String>;
    /// Whether a macro variable exists: anywhere, globally, or in any running macro.
    fn symexist(&mut self, name: &str, scope: Scope) -> bool;
    /// Deletes a global macro variable, if there is one.
    fn symdel(&mut self, name: &str) -> Result<(), String>;
    /// Queues code to run after the step.
    fn execute(&mut self, code: &str) -> Result<(), String>;
    /// Text with its macro references and calls resolved.
    fn resolve(&mut self, text: &str) -> Result<String, String>;
    /// Whether there is a table of this name, which is `table` or `library.table`.
    fn table_exists(&mut self, name: &str) -> bool;
    /// Describes a table; `None` if it cannot be opened.
    fn table(&mut self, name: &str) -> Option<TableInfo>;
    /// Whether there is a file or folder at this path.
    fn file_exists(&mut self, path: &str) -> bool;
    /// The path of an assigned library, empty for one in memory.
    fn library_path(&mut self, libref: &str) -> Option<String>;
    /// The path that a FILENAME statement gave this name.
    fn fileref_path(&mut self, fileref: &str) -> Option<String>;
    /// The value of a system option; for a switch, its name with or without NO.
    fn option(&mut self, name: &str) -> Option<String>;
    /// Does nothing for a time, or until the session is cancelled.
    fn sleep(&mut self, length: std::time::Duration);
    /// The value of an environment variable, or why it is withheld.
    fn environment_variable(&mut self, name: &str) -> Result<Option<String>, String>;
}

/// Which table of macro variables is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The innermost that has the variable, or else the one in which SAS creates it.
    Nearest,
    /// The global table.
    Global,
    /// The running macro's table; outside any macro, setting falls to the global one.
    Local,
}

/// A table as OPEN sees it.
#[derive(Clone, Debug, Default)]
pub struct TableInfo {
    /// Its library's name.
    pub library: String,
    /// Its own name.
    pub name: String,
    /// Its label, or nothing.
    pub label: String,
    /// The number of rows.
    pub rows: u64,
    /// The columns, in order.
    pub columns: Vec<ColumnInfo>,
}

/// A column as VARNAME and its kin see it.
#[derive(Clone, Debug, Default)]
pub struct ColumnInfo {
    /// Its name.
    pub name: String,
    /// Whether programs see text in it, not numbers.
    pub is_text: bool,
    /// Its length in bytes.
    pub length: u32,
    /// Its format, such as `DATE9.`, or nothing.
    pub format: String,
    /// Its label, or nothing.
    pub label: String,
}
