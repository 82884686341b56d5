//! The callees behind operators, conversions and the library of functions.

use ahash::AHashSet;
use maser_engine::kernels::trimmed;
use maser_functions::{Call, Effect, Fault, Format, Function, Informat, Value, read_standard, write_best};
use maser_missing::{MISSING, sort_key};
use maser_syntax::tree::expression::Modifier;

use crate::callee::{Assigns, Callee, Interruption, Invocation, Join, MAX_TEXT_BYTES, Reach};

type Outcome = Result<f64, Interruption>;

/// A text argument.
pub fn text<'a>(value: &Value<'a>) -> &'a str {
    if let Value::Text(text) = value { text } else { "" }
}

/// A value as a message shows it.
pub fn shown(value: Value<'_>) -> String {
    let mut shown = String::new();
    match value {
        Value::Text(text) => shown = format!("{:?}", text.trim_end_matches(' ').chars().take(60).collect::<String>()),
        Value::Omitted => {}
        number => write_best(number, 12, &mut shown),
    }
    shown
}

/// A function or CALL routine of the library.
pub struct Library {
    pub function: &'static Function,
    /// The name in upper case, if it depends on more than its arguments.
    pub forces_order: Option<String>,
    /// Whether invalid arguments go unnoted.
    pub quiet: bool,
}

impl Callee for Library {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        let host =
            call.world.host.as_mut().filter(|_| self.function.effect == Effect::Host).and_then(|host| host.functions());
        let host = host.map(|host| host as &mut dyn maser_functions::Host);
        let (args, env) = (call.args, &mut call.world.env);
        let result = self.function.call(&mut Call { args, out: call.out, site: call.state, env, host });
        call.state.assignments().for_each(|(argument, value)| call.assignments.set(argument, value));
        call.state.clear_assignments();
        match result {
            Ok(number) => Ok(number),
            Err(Fault::Fatal(message)) => {
                Err(Interruption::Fatal(format!("{}: {message}", self.function.name.to_uppercase())))
            }
            Err(Fault::Invalid) if self.quiet => Ok(MISSING),
            Err(Fault::Invalid) => {
                let shown = || args.iter().take(8).copied().map(shown).collect::<Vec<_>>().join(", ");
                call.invalid(INVALID_ARGUMENT, || format!("{}({})", self.function.name.to_uppercase(), shown()));
                Ok(MISSING)
            }
        }
    }

    fn forces_order(&self) -> Option<&str> {
        self.forces_order.as_deref()
    }

    fn reach(&self) -> Reach {
        if self.function.effect == Effect::Host { Reach::Session } else { Reach::Nothing }
    }

    fn joins(&self) -> Option<Join> {
        match self.function.name {
            "catt" => Some(Join::Trimmed),
            "cats" => Some(Join::Stripped),
            _ => None,
        }
    }

    fn assigns(&self) -> Assigns {
        if self.function.name.starts_with("sort") { Assigns::Exchanged } else { Assigns::Computed }
    }
}

pub const INVALID_ARGUMENT: &str = "An invalid argument";

/// `||`, of padded operands.
pub struct Concat;

impl Callee for Concat {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        if call.args.iter().map(|part| text(part).len()).sum::<usize>() > MAX_TEXT_BYTES {
            return Err(Interruption::Fatal(format!("this text would be longer than {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        call.args.iter().for_each(|part| call.out.push_str(text(part)));
        Ok(0.0)
    }
}

/// The PUT function.
pub struct Write(pub Format, pub Modifier);

impl Callee for Write {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        self.0.write(call.args[0], call.out);
        align(call.out, self.1);
        Ok(0.0)
    }
}

/// Moves text within its blanks.
pub fn align(text: &mut String, modifier: Modifier) {
    let blanks = text.len() - text.trim_matches(' ').len();
    let before = match modifier {
        Modifier::Left => 0,
        Modifier::Centre => blanks / 2,
        Modifier::Right => blanks,
        _ => return,
    };
    text.truncate(text.trim_end_matches(' ').len());
    text.drain(..text.len() - text.trim_start_matches(' ').len());
    (0..before).for_each(|_| text.insert(0, ' '));
    text.extend(std::iter::repeat_n(' ', blanks - before));
}

/// A number where text is needed: BESTw., on the right of its width.
pub struct NumberToText(pub usize);

impl Callee for NumberToText {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        write_best(call.args[0], self.0.min(32), call.out);
        call.out.extend(std::iter::repeat_n(' ', self.0.saturating_sub(call.out.len())));
        align(call.out, Modifier::Right);
        Ok(0.0)
    }
}

/// The INPUT function, or with no informat, text where a number is needed.
pub struct Read(pub Option<Informat>, pub Modifier);

impl Callee for Read {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        let field = text(&call.args[0]);
        let field =
            &field[..field.floor_char_boundary(self.0.as_ref().and_then(Informat::width).unwrap_or(usize::MAX))];
        let read = match &self.0 {
            Some(informat) if informat.is_text() => informat.read_text(field, call.out).map(|()| 0.0),
            Some(informat) => informat.read_number(field),
            None => read_standard(field),
        };
        match (&read, self.1) {
            (Ok(_), _) | (_, Modifier::Silent) => {}
            (_, Modifier::Quiet) => call.world.error_raised = true,
            _ => call.invalid("Invalid data", || shown(Value::Text(field))),
        }
        Ok(read.unwrap_or(MISSING))
    }
}

