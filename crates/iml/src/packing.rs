//! Compiled modules, values and errors as bytes, for mappers on other nodes.

use std::collections::HashMap;
use std::sync::Arc;

use maser_syntax::pack::{Pack, Packer, Unpacker};
use maser_syntax::tree::iml::Cells;
use maser_syntax::{pack_enums, pack_structs};

use crate::code::{Call, Code, Counter, Kind, Module, Node, Operation, Scope, Shown, TableOperation};
use crate::heap::Heap;
use crate::value::{List, Text, Value};
use crate::{Cause, Column, Error, Result, Table, Values};

pack_structs! {
    Code { operations, labels }
    Module { code, scope, parameters, globals, calls }
    Counter { variable, last, step }
    Node { kind, is_plain, span }
    Call { routine, arguments }
    Shown { value, name, columns, rows, label, format }
    Column { name, heading, format, values }
}

pack_enums! {
    Operation {
        Set(slot, value), SetPart(slot, keys, subscripts, value), Call(call), RunMain(routine), Jump(label),
        JumpUnless(condition, label), Begin(counter, bounds, label), Next(counter, label), NoteFalse(number),
        JumpUnlessNoted(number, label), Link(label), Return(value), Stop(message), Abort(message), Free(slots),
        FreeAllBut(slots), Print(groups), Table(operation),
    }
    Kind {
        Number(number), Variable(slot), Literal(number, literal), List(items), Unary(operator, operand),
        Binary(operator, operands), Subscripted(value, subscripts), Item(operands), Call(call), IsSkipped(slot),
        Deep(node),
    }
}

impl Pack for Scope {
    fn pack(&self, to: &mut Packer) {
        to.put(&self.names);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let names: Vec<String> = from.take()?;
        let slots = names.iter().map(|name| name.to_uppercase()).zip(0..).filter(|(name, _)| !name.is_empty());
        Some(Self { slots: slots.collect(), names })
    }
}

/// A module that uses tables stays with the session, so none of these is ever read back.
impl Pack for TableOperation {
    fn pack(&self, _: &mut Packer) {}

    fn unpack(_: &mut Unpacker<'_>) -> Option<Self> {
        None
    }
}

/// Likewise, only a table's own values are.
impl Pack for Values {
    fn pack(&self, to: &mut Packer) {
        to.put(&matches!(self, Self::Own(_)));
        if let Self::Own(cells) = self {
            to.put(cells);
        }
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        if from.take()? { from.take::<Cells>().map(Self::Own) } else { None }
    }
}

impl Pack for Error {
    fn pack(&self, to: &mut Packer) {
        to.put(&if let Cause::Syntax(error) = self.cause() { Some(error.clone()) } else { None });
        to.put(&(self.to_string(), (self.span().cloned(), self.help().map(str::to_owned))));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let in_text: Option<maser_syntax::Error> = from.take()?;
        let (message, (span, help)): (String, (Option<_>, Option<String>)) = from.take()?;
        let error = in_text.map_or_else(|| Self::new(message), Self::from);
        Some(help.into_iter().fold(span.iter().fold(error, Self::at), Self::with_help))
    }
}

pack_enums!(Opening { Empty, Number(number), Numbers(rows, columns), Texts(rows, columns), List(items), Earlier(number) });

/// What comes before a value's elements.
enum Opening {
    Empty,
    Number(f64),
    Numbers(usize, usize),
    Texts(usize, usize),
    List(usize),
    /// One that has been written, so that what is shared goes once and stays shared.
    Earlier(usize),
}

/// Writes values that outlive it.
#[derive(Default)]
pub(crate) struct Writer {
    pub(crate) to: Packer,
    /// The number of each matrix and list so far, by its address.
    written: HashMap<usize, usize>,
}

impl Writer {
    pub(crate) fn value(&mut self, value: &Value) {
        let address = match value {
            Value::Empty => return self.to.put(&Opening::Empty),
            Value::Number(number) => return self.to.put(&Opening::Number(*number)),
            Value::Numbers(matrix) => Arc::as_ptr(matrix).addr(),
            Value::Texts(matrix) => Arc::as_ptr(matrix).addr(),
            Value::List(list) => Arc::as_ptr(list).addr(),
        };
        if let Some(&number) = self.written.get(&address) {
            return self.to.put(&Opening::Earlier(number));
        }
        match value {
            Value::Numbers(matrix) => {
                self.to.put(&Opening::Numbers(matrix.rows, matrix.columns));
                matrix.iter().for_each(|number| self.to.put(number));
            }
            Value::Texts(matrix) => {
                self.to.put(&Opening::Texts(matrix.rows, matrix.columns));
                matrix.iter().for_each(|text| self.to.put_text(text));
            }
            Value::List(list) => {
                self.to.put(&Opening::List(list.len()));
                for (name, item) in list.items() {
                    self.to.put(&name.as_deref().map(str::to_owned));
                    self.value(item);
                }
            }
            Value::Empty | Value::Number(_) => unreachable!("these have no address"),
        }
        self.written.insert(address, self.written.len());
    }

    pub(crate) fn table(&mut self, table: &Table) {
        self.to.put(&table.title);
        self.to.put(&table.rows);
        self.to.put(&table.columns);
    }
}

/// Reads what a [`Writer`] wrote, into a heap.
pub(crate) struct Reader<'a> {
    from: Unpacker<'a>,
    heap: &'a Heap,
    read: Vec<Value>,
}

fn garbled() -> Error {
    Error::new("internal error: a message between nodes could not be read")
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8], heap: &'a Heap) -> Self {
        Self { from: Unpacker::new(bytes), heap, read: Vec::new() }
    }

    pub(crate) fn take<T: Pack>(&mut self) -> Result<T> {
        self.from.take().ok_or_else(garbled)
    }

    pub(crate) fn value(&mut self) -> Result<Value> {
        let heap = self.heap;
        let value = match self.take()? {
            Opening::Empty => return Ok(Value::Empty),
            Opening::Number(number) => return Ok(Value::Number(number)),
            Opening::Earlier(number) => return self.read.get(number).cloned().ok_or_else(garbled),
            Opening::Numbers(rows, columns) => heap.generate(rows, columns, |_| self.take::<f64>())?,
            Opening::Texts(rows, columns) => {
                heap.generate(rows, columns, |_| Text::new(heap, self.from.text().ok_or_else(garbled)?))?
            }
            Opening::List(items) => {
                let mut list = List::with_room(heap, items)?;
                for position in 0..items {
                    let name = self.take::<Option<String>>()?.map(|name| Text::new(heap, &name)).transpose()?;
                    list.insert(heap, position, (name, self.value()?))?;
                }
                list.into()
            }
        };
        self.read.push(value.clone());
        Ok(value)
    }

    pub(crate) fn table(&mut self) -> Result<Table> {
        let (title, rows, columns): (_, usize, Vec<Column>) = (self.take()?, self.take()?, self.take()?);
        Ok(Table { _charge: self.heap.charge::<f64>(rows.saturating_mul(columns.len()))?, title, rows, columns })
    }
}
