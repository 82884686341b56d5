//! Calls of the library's functions and CALL routines.

use maser_functions::{self as library, Body, Effect, Environment, Function, Param, Returns, Site, Value, Width};
use maser_syntax::tree::Name;
use maser_syntax::tree::expression::{Argument, Listed};
use maser_syntax::{Span, Spanned};

use super::expression::ASSUMED_TEXT;
use super::{Binder, Typed};
use crate::builtins::{Fill, Library};
use crate::ir::*;
use crate::{Error, Result};

/// An array of up to so many variables is passed as those variables.
const SHORT_ARRAY: usize = 16;

/// COALESCE of up to so many values is compiled in place.
const SHORT_LIST: usize = 64;

/// An argument, with its lists spelled out.
pub enum Item<'t> {
    Written(&'t maser_syntax::tree::expression::Expression),
    Variable(VariableId),
    Array(ArrayId),
    Omitted,
}

impl Binder<'_> {
    pub(super) fn items<'t>(&mut self, arguments: &'t [Argument]) -> Result<Vec<Item<'t>>> {
        let mut items = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Value(expression) => items.push(Item::Written(expression)),
                Argument::Omitted => items.push(Item::Omitted),
                Argument::Format(name, _) => {
                    return Err(Error::at(&name.span, "only PUT and INPUT take a format here"));
                }
                Argument::Of(list) => {
                    for Spanned { value, span } in list {
                        let variables = match value {
                            Listed::Variables(variables) => {
                                self.variable_list(&[Spanned::new(variables.clone(), span.clone())])?
                            }
                            Listed::Array(name) => {
                                let array = self.array_named(&Spanned::new(name.clone(), span.clone()))?;
                                if self.program.arrays[array].len()
                                    != self.program.arrays[array].variables.len().min(SHORT_ARRAY)
                                {
                                    items.push(Item::Array(array));
                                    continue;
                                }
                                self.program.arrays[array].variables.clone()
                            }
                        };
                        items.extend(variables.into_iter().map(Item::Variable));
                    }
                }
            }
        }
        Ok(items)
    }

    /// The value of an item that is neither a whole array nor left out.
    pub(super) fn item_value(&mut self, item: &Item<'_>, assumed: Type, span: &Span) -> Result<Typed> {
        match item {
            Item::Written(expression) => self.assuming(expression, assumed),
            Item::Variable(variable) => self.get(Place::Variable(*variable), span),
            _ => Err(Error::at(span, "a single value is needed here")),
        }
    }

    fn item_place(&mut self, item: &Item<'_>, assumed: Type) -> Result<Option<Place>> {
        match item {
            Item::Written(expression) => self.place(expression, Some(assumed)),
            Item::Variable(variable) => Ok(Some(Place::Variable(*variable))),
            _ => Ok(None),
        }
    }

    pub(super) fn function(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Result<Typed> {
        if let Some(value) = self.intrinsic(&name.value.to_lowercase(), arguments, span)? {
            return Ok(value);
        }
        let function = library::function(&name.value).ok_or_else(|| unknown(name, "function", library::functions()))?;
        self.require_session(function, span)?;
        let items = self.items(arguments)?;
        check_count(function, &items, span)?;
        if let Some(value) = self.inlined(function, &items, span)? {
            return Ok(value);
        }
        let (operands, types) = self.operands(function, &items, span)?;
        let ty = match function.returns {
            Returns::Text(_) if types.iter().any(|ty| matches!(ty, Type::Text(Length::Free | Length::Varying(_)))) => {
                Type::Text(Length::Free)
            }
            Returns::Text(Width::Fixed(bytes)) => Type::Text(Length::Fixed(bytes)),
            Returns::Text(Width::OfCode) => Type::Text(match operands[..] {
                [Operand::Value(Expr::Number(code))] => Length::Fixed((code as u8 as char).len_utf8() as u32),
                _ => Length::Varying(1),
            }),
            Returns::Text(Width::OfFirst) => {
                types.first().copied().filter(|ty| *ty != Type::Number).unwrap_or(ASSUMED_TEXT)
            }
            _ => Type::Number,
        };
        if let ([Operand::Value(only) | Operand::Padded(only)], Effect::Pure, Type::Text(_)) =
            (&operands[..], function.effect, ty)
            && let Some(expr) = self.folded(function, only)
        {
            return Ok(Typed { expr, ty });
        }
        Ok(Typed { expr: self.function_call(function, operands, &types, span), ty })
    }

    fn require_session(&self, function: &Function, span: &Span) -> Result<()> {
        if function.effect == Effect::Host && self.dialect.is_code() {
            let name = function.name.to_uppercase();
            let message = format!("this code cannot reach macro variables or files, so {name} belongs in a DATA step");
            return Err(Error::at(span, message));
        }
        Ok(())
    }

    fn function_call(
        &mut self,
        function: &'static Function,
        operands: Vec<Operand>,
        types: &[Type],
        span: &Span,
    ) -> Expr {
        let effect = function.effect_with(&types.iter().map(|ty| *ty != Type::Number).collect::<Vec<_>>());
        self.stateful += usize::from(effect == Effect::Random);
        // SAS would have padded the text, so that taking more than it has is no fault of the program's.
        let quiet = function.name == "substr" && types[0] == Type::Text(Length::Free);
        let forces_order = (effect != Effect::Pure).then(|| function.name.to_uppercase());
        self.call(
            Library { function, forces_order, quiet },
            operands,
            matches!(function.returns, Returns::Text(_)),
            span,
        )
    }

    /// A call of a function that the compiler knows to exist, with operands that suit it.
    pub(super) fn library_call(&mut self, name: &str, operands: Vec<Operand>, span: &Span) -> Expr {
        self.function_call(library::function(name).expect("the library has it"), operands, &[], span)
    }

    /// A text function of constants, as constants, so that a variable that gets only those needs no text at all.
    fn folded(&self, function: &Function, argument: &Expr) -> Option<Expr> {
        match argument {
            Expr::Choose(three) => Some(Expr::choose(
                three[0].clone(),
                self.folded(function, &three[1])?,
                self.folded(function, &three[2])?,
            )),
            Expr::Text(text) => {
                let (mut out, mut env) =
                    (String::new(), Environment::new(self.settings.formats.clone(), self.settings.now, 0));
                let site = &mut Site::default();
                function
                    .call(&mut library::Call {
                        args: &[Value::Text(text)],
                        out: &mut out,
                        site,
                        env: &mut env,
                        host: None,
                    })
                    .ok()?;
                Some(Expr::Text(out.into()))
            }
            _ => None,
        }
    }

    fn operands(&mut self, function: &Function, items: &[Item<'_>], span: &Span) -> Result<(Vec<Operand>, Vec<Type>)> {
        let mut operand = |(position, item): (usize, &Item<'_>)| {
            let param = function.param(position).expect("the arguments were counted");
            let span = if let Item::Written(expression) = item { &expression.span } else { span };
            self.operand(param, item, span)
        };
        items.iter().enumerate().map(&mut operand).collect()
    }

    fn operand(&mut self, param: Param, item: &Item<'_>, span: &Span) -> Result<(Operand, Type)> {
        use Param::*;
        let (wants_text, wants_number) =
            (matches!(param, Text | Padded | TextVariable), matches!(param, Number | NumberVariable));
        let (padded, assigns) =
            (!matches!(param, Text | AnyTrimmed), matches!(param, NumberVariable | TextVariable | AnyVariable));
        let assumed = if wants_text { ASSUMED_TEXT } else { Type::Number };
        let suited = |operand: Operand, ty: Type| match ty {
            Type::Number if wants_text => Err(Error::at(span, "text is needed here, and this is a number")),
            Type::Text(_) if wants_number => Err(Error::at(span, "a number is needed here, and this is text")),
            _ => Ok((operand, ty)),
        };
        match item {
            Item::Omitted => return Ok((Operand::Omitted, Type::Number)),
            &Item::Array(array) => return suited(self.whole_array(array, padded, assigns), self.element_type(array)),
            _ => {}
        }
        if assigns && let Some(place) = self.item_place(item, assumed)? {
            let ty = self.type_of(&place, span)?;
            return suited(self.target(place, padded, span)?, ty);
        }
        let value = match self.item_value(item, assumed, span)? {
            value if wants_text => self.convert_to_text(value, span)?,
            value if wants_number => Typed::number(self.convert_to_number(value, span)?),
            value => value,
        };
        Ok((if padded { Operand::Padded(value.expr) } else { Operand::Value(value.expr) }, value.ty))
    }

    /// The call as an operation of the compiled code, if it is one.
    fn inlined(&mut self, function: &'static Function, items: &[Item<'_>], span: &Span) -> Result<Option<Typed>> {
        if items.is_empty() || items.iter().any(|item| matches!(item, Item::Array(_) | Item::Omitted)) {
            return Ok(None);
        }
        let inline = match (function.name, function.body) {
            ("ifn" | "ifc", _) => return self.if_function(function.name == "ifc", items, span).map(Some),
            ("coalesce", _) if items.len() <= SHORT_LIST => return self.coalesce(items, span).map(Some),
            ("missing", _) => {
                return Ok(Some(Typed::number(Expr::IsMissing(Box::new(
                    self.item_value(&items[0], Type::Number, span)?.expr,
                )))));
            }
            ("trim" | "trimn" | "length" | "lengthn", _) => {
                let value = self.item_value(&items[0], ASSUMED_TEXT, span)?;
                let (Typed { expr, ty }, least) =
                    (self.convert_to_text(value, span)?, u8::from(!function.name.ends_with('n')));
                let (inline, ty) = if function.name.starts_with("trim") {
                    (Inline::Trim(least), ty)
                } else {
                    (Inline::Length(least), Type::Number)
                };
                return Ok(Some(Typed { expr: Expr::Inline(inline, vec![expr], self.site(span)), ty }));
            }
            ("sum", _) => Inline::Sum,
            ("min", _) => Inline::Min,
            ("max", _) => Inline::Max,
            ("abs", _) => Inline::Abs,
            ("int" | "floor" | "ceil" | "intz" | "floorz" | "ceilz", Body::Unary(body)) => Inline::Rounding(body),
            (_, Body::Unary(body)) => Inline::Unary(body),
            (_, Body::Binary(body)) => Inline::Binary(body),
            _ => return Ok(None),
        };
        let mut arguments: Vec<Expr> = items.iter().map(|item| self.item_number(item, span)).collect::<Result<_>>()?;
        let inline = match (function.name, inline, &arguments[..]) {
            ("mod", Inline::Binary(body), &[_, Expr::Number(divisor)])
                if divisor.fract() == 0.0 && (1.0..2e9).contains(&divisor) =>
            {
                arguments.pop();
                Inline::Mod(body, divisor as u32)
            }
            // Starting from a constant, the best so far is never missing.
            ("min" | "max", ..) if let Some(constant) = arguments.iter().position(Expr::is_plain_number) => {
                arguments[..=constant].rotate_right(1);
                inline
            }
            _ => inline,
        };
        Ok(Some(Typed::number(Expr::Inline(inline, arguments, self.inlined_site(function.name, span)))))
    }

    pub(super) fn item_number(&mut self, item: &Item<'_>, span: &Span) -> Result<Expr> {
        let value = self.item_value(item, Type::Number, span)?;
        self.convert_to_number(value, span)
    }

    pub(super) fn call_statement(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Result<()> {
        let items = self.items(arguments)?;
        if name.value.eq_ignore_ascii_case("missing") {
            return items.iter().try_for_each(|item| self.set_missing(item, span));
        }
        let routine =
            library::routine(&name.value).ok_or_else(|| unknown(name, "CALL routine", library::routines()))?;
        self.require_session(routine, span)?;
        check_count(routine, &items, span)?;
        let (operands, types) = self.operands(routine, &items, span)?;
        if types.contains(&Type::Text(Length::Free)) {
            for operand in &operands {
                if let Operand::Target { place, .. } = operand {
                    self.free_length(place);
                }
            }
        }
        let call = self.function_call(routine, operands, &types, span);
        self.emit(Statement::Evaluate(call));
        Ok(())
    }

    fn set_missing(&mut self, item: &Item<'_>, span: &Span) -> Result<()> {
        if let &Item::Array(array) = item {
            let blank = self.element_type(array) != Type::Number;
            self.fill(array, if blank { Expr::Text("".into()) } else { Expr::Number(f64::NAN) }, span);
            return Ok(());
        }
        let place =
            self.item_place(item, Type::Number)?.ok_or_else(|| Error::at(span, "CALL MISSING takes variables"))?;
        let ty = if self.type_of(&place, span)? == Type::Number { Type::Number } else { Type::Text(Length::Fixed(1)) };
        let expr = self.missing_like(&place);
        self.assign(place, Typed { expr, ty }, span)
    }

    /// Gives every element of an array one constant.
    pub(super) fn fill(&mut self, array: ArrayId, value: Expr, span: &Span) {
        let variables = self.program.arrays[array].variables.clone();
        if variables.is_empty() {
            let operands = vec![Operand::Value(value.clone()), self.whole_array(array, false, true)];
            let call = self.call(Fill, operands, false, span);
            self.emit(Statement::Evaluate(call));
        }
        variables.into_iter().for_each(|variable| self.set(variable, value.clone()));
    }
}

fn unknown(name: &Name, kind: &str, known: impl Iterator<Item = &'static Function>) -> Error {
    let shown = name.value.to_uppercase();
    if library::is_known_but_unsupported(&name.value) {
        return Error::unsupported(&name.span, &format!("the {kind} {shown}"));
    }
    Error::at(&name.span, format!("there is no {kind} {shown}"))
        .suggesting(&name.value, known.map(|function| function.name))
}

fn check_count(function: &Function, items: &[Item<'_>], span: &Span) -> Result<()> {
    let name = function.name.to_uppercase();
    let has_array = items.iter().any(|item| matches!(item, Item::Array(_)));
    if has_array && !function.repeats || items.len().checked_sub(1).is_some_and(|last| function.param(last).is_none()) {
        return Err(Error::arguments(
            span,
            format!("{name} has too many arguments; it takes at most {}", function.params.len()),
        ));
    }
    if !has_array && items.len() < function.required {
        return Err(Error::arguments(
            span,
            format!("{name} has too few arguments; it takes at least {}", function.required),
        ));
    }
    Ok(())
}
