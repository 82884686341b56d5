//! Compiles statements as they arrive, and says when some are ready to run.

mod actions;
mod blocks;
mod expression;

use std::collections::{HashMap, HashSet};

use maser_syntax::tree::Name;
use maser_syntax::tree::iml::{Clause, Header, Parameter, Shown};
use maser_syntax::{Error, Mention, Result, Span, Spanned, Tokens, parse_iml};

use crate::code::{Code, Label, Module, Operation, Routine, Scope};
use blocks::{Block, Construct};

/// What is ready.
pub(crate) enum Unit {
    Statements(Code),
    /// A module, with the number of the routine that it defines.
    Module(usize, Module),
}

pub(crate) struct Compiler {
    pub(crate) main: Scope,
    pub(crate) routines: Vec<Routine>,
    /// The numbers of the routines, by name in upper case.
    numbers: HashMap<String, usize>,
    /// The routines that a START has named, even if the module then had an error.
    pub(crate) started: HashSet<usize>,
    /// What MATTRIB has said of the main program's variables, by name in upper case.
    main_attributes: HashMap<String, Shown>,
    /// The module that is being read.
    module: Option<Draft>,
    body: Body,
    /// How many literals and IF statements have been given a number.
    numbered: usize,
    /// The functions, routines and formats that the last statement names.
    pub(crate) mentions: Vec<Mention>,
}

struct Draft {
    name: Name,
    /// Without its code.
    module: Module,
    attributes: HashMap<String, Shown>,
}

/// The module or main statement that is being read.
#[derive(Default)]
struct Body {
    code: Code,
    /// The constructs that have begun and not ended, from the outside in.
    open: Vec<Block>,
    /// The program's own labels by name in upper case, each with a jump to it for as long as it is not defined.
    labels: HashMap<String, (Label, Option<Name>)>,
    /// Whether one of its statements had an error, so that it must never run.
    is_broken: bool,
}

impl Body {
    fn emit(&mut self, operation: Operation, span: &Span) {
        self.code.operations.push((operation, span.clone()));
    }

    /// A label that stands before the next operation, until it is placed elsewhere.
    fn label(&mut self) -> Label {
        self.code.labels.push(self.code.operations.len());
        self.code.labels.len() - 1
    }

    fn place(&mut self, label: Label) {
        self.code.labels[label] = self.code.operations.len();
    }

    fn jump_target(&mut self, name: &Name) -> Label {
        let fresh = self.label();
        self.labels.entry(name.value.to_uppercase()).or_insert((fresh, Some(name.clone()))).0
    }

    fn define_label(&mut self, name: &Name) -> Result<()> {
        let label = self.jump_target(name);
        self.place(label);
        match self.labels.insert(name.value.to_uppercase(), (label, None)) {
            Some((_, None)) => Err(Error::invalid(&name.span, "this label is defined twice")),
            _ => Ok(()),
        }
    }

    /// The code so far, unless it is broken.
    fn take_code(&mut self) -> Result<Option<Code>> {
        let (code, is_broken) = (std::mem::take(&mut self.code), std::mem::take(&mut self.is_broken));
        match self.labels.drain().filter_map(|(_, (_, jump))| jump).min_by_key(|jump| jump.span.range().start) {
            _ if is_broken => Ok(None),
            Some(Spanned { value, span }) => Err(Error::invalid(&span, format!("there is no label {value}"))
                .with_help("a jump and its label must lie in one module or one DO group")),
            None => Ok(Some(code)),
        }
    }
}

impl Compiler {
    pub(crate) fn new() -> Self {
        // With a slot in it, no module's frame starts where the main program's does.
        let mut main = Scope::default();
        main.hidden_slot();
        Self {
            main,
            routines: Vec::new(),
            numbers: HashMap::new(),
            started: HashSet::new(),
            main_attributes: HashMap::new(),
            module: None,
            body: Body::default(),
            numbered: 0,
            mentions: Vec::new(),
        }
    }

    /// Adds a statement. After an error, the module or DO group that it lies in is still read to its end, and dropped.
    pub(crate) fn add(&mut self, statement: &Tokens) -> Result<Option<Unit>> {
        self.mentions.clear();
        let (modules, blocks) = (usize::from(self.module.is_some()), self.body.groups());
        let added = parse_iml(statement).and_then(|(clauses, formats)| {
            self.mentions = formats;
            clauses.into_iter().try_fold(None, |_, clause| self.clause(clause))
        });
        match added {
            Ok(None) if self.module.is_none() && self.body.groups() == 0 => self.flush(),
            Ok(unit) => Ok(unit),
            Err(error) => {
                self.recover(statement, modules, blocks);
                Err(error)
            }
        }
    }

