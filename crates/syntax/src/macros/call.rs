//! What starts with a percent sign, and the calls of macros among that.

use std::sync::Arc;

use super::code::{Code, Definition, Parameter};
use super::compile::{self, inside_statement};
use super::gather::{Reading, trimmed};
use super::input::{Kind, Mark};
use super::run::{Run, trace};
use super::scan::{Scanner, computed_name_length, is_statement, trigger_length};
use super::store::Table;
use super::symbols::{Local, Value};
use super::{
    Expander, Host, MAX_ARGUMENT_DEPTH, MAX_CALL_DEPTH, Place, UNKNOWN, is_variable_name, leading_name, mask,
    unfinished, unmask,
};
use crate::vocabulary::{AUTOCALL_MACROS, LATER_MACRO_FUNCTIONS, MACRO_FUNCTIONS, MACRO_STATEMENTS, words};
use crate::{Error, ErrorKind, Result, Source, Span};

impl Expander {
    /// Acts on the percent sign at the head of the input. Returns false if it is plain text.
    pub(super) fn percent(&mut self, host: &mut dyn Host, place: Place) -> Result<bool> {
        let rest = self.input.rest();
        if place == Place::Code && rest.starts_with("%*") {
            let length = trigger_length(rest, true);
            let start = self.input.advance(2).clone();
            let message = "this comment has no closing semicolon outside quotes";
            self.input.advance(length.ok_or_else(|| unfinished(&start, message))? - 2);
            return Ok(true);
        }
        let name = leading_name(&rest[1..]).to_ascii_lowercase();
        if name.is_empty() && !rest.starts_with("%&") {
            return Ok(false);
        }
        if host.macros().nesting >= MAX_ARGUMENT_DEPTH {
            let message =
                format!("macro calls lie in each other's arguments more than {MAX_ARGUMENT_DEPTH} levels deep");
            return Err(Error::new(ErrorKind::Limit, self.input.advance(1 + name.len()), message));
        }
        host.macros().nesting += 1;
        let result = self.named(&name, host, place);
        host.macros().nesting -= 1;
        result.map(|()| true)
    }

    fn named(&mut self, name: &str, host: &mut dyn Host, place: Place) -> Result<()> {
        if place == Place::Code && matches!(name, "macro" | "if" | "else" | "do") {
            return self.open_block(name, host);
        }
        let (start, written) = (self.input.mark(), self.input.unread().0);
        let span = self.input.advance(1 + name.len()).clone();
        if let Some(definition) = host.macros().definitions.get(&name.to_ascii_uppercase()).cloned() {
            return self.call(&definition, &span, host);
        }
        if (place == Place::Code && self.statement(name, &span, host)?) || self.function(name, &span, host)? {
            return Ok(());
        }
        if is_statement(name) {
            return Err(inside_statement(name, &span));
        }
        if written.text()[1 + name.len()..].starts_with('&') {
            return self.computed_name(name, &span, host, place);
        }
        if self.autocall(name, start, &span, host)? {
            return Ok(());
        }
        self.undefined(&written.text()[..1 + name.len()], &span, host, place)
    }

    /// Compiles a statement that holds others, and starts it.
    fn open_block(&mut self, name: &str, host: &mut dyn Host) -> Result<()> {
        let (text, origin) = self.input.unread();
        let should_act = if name == "else" { host.macros().awaited_else } else { Some(true) };
        let Some(should_act) = should_act else {
            return Err(compile::misplaced(name, self.input.advance(1 + name.len())));
        };
        let (code, length) = compile::statement(&text, origin)?;
        self.input.advance(length);
        if should_act {
            host.macros().awaited_else = None;
            self.input.push_run(Run::new(Arc::new(code), false));
        }
        Ok(())
    }

