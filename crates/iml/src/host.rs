//! What a program asks of the session that runs it.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use maser_functions::{ColumnInfo, Formats, Reservation};
use maser_syntax::Spanned;
use maser_syntax::tree::DataSet;
use maser_syntax::tree::iml::Cells;

use crate::heap::Charge;
use crate::{Error, Result};

/// What every thread of a program may ask for.
pub trait Resources: Send + Sync {
    /// Counts memory that is about to be allocated.
    fn reserve(&self, bytes: usize) -> Result<Reservation>;
    /// Whether the program is to stop.
    fn is_cancelled(&self) -> bool;
    /// The SAS datetime of this moment.
    fn now(&self) -> f64;
    /// The other nodes that run mappers, if there are any.
    fn workers(&self) -> Result<Option<&dyn Workers>> {
        Ok(None)
    }
}

/// The nodes of a cluster.
pub trait Workers {
    /// How many mappers each runs.
    fn threads(&self) -> &[usize];
    /// What [`run_mappers`](crate::run_mappers) makes of a request on each.
    fn map(&self, request: Vec<u8>) -> Result<Vec<Vec<u8>>>;
}

/// What statements run with.
#[derive(Clone)]
pub struct Settings {
    /// How many mappers MAPREDUCE runs without workers, whatever the number of cores.
    pub threads: usize,
    /// The most threads of the system that one call starts. Further mappers wait for their turn.
    pub system_threads: usize,
    /// The formats that PRINT and PUTN may name.
    pub formats: Arc<Formats>,
    /// Memory, the cancel flag and the clock.
    pub resources: Arc<dyn Resources>,
}

/// The session. It is called only on the thread that runs the main program.
pub trait Host {
    /// Shows a table that PRINT made.
    fn print(&mut self, table: Table) -> Result<()>;
    /// Shows a line of text that PRINT was given alone.
    fn print_line(&mut self, line: &str) -> Result<()>;
    /// Logs a warning.
    fn warn(&mut self, text: &str);
    /// Logs the error of a mapper or task. The first one's error is returned instead.
    fn log_error(&mut self, error: Error);
    /// A table as it is now.
    fn open(&mut self, address: &Address) -> Result<Arc<dyn Stored>>;
    /// Writes a table, in place of any of that name.
    fn write(&mut self, address: &Address, table: Table) -> Result<()>;
    /// What SYMPUTX and its kin need, if it can be had.
    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host>;
}

/// Where a table is.
#[derive(Clone, Debug)]
pub enum Address {
    /// In a library.
    Library(Box<DataSet>),
    /// In a caslib.
    Cas {
        /// The caslib; empty for the active one.
        caslib: String,
        /// The table's name.
        name: Spanned<String>,
        /// Data set options, such as `keep=a b`.
        options: String,
    },
}

/// A snapshot of a table, which any thread may read.
pub trait Stored: Any + Send + Sync {
    /// Its columns of numbers and of text.
    fn columns(&self) -> &[ColumnInfo];
    /// The number of its rows.
    fn rows(&self) -> usize;
    /// Hands some rows of a column to `take`, in order.
    fn read(&self, column: usize, rows: Range<usize>, take: &mut dyn FnMut(Piece<'_>) -> Result<()>) -> Result<()>;
}

/// The next values of a column.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// Numbers.
    Numbers(&'a [f64]),
    /// One text.
    Text(&'a str),
}

/// A table that a program prints or writes.
pub struct Table {
    /// What it shows, if it is printed.
    pub title: String,
    /// The length of each column.
    pub rows: usize,
    /// Its columns, whose names differ.
    pub columns: Vec<Column>,
    pub(crate) _charge: Charge,
}

/// One column of a [`Table`].
pub struct Column {
    /// Its name.
    pub name: String,
    /// What stands above it in a table for people.
    pub heading: String,
    /// The format of its values.
    pub format: Option<String>,
    /// Its values.
    pub values: Values,
}

/// The values of a [`Column`].
pub enum Values {
    /// Those of a matrix.
    Own(Cells),
    /// Those of a table's column, with its type and attributes.
    Copied(Arc<dyn Stored>, usize),
}
