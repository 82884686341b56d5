//! Calling functions: a program's own, then CASL's, then those of the DATA step.

use std::sync::Arc;

use maser_functions::{Function, Param, Returns};

use maser_syntax::Span;
use maser_syntax::tree::Name;
use maser_syntax::tree::casl::{self, Expression};

use super::assign::as_target;
use super::builtins::{BUILTINS, Builtin};
use super::{Interpreter, Run};
use crate::cas::value::Value;
use crate::macros::{find_function, find_routine};
use crate::spelling::counted;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// How many calls may be under way at once.
const MAX_CALL_DEPTH: usize = 1_000;

/// A function that no program has defined.
pub(super) enum Known {
    Builtin(&'static Builtin),
    OfStep(&'static Function),
}

/// Finds a function by its name in lower case.
pub(super) fn known(name: &str) -> Result<Known> {
    if let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.names.split(' ').any(|own| own == name)) {
        return Ok(Known::Builtin(builtin));
    }
    let found = find_function(name).or_else(|refusal| find_routine(name).map_err(|_| refusal));
    found.map(Known::OfStep).map_err(|refusal| {
        let own = BUILTINS.iter().flat_map(|builtin| builtin.names.split(' '));
        match maser_engine::nearest(name, own) {
            Some(near) => {
                Error::program(format!("there is no function {}", name.to_uppercase())).suggesting(name, [near])
            }
            None => refusal.into(),
        }
    })
}

fn require_arguments(name: &str, given: usize, least: usize, most: usize) -> Result<()> {
    let (bound, count) = if given < least { ("least", least) } else { ("most", most) };
    if (least..=most).contains(&given) {
        return Ok(());
    }
    Err(Error::program(format!(
        "{} takes at {bound} {}, and has {given}",
        name.to_uppercase(),
        counted(count, "argument")
    )))
}

/// MIN or MAX of integers alone, which a double might round.
fn exact_extreme(function: &Function, values: &[Value]) -> Option<i64> {
    let choose = match function.name {
        "min" => i64::min,
        "max" => i64::max,
        _ => return None,
    };
    let wholes = values.iter().map(|value| if let Value::Integer(whole) = value { Some(*whole) } else { None });
    wholes.reduce(|a, b| Some(choose(a?, b?)))?
}

impl Interpreter<'_, '_> {
    pub(super) fn call(&mut self, name: &Name, arguments: &[Expression], span: &Span) -> Run<Value> {
        if self.depth == MAX_CALL_DEPTH {
            return Err(
                Error::program(format!("functions call each other more than {MAX_CALL_DEPTH} levels deep")).into()
            );
        }
        self.depth += 1;
        let value = match self.state.functions.get(&name.value) {
            Some(function) => self.call_own(&Arc::clone(function), arguments),
            None => self.call_known(name, arguments, span),
        };
        self.depth -= 1;
        value
    }

    fn values(&mut self, arguments: &[Expression]) -> Run<Vec<Value>> {
        arguments.iter().map(|argument| self.evaluate(argument)).collect()
    }

    /// As [`Self::evaluate`], but a variable that the function is to set need have no value yet.
    fn settable(&mut self, argument: &Expression) -> Run<Value> {
        match as_target(argument) {
            Some((name, [])) => Ok(self.state.variables.get(name).cloned().unwrap_or_default()),
            _ => self.evaluate(argument),
        }
    }

    fn write_back(&mut self, argument: &Expression, value: Value) -> Run<()> {
        as_target(argument).map_or(Ok(()), |(variable, selectors)| self.assign(variable, selectors, value))
    }

    fn call_own(
        &mut self,
        casl::Function { name, parameters, body }: &casl::Function,
        arguments: &[Expression],
    ) -> Run<Value> {
        require_arguments(&name.value, arguments.len(), 0, parameters.len())?;
        let value = |(argument, (_, writes_back)): (_, &(_, bool))| {
            if *writes_back { self.settable(argument) } else { self.evaluate(argument) }
        };
        let mut values = arguments.iter().zip(parameters).map(value).collect::<Run<Vec<_>>>()?.into_iter();
        self.state.variables.enter();
        parameters.iter().for_each(|(name, _)| self.state.variables.declare(name, values.next().unwrap_or_default()));
        let returned = self.block(body).and_then(|next| next.returned());
        let (mut own, returned) = (self.state.variables.leave(), returned?);
        for (argument, (name, _)) in arguments.iter().zip(parameters).filter(|(_, (_, writes_back))| *writes_back) {
            self.write_back(argument, own.remove(name).unwrap_or_default())?;
        }
        Ok(returned)
    }