    /// `%&name` or `%name&suffix`: the references resolve first.
    fn computed_name(&mut self, start: &str, span: &Span, host: &mut dyn Host, place: Place) -> Result<()> {
        let (text, origin) = self.input.unread();
        let length = computed_name_length(text.text());
        let references = Span::new(text.source(), text.range().start..text.range().start + length);
        let span = span.to(self.input.advance(length));
        let name = start.to_owned() + &self.gather_operand(&references, &Code { origin, ..Code::default() }, host)?;
        let is_defined = host.macros().definitions.contains_key(&name.to_ascii_uppercase());
        if self.is_unknown(&name) {
            self.pass_call(&span)?;
        } else if is_variable_name(&name) && (is_defined || place == Place::Code) {
            self.input.push(Source::new("", format!("%{name}")), Kind::Code, &span);
        } else {
            // Most likely a pattern for LIKE.
            self.input.push(Source::new("", mask("%") + &name), Kind::Value, &span);
        }
        Ok(())
    }

    /// Starts the autocall file of this name, after which the call is read again. Returns false if there is none.
    fn autocall(&mut self, name: &str, call: Mark, span: &Span, host: &mut dyn Host) -> Result<bool> {
        let Some(file) = host.autocall(name).map_err(|refusal| refusal.at(span))? else { return Ok(false) };
        let code = compile::file(&Span::new(&file, 0..file.text().len()))?;
        let name = name.to_ascii_uppercase();
        let Some(definition) = code.definition(&name) else {
            return Err(Error::invalid(span, format!("{} does not define the macro %{name}", file.name())));
        };
        // Defined at once, so that nothing in the file can make it be looked for again.
        host.macros().define(definition).map_err(|refusal| refusal.at(span))?;
        self.input.rewind(call);
        self.input.push_run(Run::new(Arc::new(code), false));
        Ok(true)
    }

    fn undefined(&mut self, call: &str, span: &Span, host: &mut dyn Host, place: Place) -> Result<()> {
        let shown = call.to_ascii_uppercase();
        if words(LATER_MACRO_FUNCTIONS).any(|word| word.eq_ignore_ascii_case(&call[1..])) {
            return Err(Error::unsupported(span, &shown));
        }
        if self.lacks_definitions() {
            return self.pass_call(span);
        }
        let macros = host.macros();
        let known = [MACRO_STATEMENTS, MACRO_FUNCTIONS, AUTOCALL_MACROS].into_iter().flat_map(words);
        let known = known.map(str::to_owned).chain(macros.macro_names().map(str::to_owned));
        let error = Error::new(ErrorKind::Unknown, span, format!("the macro {shown} is not defined"))
            .suggesting(&shown, known.map(|word| format!("%{word}")));
        let is_wanted = macros.options.macro_errors;
        self.excuse(error, is_wanted, place, '%', host)?;
        self.input.push(Source::new("", mask(call)), Kind::Plain, span);
        Ok(())
    }

    /// Passes over the arguments of a call that a survey cannot follow.
    fn pass_call(&mut self, span: &Span) -> Result<()> {
        let mut scanner = Scanner::new(self.input.rest(), 0);
        scanner.skip_arguments().ok_or_else(|| unfinished(span, "this call has no closing parenthesis"))?;
        let length = scanner.position;
        self.input.advance(length);
        self.push_unknown(span);
        Ok(())
    }

    /// Consumes an opening parenthesis, if that is next after blanks and comments.
    pub(super) fn eat_parenthesis(&mut self) -> bool {
        let mut scanner = Scanner::new(self.input.rest(), 0);
        let (is_next, length) = (scanner.eat(b'('), scanner.position);
        if is_next {
            self.input.advance(length);
        }
        is_next
    }

