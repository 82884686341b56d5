//! The functions and routines of the DATA step, on each element of their arguments.

use maser_functions::{Body, Call, Effect, Fault, Function, Param, Returns, Site, Value as Scalar};
use maser_missing::MISSING;
use smallvec::SmallVec;

use super::{Arguments, DONE};
use crate::error::ensure;
use crate::heap::Heap;
use crate::machine::Machine;
use crate::operators::elementwise::{common_shape, map};
use crate::value::{Text, Value, shown};
use crate::{Error, Result};

pub(super) fn call(
    machine: &mut Machine,
    function: &Function,
    routine: usize,
    arguments: &mut Arguments,
) -> Result<Value> {
    match (function.body, arguments.get(0), arguments.get(1)) {
        (Body::Unary(body), ..) => return unary(machine, arguments, body),
        (Body::Binary(body), &Value::Number(a), &Value::Number(b))
            if let result = body(a, b)
                && !result.is_nan() =>
        {
            return Ok(result.into());
        }
        _ => {}
    }
    let ((rows, columns), widths) = survey(function, arguments)?;
    let heap = machine.heap;
    if let Body::Binary(body) = function.body {
        return binary(heap, arguments, (rows, columns), body);
    }
    if arguments.len() == 0 {
        machine.state.environment.now = machine.settings.resources.now();
    }
    let (mut padded, mut out) = (vec![String::new(); widths.len()], String::new());
    let mut call_at = |at: usize, out: &mut String| {
        let (row, column) = if columns == 1 { (at, 0) } else { (at / columns, at % columns) };
        for ((position, width), padded) in widths.iter().zip(&mut padded) {
            padded.clear();
            arguments.texts(*position)?.stretched(row, column).pad_onto(*width, padded);
        }
        let mut padded = padded.iter();
        let scalar = |(position, value): (usize, _)| match (value, function.param(position)) {
            (&Value::Number(number), _) => Scalar::Number(number),
            (Value::Numbers(numbers), _) => Scalar::Number(*numbers.view().stretched(row, column)),
            (Value::Texts(texts), Some(Param::Text)) => Scalar::Text(texts.view().stretched(row, column)),
            (Value::Texts(_), _) => Scalar::Text(padded.next().map_or("", String::as_str)),
            (_, Some(Param::NumberVariable | Param::AnyVariable)) => Scalar::Number(MISSING),
            (_, Some(Param::TextVariable)) => Scalar::Text(""),
            _ => Scalar::Omitted,
        };
        let scalars: SmallVec<[Scalar; 6]> = arguments.all().enumerate().map(scalar).collect();
        out.clear();
        call_once(machine, function, routine, &scalars, out)
    };
    match function.returns {
        Returns::Number if (rows, columns) == (1, 1) => call_at(0, &mut out).map(Value::Number),
        Returns::Number => heap.generate(rows, columns, |at| call_at(at, &mut out)),
        Returns::Text(_) => {
            heap.generate(rows, columns, |at| call_at(at, &mut out).and_then(|_| Text::new(heap, &out)))
        }
        Returns::Nothing => {
            (0..rows * columns).try_for_each(|at| heap.check().and_then(|()| call_at(at, &mut out).map(drop)))?;
            take_assignments(heap, &mut machine.state.sites[routine], arguments, rows * columns == 1)
        }
    }
}

/// Moves what a routine assigned into its arguments.
fn take_assignments(heap: &Heap, site: &mut Site, arguments: &mut Arguments, are_single: bool) -> Result<Value> {
    let moved = site.assignments().try_for_each(|(position, value)| {
        ensure!(are_single, "this routine assigns single values, so its arguments must be single too");
        let value = match value {
            Scalar::Text(text) => heap.string(text)?,
            Scalar::Number(number) => number.into(),
            Scalar::Integer(_) | Scalar::Omitted => MISSING.into(),
        };
        arguments.put(position, value);
        Ok(())
    });
    site.clear_assignments();
    moved.and(DONE)
}