    fn call_known(&mut self, name: &Name, arguments: &[Expression], span: &Span) -> Run<Value> {
        let value = match known(&name.value).map_err(|error| error.at(&name.span))? {
            Known::Builtin(builtin) => {
                require_arguments(&name.value, arguments.len(), *builtin.arguments.start(), *builtin.arguments.end())?;
                builtin.call(self, arguments, span)?
            }
            Known::OfStep(routine) if routine.returns == Returns::Nothing => {
                let value = |(at, argument)| {
                    if routine.assigns(at) { self.settable(argument) } else { self.evaluate(argument) }
                };
                let values = arguments.iter().enumerate().map(value).collect::<Run<Vec<_>>>()?;
                let (_, assigned) = self.workspace.apply(routine, &values)?;
                assigned.into_iter().try_for_each(|(position, value)| self.write_back(&arguments[position], value))?;
                Value::Nothing
            }
            // An array stands for its elements, as after OF in a DATA step.
            Known::OfStep(function) if function.repeats => {
                let values: Vec<Value> = self.values(arguments)?.iter().flat_map(Value::elements).cloned().collect();
                match exact_extreme(function, &values) {
                    Some(whole) => Value::Integer(whole),
                    None => self.workspace.apply(function, &values)?.0,
                }
            }
            Known::OfStep(function) => {
                let values = self.values(arguments)?;
                self.workspace.apply(function, &values)?.0
            }
        };
        // A cancel ends a wait early, and fails the job that was waited for.
        self.workspace.ctx.check()?;
        self.admit(value)
    }
}

impl Builtin {
    fn call(&self, interpreter: &mut Interpreter<'_, '_>, arguments: &[Expression], span: &Span) -> Run<Value> {
        use super::builtins::Body;
        match self.body {
            Body::Pure(body) => Ok(body(&interpreter.values(arguments)?)?),
            Body::General(body) => body(interpreter, arguments, span),
        }
    }
}

impl Workspace {
    /// Calls a function or routine of the DATA step. Gives its value, and what it assigns to its arguments.
    pub(super) fn apply(&mut self, function: &Function, values: &[Value]) -> Result<(Value, Vec<(usize, Value)>)> {
        use maser_functions::Value as Argument;

        require_arguments(function.name, values.len(), function.required, function.most_arguments())?;
        let takes_text = |at| matches!(function.param(at), Some(Param::Text | Param::Padded | Param::TextVariable));
        let takes_number = |at| matches!(function.param(at), Some(Param::Number | Param::NumberVariable));
        let keeps_digits = |at| !takes_number(at) || (function.name, at) == ("putn", 0);
        let converted = |(at, value): (usize, &Value)| match value {
            Value::Nothing if at >= function.required && !function.repeats => Ok(Value::Nothing),
            Value::Nothing if takes_text(at) => Ok("".into()),
            _ if takes_text(at) => value.text().map(Value::Text),
            Value::Text(_) if !takes_number(at) => Ok(value.clone()),
            Value::Integer(whole) if keeps_digits(at) && *whole as f64 as i128 != i128::from(*whole) => {
                Ok(value.clone())
            }
            _ => value.number().map(Value::Double),
        };
        let values = values.iter().enumerate().map(converted).collect::<Result<Vec<_>>>()?;
        let arguments = values.iter().map(|value| match value {
            Value::Text(text) => Argument::Text(text),
            Value::Integer(whole) => Argument::Integer((*whole).into()),
            Value::Double(number) => Argument::Number(*number),
            _ => Argument::Omitted,
        });
        let shown = || values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        let called = self.call_with(function, &Vec::from_iter(arguments), shown)?;
        let assigned = called.site.assignments().map(|(position, value)| (position, value.into())).collect();
        Ok((
            if function.returns == Returns::Number { Value::Double(called.number) } else { called.text.into() },
            assigned,
        ))
    }

    /// The value of one of the DATA step's functions that is known to exist.
    pub(super) fn apply_named(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        Ok(self.apply(find_function(name)?, values)?.0)
    }

    /// Whether text fits a pattern in which `%` stands for any characters and `_` for one.
    pub(in crate::cas) fn is_like(&mut self, text: &str, pattern: &str) -> Result<bool> {
        Ok(self.apply_named("like", &[text.trim_end_matches(' ').into(), pattern.into()])?.is_true())
    }
}