    fn call(&mut self, definition: &Arc<Definition>, span: &Span, host: &mut dyn Host) -> Result<()> {
        let header = &definition.header;
        let has_arguments = (header.parameters.is_some() || header.buffers_arguments) && self.eat_parenthesis();
        let arguments = if has_arguments { self.gather_arguments(Reading::Argument, span, host)? } else { Vec::new() };
        if host.macros().locals.len() >= MAX_CALL_DEPTH {
            let message = format!("macros call each other more than {MAX_CALL_DEPTH} levels deep");
            return Err(Error::new(ErrorKind::Limit, span, message));
        }
        let mut variables = Table::default();
        if header.buffers_arguments {
            let buffer = if has_arguments { format!("({})", arguments.join(",")) } else { String::new() };
            variables.insert("SYSPBUFF".to_owned(), Value::new(buffer));
        }
        let may_hold_more = arguments.iter().any(|argument| self.is_unknown(argument));
        match bind(definition, arguments, &mut variables, span) {
            Err(_) if may_hold_more => variables = unknown_arguments(definition),
            bound => bound?,
        }
        if !self.may_call(definition) {
            self.push_unknown(span);
            return Ok(());
        }
        host.macros().require_room(variables.bytes()).map_err(|refusal| refusal.at(span))?;
        self.start(definition, variables, host);
        trace(host, || "begins".to_owned());
        for Parameter { name, default } in header.parameters.iter().flatten() {
            if !host.macros().locals.last().is_some_and(|local| local.variables.contains_key(name)) {
                let default = default.as_ref().map(|default| self.gather_operand(default, &definition.code, host));
                let value = default.transpose()?.unwrap_or_default();
                host.macros().store(name.clone(), value, super::Home::Local).map_err(|refusal| refusal.at(span))?;
            }
            let value = host.macros().find(name).map(|value| Arc::clone(&value.text));
            trace(host, || format!("the parameter {name} is {}", value.as_deref().map_or("", Source::text)));
        }
        Ok(())
    }

    fn start(&mut self, definition: &Arc<Definition>, variables: Table, host: &mut dyn Host) {
        let macros = host.macros();
        macros.invocations += 1;
        macros.locals.push(Local { definition: Arc::clone(definition), variables });
        self.input.push_run(Run::new(Arc::clone(&definition.code), true));
    }

    pub(super) fn start_unknown(&mut self, definition: &Arc<Definition>, host: &mut dyn Host) {
        self.start(definition, unknown_arguments(definition), host);
    }
}

fn unknown_arguments(definition: &Definition) -> Table {
    let mut variables = Table::default();
    for Parameter { name, .. } in definition.header.parameters.iter().flatten() {
        variables.insert(name.clone(), Value::new(UNKNOWN.to_owned()));
    }
    variables
}

/// Gives each argument to its parameter. Under PARMBUFF, one that has none is only in the buffer.
fn bind(definition: &Definition, arguments: Vec<String>, variables: &mut Table, span: &Span) -> Result<()> {
    let Definition { name: macro_name, header, .. } = definition;
    let parameters = header.parameters.as_deref().unwrap_or_default();
    let mut positional = parameters.iter().take_while(|parameter| parameter.default.is_none());
    let mut has_seen_keyword = false;
    for argument in arguments.into_iter().map(trimmed) {
        let keyword = argument.split_once('=').map(|(name, value)| (unmask(name.trim()).to_ascii_uppercase(), value));
        let keyword = keyword.filter(|(name, _)| is_variable_name(name));
        has_seen_keyword |= keyword.is_some();
        let (parameter, value) = match &keyword {
            Some((name, value)) => (parameters.iter().find(|known| known.name == *name), value.trim_start()),
            None => (positional.next().filter(|_| !has_seen_keyword), argument.as_str()),
        };
        let error = match (parameter, &keyword) {
            (Some(Parameter { name, .. }), _) => match variables.insert(name.clone(), Value::new(value.to_owned())) {
                Some(_) => Error::invalid(span, format!("the parameter {name} of %{macro_name} is given twice")),
                None => continue,
            },
            _ if header.buffers_arguments || argument.is_empty() => continue,
            (None, Some((name, _))) => Error::invalid(span, format!("%{macro_name} has no parameter {name}"))
                .suggesting(name, parameters.iter().map(|parameter| &parameter.name))
                .with_help("put a value that holds an equals sign in %str( ) or %bquote( )"),
            (None, None) => {
                Error::invalid(span, format!("%{macro_name} has no parameter for the argument `{}`", unmask(value)))
                    .with_help("positional arguments come first; put a value with commas in %str( ) or %bquote( )")
            }
        };
        return Err(error);
    }
    Ok(())
}