/// Applies a function of two numbers, whose arguments stretch to this shape.
fn binary(
    heap: &Heap,
    arguments: &Arguments,
    (rows, columns): (usize, usize),
    body: fn(f64, f64) -> f64,
) -> Result<Value> {
    let (left, right) = (arguments.numbers(0)?, arguments.numbers(1)?);
    let mut result = heap.room(rows, columns)?;
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let (a, b) = (*left.stretched(row, column), *right.stretched(row, column));
        match body(a, b) {
            invalid if invalid.is_nan() && !a.is_nan() && !b.is_nan() => {
                return Err(invalid_arguments(&[a, b].map(Scalar::Number)));
            }
            value => result.cells.push(value),
        }
    }
    Ok(result.into())
}

/// Applies a function of one number, whose result is missing only for a missing or an invalid argument.
#[inline]
pub(super) fn unary(machine: &Machine, arguments: &mut Arguments, body: impl Fn(f64) -> f64) -> Result<Value> {
    let mut invalid = None;
    let checked = |number: f64| {
        let result = body(number);
        if result.is_nan() && !number.is_nan() {
            invalid.get_or_insert(number);
        }
        result
    };
    let result = map(machine.heap, arguments.take(0), checked).map_err(|error| error.in_argument(0))?;
    invalid.map_or(Ok(result), |number| Err(invalid_arguments(&[Scalar::Number(number)])))
}

/// The positions of the text arguments that are padded, with their widths.
type Widths = Vec<(usize, usize)>;

/// Checks the arguments' types, and gives the shape of the result.
fn survey(function: &Function, arguments: &Arguments) -> Result<((usize, usize), Widths)> {
    let (mut shape, mut widths) = ((1, 1), Vec::new());
    for (position, value) in arguments.all().enumerate() {
        let own = match (function.param(position), value) {
            _ if !arguments.has(position) && position >= function.required => continue,
            (_, Value::Empty) if function.assigns(position) => continue,
            (Some(Param::Text), _) => arguments.texts(position)?.shape(),
            (Some(Param::Number | Param::NumberVariable), _) => arguments.numbers(position)?.shape(),
            (Some(Param::Padded | Param::TextVariable), _) | (_, Value::Texts(_)) => {
                widths.push((position, arguments.texts(position)?.width()));
                value.shape()
            }
            _ => arguments.numbers(position)?.shape(),
        };
        shape = common_shape(shape, own)?;
    }
    Ok((shape, widths))
}

fn call_once(
    machine: &mut Machine,
    function: &Function,
    routine: usize,
    args: &[Scalar],
    out: &mut String,
) -> Result<f64> {
    let host = machine.host.functions().map(|host| host as &mut dyn maser_functions::Host);
    ensure!(host.is_some() || function.effect != Effect::Host, "only the main program can reach the session");
    let (site, env) = (&mut machine.state.sites[routine], &mut machine.state.environment);
    let outcome = function.call(&mut Call { args, out, site, env, host });
    // A cancel may have cut the call short.
    if outcome.is_err() || function.effect == Effect::Host {
        machine.heap.check()?;
    }
    match outcome {
        Ok(number) => Ok(number),
        Err(Fault::Fatal(message)) => Err(Error::new(message)),
        // Text that is no number is the data's fault, not the program's.
        Err(Fault::Invalid) if function.name.starts_with("input") => Ok(MISSING),
        Err(Fault::Invalid) => Err(invalid_arguments(args)),
    }
}

#[cold]
pub(super) fn invalid_arguments(arguments: &[Scalar]) -> Error {
    let describe = |argument: &Scalar| match argument {
        Scalar::Number(number) => shown(*number),
        Scalar::Text(text) => format!("'{}'", text.chars().take(40).collect::<String>()),
        Scalar::Integer(_) | Scalar::Omitted => String::new(),
    };
    Error::new(format!("there is no result for ({})", arguments.iter().map(describe).collect::<Vec<_>>().join(", ")))
}