/// How two texts compare as far as the shorter goes: -1, 0 or 1. One that is `endless` is padded without end.
pub struct ComparePrefix {
    pub endless: [bool; 2],
}

impl Callee for ComparePrefix {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        let texts = [0, 1].map(|side| text(&call.args[side]).as_bytes());
        let shorter = [0, 1].into_iter().filter(|&side| !self.endless[side]).map(|side| texts[side].len().max(1)).min();
        let [a, b] = texts.map(|bytes| {
            let cut = &bytes[..bytes.len().min(shorter.unwrap_or(usize::MAX))];
            &cut[..cut.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
        });
        Ok(f64::from(a.cmp(b) as i8))
    }
}

/// What tells a value from every unequal one of its type.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity<T> {
    Number(i64, i64),
    Text(T),
}

pub fn identity<'a>(value: &Value<'a>) -> Identity<&'a [u8]> {
    match *value {
        Value::Number(number) => Identity::Number(sort_key(number), 0),
        Value::Integer(integer) => {
            Identity::Number(sort_key(integer as f64), (integer - integer as f64 as i128) as i64)
        }
        _ => Identity::Text(trimmed(text(value))),
    }
}

/// IN with a long list.
#[derive(Default)]
pub struct InSet {
    numbers: AHashSet<(i64, i64)>,
    texts: AHashSet<Vec<u8>>,
}

impl InSet {
    pub fn insert(&mut self, value: Value<'_>) {
        match identity(&value) {
            Identity::Number(key, remainder) => self.numbers.insert((key, remainder)),
            Identity::Text(bytes) => self.texts.insert(bytes.to_vec()),
        };
    }
}

impl Callee for InSet {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        Ok(f64::from(match identity(&call.args[0]) {
            Identity::Number(key, remainder) => self.numbers.contains(&(key, remainder)),
            Identity::Text(bytes) => self.texts.contains(bytes),
        }))
    }
}

/// Whether the first operand is among the others.
pub struct Among;

impl Callee for Among {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        let wanted = identity(&call.args[0]);
        Ok(f64::from(call.args[1..].iter().any(|other| identity(other) == wanted)))
    }
}

/// Gives every target the first operand.
pub struct Fill;

impl Callee for Fill {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        (1..call.args.len()).for_each(|target| call.assignments.set(target, call.args[0]));
        Ok(0.0)
    }

    fn assigns(&self) -> Assigns {
        Assigns::Overwritten
    }
}

/// For an element's position, what a function such as VNAME tells of it.
pub struct Describe(pub Vec<(f64, String)>);

impl Callee for Describe {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        let (number, text) = &self.0[position(&call.args[0])];
        call.out.push_str(text);
        Ok(*number)
    }
}

/// VVALUE: for an element's position and value, the value in that element's format.
pub struct WriteEach(pub Vec<Format>);

impl Callee for WriteEach {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        self.0[position(&call.args[0])].write(call.args[1], call.out);
        Ok(0.0)
    }
}

fn position(value: &Value<'_>) -> usize {
    if let Value::Number(position) = value { *position as usize } else { 0 }
}

/// Counts a note.
pub struct Remark(pub &'static str);

impl Callee for Remark {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Outcome {
        call.world.notes.add(call.site, self.0, || None);
        Ok(0.0)
    }
}

/// `**`
pub fn power(base: f64, exponent: f64) -> f64 {
    let result = libm::pow(base, exponent);
    if base.is_nan() || exponent.is_nan() || result.is_infinite() { MISSING } else { result }
}