    /// Opens what a failed statement would have, so that what follows it is not taken for statements to run.
    fn recover(&mut self, statement: &Tokens, modules_before: usize, groups_before: usize) {
        let (tokens, span) = (&statement.tokens, statement.span());
        let follows_clause = |at: usize| at == 0 || tokens[at - 1].is_word("then") || tokens[at - 1].is_word("else");
        let is_keyword = |at: usize| follows_clause(at) && !tokens.get(at + 1).is_some_and(|next| next.is_symbol('='));
        let has = |word| (0..tokens.len()).any(|at| tokens[at].is_word(word) && is_keyword(at));
        if has("start") && modules_before == 0 {
            self.body = Body::default();
            let name = Spanned::new(String::new(), span);
            self.module = Some(Draft { name, module: Module::default(), attributes: HashMap::new() });
        } else if has("finish") {
            self.discard();
        } else if has("do") && self.body.groups() == groups_before {
            self.body.open.push(Block { construct: Construct::Group, span });
        }
        if self.module.is_some() || self.body.groups() > 0 {
            self.body.is_broken = true;
        } else {
            self.discard();
        }
    }

    /// Drops the module or DO group that is open.
    pub(crate) fn discard(&mut self) {
        (self.module, self.body) = (None, Body::default());
    }

    /// Fails if a module or DO group is still open.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.body.require_closed()?;
        match &self.module {
            Some(draft) => Err(Error::invalid(&draft.name.span, "this module has no FINISH")),
            None => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<Option<Unit>> {
        self.body.suspend(&mut self.numbered);
        Ok(self.body.take_code()?.map(Unit::Statements))
    }

    fn clause(&mut self, Spanned { value: clause, span }: Spanned<Clause>) -> Result<Option<Unit>> {
        if !matches!(clause, Clause::Else) {
            self.body.settle();
        }
        match clause {
            Clause::Label(name) => self.body.define_label(&name)?,
            Clause::Then(condition) => {
                let condition = self.expression(condition)?;
                self.body.begin_if(condition, span)?;
            }
            Clause::Else => self.body.begin_else(&span)?,
            Clause::Do(control) => self.begin_do(*control, span)?,
            Clause::End => self.body.end_do(&span)?,
            Clause::Start(header) => self.start(header, &span)?,
            Clause::Finish(name) => return self.finish_module(name, &span),
            Clause::Action(action) => {
                self.action(*action, &span)?;
                self.body.complete();
            }
        }
        Ok(None)
    }

    fn start(&mut self, Header { name, parameters, globals }: Header, span: &Span) -> Result<()> {
        if self.module.is_some() || !self.body.open.is_empty() {
            return Err(Error::invalid(span, "a module cannot start inside a module, a DO group or an IF")
                .with_help("a FINISH or an END may be missing before it"));
        }
        let routine = self.routine(&name.value);
        self.started.insert(routine);
        let mut scope = Scope::default();
        for name in parameters.iter().map(|parameter| &parameter.name).chain(&globals) {
            let count = scope.names.len();
            if scope.slot(&name.value) < count {
                return Err(Error::invalid(&name.span, format!("{} is named twice", name.value.to_uppercase())));
            }
        }
        let globals = globals.iter().map(|global| self.main.slot(&global.value)).collect();
        let scope = Some(scope).filter(|scope| !scope.names.is_empty());
        let module = Module { scope, globals, ..Module::default() };
        self.body = Body::default();
        self.module = Some(Draft { name, module, attributes: HashMap::new() });
        let compiled = |parameter: Parameter| Ok((parameter.is_optional, self.optional(parameter.default)?));
        let parameters = parameters.into_iter().map(compiled).collect::<Result<_>>()?;
        if let Some(draft) = &mut self.module {
            draft.module.parameters = parameters;
        }
        Ok(())
    }

    fn finish_module(&mut self, named: Option<Name>, span: &Span) -> Result<Option<Unit>> {
        let Draft { name, module, .. } =
            self.module.take().ok_or_else(|| Error::invalid(span, "this FINISH has no START"))?;
        self.body.require_closed()?;
        let Some(code) = self.body.take_code()? else { return Ok(None) };
        if let Some(other) = named.filter(|other| other.value.to_uppercase() != name.value.to_uppercase()) {
            return Err(Error::invalid(&other.span, format!("the module that ends here is {}", name.value)));
        }
        Ok(Some(Unit::Module(self.routine(&name.value), Module { code, ..module })))
    }

    /// The number of the routine with this name.
    pub(crate) fn routine(&mut self, name: &str) -> usize {
        let number = *self.numbers.entry(name.to_uppercase()).or_insert_with_key(|name| {
            self.routines.push(Routine::named(name.clone()));
            self.routines.len() - 1
        });
        self.module.iter_mut().for_each(|draft| draft.module.calls.push(number));
        number
    }

    /// The variables that the next statement sees, and what MATTRIB has said of them.
    fn scope(&mut self) -> (&mut Scope, &mut HashMap<String, Shown>) {
        match &mut self.module {
            Some(Draft { module: Module { scope: Some(scope), .. }, attributes, .. }) => (scope, attributes),
            _ => (&mut self.main, &mut self.main_attributes),
        }
    }
}
