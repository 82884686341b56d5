//! What a caller needs to know of a function or CALL routine.

use maser_missing::MISSING;

use crate::{Call, Fault};

/// A function or CALL routine.
#[derive(Debug)]
pub struct Function {
    /// In lower case.
    pub name: &'static str,
    /// What it takes. The caller converts each argument to a number or to text as its parameter says.
    pub params: &'static [Param],
    /// The least number of arguments.
    pub required: usize,
    /// Whether the last parameter takes any number of arguments.
    pub repeats: bool,
    /// What it gives.
    pub returns: Returns,
    /// What it may depend on besides its arguments; [`Function::effect_with`] knows better for one call.
    pub effect: Effect,
    /// Its code.
    pub body: Body,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// A number.
    Number,
    /// Text whose trailing blanks cannot matter, so the caller may drop them.
    Text,
    /// Text with its trailing blanks.
    Padded,
    /// A value as it is: text with its trailing blanks, and an exact integer as one.
    Any,
    /// As [`Param::Any`], but the caller may drop trailing blanks.
    AnyTrimmed,
    /// A numeric variable that the routine may assign.
    NumberVariable,
    /// A text variable, with its trailing blanks, that the routine may assign.
    TextVariable,
    /// A variable of either type that the routine may assign.
    AnyVariable,
}

/// The type of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// It is a CALL routine.
    Nothing,
    /// A number.
    Number,
    /// Text, exactly as written to [`Call::out`].
    Text(Width),
}

/// The length that a new variable gets when a text result is assigned to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// That of the first argument.
    OfFirst,
    /// So many bytes.
    Fixed(u32),
    /// That of the one character whose code is the first argument.
    OfCode,
}

/// What a call depends on, or changes, besides its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, so it may run in parallel or be folded.
    Pure,
    /// A random stream.
    Random,
    /// Other state in the [`Environment`](crate::Environment), such as the last match of a pattern.
    State,
    /// The session, through a [`Host`](crate::Host).
    Host,
}

/// A function's code. No body returns an infinity.
#[derive(Clone, Copy, Debug)]
pub enum Body {
    /// Of one number. A missing result from an argument that is not missing means that it was invalid.
    Unary(fn(f64) -> f64),
    /// Of two numbers, likewise.
    Binary(fn(f64, f64) -> f64),
    /// Of anything. A text result is in [`Call::out`], and the number then means nothing.
    General(General),
}

type General = fn(&mut Call<'_>) -> Result<f64, Fault>;

impl Function {
    /// The parameter that takes an argument, counted from 0; `None` for one too many.
    pub fn param(&self, argument: usize) -> Option<Param> {
        self.params.get(argument).or(self.params.last().filter(|_| self.repeats)).copied()
    }

    /// The greatest number of arguments; `usize::MAX` if there is none.
    pub fn most_arguments(&self) -> usize {
        if self.repeats { usize::MAX } else { self.params.len() }
    }

    /// Whether it may assign an argument, counted from 0.
    pub fn assigns(&self, argument: usize) -> bool {
        matches!(self.param(argument), Some(Param::NumberVariable | Param::TextVariable | Param::AnyVariable))
    }

    /// The effect of a call whose arguments are known to be text or not. PRXMATCH and PRXCHANGE are pure when
    /// given a pattern, and change state when given a pattern's id.
    pub fn effect_with(&self, args_are_text: &[bool]) -> Effect {
        let takes_pattern = self.effect == Effect::State && self.params.first() == Some(&Param::AnyTrimmed);
        if takes_pattern && args_are_text.first() == Some(&true) { Effect::Pure } else { self.effect }
    }

    /// Runs the body, whatever its kind.
    pub fn call(&self, call: &mut Call<'_>) -> Result<f64, Fault> {
        let (result, arity) = match self.body {
            Body::General(body) => return body(call),
            Body::Unary(body) => (body(call.number(0)), 1),
            Body::Binary(body) => (body(call.number(0), call.number(1)), 2),
        };
        let is_invalid = result.is_nan() && (0..arity).all(|index| !call.number(index).is_nan());
        if is_invalid { Err(Fault::Invalid) } else { Ok(result) }
    }

    pub(crate) const fn number(name: &'static str, params: &'static [Param], required: usize, body: General) -> Self {
        let body = Body::General(body);
        Self { name, params, required, repeats: false, returns: Returns::Number, effect: Effect::Pure, body }
    }

    /// A text function whose result gives a new variable 200 bytes, as most do.
    pub(crate) const fn text(name: &'static str, params: &'static [Param], required: usize, body: General) -> Self {
        Self::number(name, params, required, body).width(200)
    }

    /// A text function whose result gives a new variable the length of the first argument.
    pub(crate) const fn edit(name: &'static str, params: &'static [Param], required: usize, body: General) -> Self {
        Self { returns: Returns::Text(Width::OfFirst), ..Self::number(name, params, required, body) }
    }

    pub(crate) const fn routine(name: &'static str, params: &'static [Param], required: usize, body: General) -> Self {
        Self { returns: Returns::Nothing, ..Self::number(name, params, required, body) }
    }

    pub(crate) const fn unary(name: &'static str, body: fn(f64) -> f64) -> Self {
        Self { body: Body::Unary(body), ..Self::number(name, &[Param::Number], 1, |_| Ok(MISSING)) }
    }

    pub(crate) const fn binary(name: &'static str, body: fn(f64, f64) -> f64) -> Self {
        Self { body: Body::Binary(body), ..Self::number(name, &[Param::Number; 2], 2, |_| Ok(MISSING)) }
    }

    pub(crate) const fn width(self, bytes: u32) -> Self {
        Self { returns: Returns::Text(Width::Fixed(bytes)), ..self }
    }

    pub(crate) const fn of_code(self) -> Self {
        Self { returns: Returns::Text(Width::OfCode), ..self }
    }

    pub(crate) const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(crate) const fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }
}
