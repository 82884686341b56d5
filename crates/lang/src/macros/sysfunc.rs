//! %SYSFUNC and %SYSCALL: the functions and routines of the DATA step, on arguments that are text.

use std::sync::Arc;

use maser_functions::{Call, Environment, Fault, Function, Param, Returns, Site, Value, is_known_but_unsupported};
use maser_missing::MISSING;
use maser_syntax::{ErrorKind, Refusal, evaluate_number, number_text};

use crate::workspace::Workspace;

/// What a call left behind.
pub(crate) struct Called {
    pub(crate) number: f64,
    pub(crate) text: String,
    pub(crate) site: Site,
}

pub(crate) fn find_function(name: &str) -> Result<&'static Function, Refusal> {
    let shown = name.to_uppercase();
    maser_functions::function(name).ok_or_else(|| match shown.as_str() {
        "PUT" | "INPUT" => Refusal::invalid(format!("%SYSFUNC cannot call {shown}; use {shown}N or {shown}C")),
        _ if maser_step::is_intrinsic(name) => Refusal::invalid(format!("{shown} works only in a DATA step")),
        _ => lacking(&shown, "function", maser_functions::functions()),
    })
}

pub(crate) fn find_routine(name: &str) -> Result<&'static Function, Refusal> {
    maser_functions::routine(name)
        .ok_or_else(|| lacking(&name.to_uppercase(), "CALL routine", maser_functions::routines()))
}

fn lacking(name: &str, what: &str, known: impl Iterator<Item = &'static Function>) -> Refusal {
    if is_known_but_unsupported(name) {
        return Refusal::new(ErrorKind::Unsupported, format!("the {what} {name} is not supported yet"));
    }
    let near = maser_engine::nearest(name, known.map(|function| function.name)).map(str::to_uppercase);
    Refusal::new(ErrorKind::Unknown, format!("there is no {what} {name}{}", maser_engine::did_you_mean(near)))
}

impl Workspace {
    pub(crate) fn call_function(
        &mut self,
        function: &Function,
        arguments: &[String],
        format: Option<&str>,
    ) -> Result<String, Refusal> {
        let Called { number, text, .. } = self.call(function, arguments)?;
        let result = if function.returns == Returns::Number { Value::Number(number) } else { Value::Text(&text) };
        let Some(name) = format else { return Ok(text_of(result)) };
        let format = self.formats.format(name).map_err(|error| Refusal::invalid(error.to_string()))?;
        if format.is_text() == (function.returns == Returns::Number) {
            let function = function.name.to_uppercase();
            return Err(Refusal::invalid(format!(
                "the format {} is not for the type that {function} gives",
                format.name()
            )));
        }
        let mut formatted = String::new();
        format.write(result, &mut formatted);
        Ok(formatted)
    }

    pub(super) fn call_routine(
        &mut self,
        routine: &Function,
        arguments: &[String],
    ) -> Result<Vec<(usize, String)>, Refusal> {
        let site = self.call(routine, arguments)?.site;
        Ok(site.assignments().map(|(position, value)| (position, text_of(value))).collect())
    }

    fn call(&mut self, function: &Function, arguments: &[String]) -> Result<Called, Refusal> {
        let name = function.name.to_uppercase();
        // `countw(&list)` has an argument even when the list is empty.
        let arguments = if arguments.is_empty() && function.required == 1 { &[String::new()] } else { arguments };
        if arguments.len() < function.required {
            return Err(Refusal::invalid(format!(
                "{name} needs {} arguments, and has {}",
                function.required,
                arguments.len()
            )));
        }
        let values = arguments.iter().enumerate().map(|(position, text)| argument(function, position, text));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        self.call_with(function, &values, || arguments.join(", "))
    }

    /// Calls a function with arguments that fit it. `shown` spells them for a warning.
    pub(crate) fn call_with(
        &mut self,
        function: &Function,
        values: &[Value<'_>],
        shown: impl FnOnce() -> String,
    ) -> Result<Called, Refusal> {
        // The function may call back into the session, so the environment is taken out of it meanwhile.
        let mut env = self.environment.take().unwrap_or_else(|| Environment::new(Arc::default(), 0.0, 0));
        env.formats = Arc::clone(&self.formats);
        env.now = maser_step::now();
        env.supervisor = maser_step::supervisor(&self.ctx);
        let (mut text, mut site) = (String::new(), Site::default());
        let result =
            function.call(&mut Call { args: values, out: &mut text, site: &mut site, env: &mut env, host: Some(self) });
        self.environment = Some(env);
        // A cancel may have cut the call short.
        self.ctx.check().map_err(|cancel| Refusal::new(maser_syntax::ErrorKind::Cancelled, cancel.to_string()))?;
        let number = match result {
            Ok(number) => number,
            Err(Fault::Fatal(message)) => return Err(Refusal::invalid(message)),
            Err(Fault::Invalid) => {
                self.warn(&format!("An argument of {}({}) is invalid.", function.name.to_uppercase(), shown()));
                MISSING
            }
        };
        Ok(Called { number, text, site })
    }
}

fn argument<'a>(function: &Function, position: usize, text: &'a str) -> Result<Value<'a>, Refusal> {
    let name = || function.name.to_uppercase();
    let Some(param) = function.param(position) else {
        let most = function.params.len();
        return Err(Refusal::invalid(format!(
            "{} takes at most {most} arguments; put a value with commas in %bquote( )",
            name()
        )));
    };
    let number = |number: f64| Value::Number(if number.is_nan() { MISSING } else { number });
    Ok(match param {
        _ if text.is_empty() && position >= function.required => Value::Omitted,
        Param::Text | Param::Padded | Param::TextVariable => Value::Text(text),
        Param::Number | Param::NumberVariable if text.trim().is_empty() => Value::Number(MISSING),
        Param::Number | Param::NumberVariable => evaluate_number(text).map(number).ok_or_else(|| {
            Refusal::invalid(format!("argument {} of {} must be a number, and is `{text}`", position + 1, name()))
        })?,
        // Read as a number, `007` would lose its zeros.
        _ if function.name.starts_with("cat") => Value::Text(text),
        Param::Any | Param::AnyTrimmed | Param::AnyVariable => match text.trim().parse() {
            Ok(parsed) if f64::is_finite(parsed) => number(parsed),
            _ if text == "." => Value::Number(MISSING),
            _ => Value::Text(text),
        },
    })
}

fn text_of(value: Value<'_>) -> String {
    match value {
        Value::Number(number) => number_text(number),
        Value::Integer(integer) => integer.to_string(),
        Value::Text(text) => text.to_owned(),
        Value::Omitted => String::new(),
    }
}
