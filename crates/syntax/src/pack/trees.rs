//! The trees that cross to other processes: the DATA step, and what compiled code of the matrix language keeps.

use maser_functions::Temporal;

use super::{Pack, Packer, Unpacker};
use crate::tree::expression::*;
use crate::tree::proc_sql::SqlTerm;
use crate::tree::step::*;
use crate::tree::{DataSet, FileRef, Input, OrderKey, Rename, TableList, TableName, TableOptions, Variables, iml, io};
use crate::{ErrorKind, Spanned, pack_enums, pack_structs};

pack_structs! {
    Step { header, body, data_lines }
    Header { outputs, single, threads, session }
    Loop { control, body }
    Progression { start, stop, step, test }
    Select { subject, whens, otherwise }
    Read { kind, inputs, end, nobs, point, table_name, current_row }
    By { keys, not_sorted, group_format }
    Attributes { length, format, informat, label }
    Array { name, bounds, text, length, variables, temporary, initial }
    Case { subject, whens, otherwise }
    Comparison { relation, prefix }
    Member { object, name, arguments }
    DataSet { table, options }
    Input { tables, options }
    Rename { old, new }
    OrderKey { variables, descending }
    io::FileOptions {
        dsd, delimiter, whole_delimiter, overflow, pad, expand_tabs, append, terminator, first_line, last_line,
        line_length, encoding, end, length, column, file_name, file_variable,
    }
    io::Items { items, hold }
    io::Field { named, text, listed, embedded_blanks, quoted, columns, decimals, format, length, modifier }
    io::Object { name, class, declares, arguments }
    iml::Literal { rows, cells }
}

pack_enums! {
    Action {
        Assign(target, value), Sum(target, value), If(branches, otherwise), Subset(condition), Group(block),
        Loop(repeated), Select(select), Call(name, arguments), Method(member), Output(tables), Label(name),
        GoTo(name), Link(name), Return, Delete, Stop, Abort(status), Leave, Continue, Read(read), By(by),
        Where(condition, also), Declare(declaration), Io(statement), Object(object),
    }
    Control { Test(test), Index(name, items), Over(name) }
    Test { While(condition), Until(condition) }
    ReadKind { Set, Merge, Update(checks) }
    Declaration { Keep(list), Drop(list), Rename(names), Retain(items), Attributes(items), Array(array) }
    Initial { None, All(value), Each(values) }
    Length { Number(bytes), Fixed(bytes), Varying(characters) }
    Term {
        Constant(constant), Variable(name), First(name), Last(name), Element(name, subscripts), Call(name, arguments),
        Member(member), Not(value), Negate(value), Binary(operator, left, right), Compare(first, rest),
        In { value, prefix, among }, And(parts), Or(parts), Concat(parts), Like { value, pattern, escape },
        Case(case), Null, Sql(term),
    }
    Constant { Number(number), Moment(number, kind), Integer(integer), Missing(letter), Text(text) }
    Temporal { Date, Time, DateTime }
    Operator { Add, Subtract, Multiply, Divide, Power, Lesser, Greater }
    Relation { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual }
    Among { List(values, ranges), Array(name) }
    Argument { Value(value), Omitted, Of(list), Format(name, modifier) }
    Listed { Variables(variables), Array(name) }
    Modifier { None, Quiet, Silent, Left, Centre, Right }
    TableName { Member { library, name }, Path(path), Last, Null }
    TableList { Named(tables), Prefix { library, prefix } }
    Variables {
        Named(name), Prefix(prefix), Between(first, last), NumericBetween(first, last), CharacterBetween(first, last),
        All, Numeric, Character,
    }
    FileRef { Path(path), Named { fileref, member } }
    io::Io { Infile(file, options), Input(items), File(file, options), Put(items), PutLog(items), Error(items), List }
    io::Destination { Log, Print, File(file) }
    io::Overflow { Flow, Miss, Truncate, Stop }
    io::Hold { None, Iteration, Across }
    io::Item { Control(control), Values(targets, parts) }
    io::Control { Column(column), Skip(count), Line(line), NextLine, Page, Text(times, text) }
    io::Target { Variables(variables), Array(name), One(target) }
    io::Part { Control(control), Field(count, field) }
    io::Class { Hash, Iterator }
    iml::Cells { Numbers(numbers), Texts(texts) }
    iml::Unary { Negate, Not, Transpose }
    iml::Binary { Each(operator), Product, MatrixPower, Kronecker, Beside, Above, Range }
    iml::Elementwise { Add, Subtract, Multiply, Divide, Power, Larger, Smaller, Compare(relation), And, Or }
    iml::Reduction { Sum, Product, Max, Min, PlaceOfMax, PlaceOfMin, Mean, SumOfSquares }
    ErrorKind { Invalid, Arguments, Unknown, Unsupported, Unfinished, Limit, Abort(status), Cancelled }
}

impl<T: Pack> Pack for Spanned<T> {
    fn pack(&self, to: &mut Packer) {
        to.put(&self.value);
        to.put(&self.span);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        Some(Self { value: from.take()?, span: from.take()? })
    }
}

impl<E: Pack> Pack for iml::Subscript<E> {
    fn pack(&self, to: &mut Packer) {
        match self {
            Self::All => to.put(&0u8),
            Self::At(positions) => {
                to.put(&1u8);
                to.put(positions);
            }
            Self::Reduce(reduction) => to.put(&(2u8, *reduction)),
        }
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        match from.take::<u8>()? {
            0 => Some(Self::All),
            1 => from.take().map(Self::At),
            2 => from.take().map(Self::Reduce),
            _ => None,
        }
    }
}

/// Only the options that a step's compiler reads. The session has applied the others to the tables by then.
impl Pack for TableOptions {
    fn pack(&self, to: &mut Packer) {
        [&self.keep, &self.drop, &self.partition].into_iter().for_each(|list| to.put(list));
        to.put(&self.rename);
        to.put(&self.present);
        to.put(&self.tag);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let (keep, drop, partition) = (from.take()?, from.take()?, from.take()?);
        let (rename, present, tag) = (from.take()?, from.take()?, from.take()?);
        Some(Self { keep, drop, partition, rename, present, tag, ..Self::default() })
    }
}

/// The only such text in a tree is the line ending of TERMSTR=.
impl Pack for &'static str {
    fn pack(&self, to: &mut Packer) {
        to.put_text(self);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let text = from.text()?;
        ["\r\n", "\n", "\r"].into_iter().find(|ending| *ending == text)
    }
}

/// A query resolves these before any of its expressions is compiled, so none is ever read back.
impl Pack for SqlTerm {
    fn pack(&self, _: &mut Packer) {}

    fn unpack(_: &mut Unpacker<'_>) -> Option<Self> {
        None
    }
}
