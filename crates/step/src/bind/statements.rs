//! Assignments, conditions and jumps.

use std::collections::{BTreeSet, HashMap};

use maser_engine::Context;
use maser_syntax::tree::Name;
use maser_syntax::tree::expression::{Argument, Comparison, Constant, Expression, Operator, Relation, Term};
use maser_syntax::tree::step::{self, Action, Select};
use maser_syntax::{Span, Spanned};

use super::expression::{ASSUMED_TEXT, Lets};
use super::loops::Breakable;
use super::{Binder, Typed};
use crate::ir::*;
use crate::{Error, Result};

/// How deep LINK may nest, as in SAS.
const MAX_LINKS: usize = 10;

#[derive(Default)]
pub struct Labels {
    /// Each label's block, its first mention, and whether a statement has it.
    blocks: HashMap<String, (BlockId, Name, bool)>,
    /// Where each LINK goes on.
    returns: Vec<BlockId>,
    /// The number, from 1, of each LINK that has not yet returned, the latest first; 0 for none.
    stack: Vec<VariableId>,
    /// Where RETURN goes.
    dispatch: Option<BlockId>,
}

impl<'a> Binder<'a> {
    pub(super) fn block(&mut self, block: &'a step::Block) -> Result<()> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, Spanned { value: action, span }: &'a Spanned<Action>) -> Result<()> {
        self.ctx.map_or(Ok(()), Context::check)?;
        match action {
            Action::Assign(target, value) => self.assignment(target, value)?,
            Action::Sum(target, value) => self.sum_statement(target, value)?,
            Action::If(branches, otherwise) => {
                let after = self.new_block();
                for (condition, block) in branches {
                    let condition = self.condition(condition)?;
                    self.branch(condition, block, after)?;
                }
                self.block(otherwise)?;
                self.enter(after);
            }
            Action::Subset(condition) => {
                let condition = self.condition(condition)?;
                self.unless(condition, Exit::Jump(self.next_iteration));
            }
            Action::Group(block) => self.block(block)?,
            Action::Loop(repeated) => self.loop_statement(repeated, span)?,
            Action::Select(select) => self.select(select, span)?,
            Action::Call(name, arguments) => self.call_statement(name, arguments, span)?,
            Action::Output(tables) => self.output_statement(tables)?,
            Action::Label(name) => self.label(name)?,
            Action::GoTo(name) => {
                let target = self.labelled(name);
                self.jump(target);
            }
            Action::Link(name) => self.link(name),
            Action::Return => self.return_statement(),
            Action::Delete => self.jump(self.next_iteration),
            Action::Stop => self.end(Exit::Stop("it has a STOP statement")),
            Action::Abort(status) => {
                let site = self.site(span);
                self.end(Exit::Fail(site, Failure::Abort(*status)));
            }
            Action::Leave | Action::Continue => self.leave(matches!(action, Action::Continue), span)?,
            Action::Read(read) => self.read_statement(read, span)?,
            // These were taken with the statement that they belong to.
            Action::By(_) | Action::Where(..) => {}
            Action::Declare(declaration) => self.declaration(declaration, span)?,
            Action::Io(statement) => self.io_statement(statement, span)?,
            Action::Object(object) => self.object_statement(object, span)?,
            Action::Method(member) => {
                let call = self.method(member, true)?;
                self.emit(Statement::Evaluate(call));
            }
        }
        Ok(())
    }

    /// Binds `block`, which runs if `condition` holds and then goes to `after`. Binding goes on where it does not hold.
    fn branch(&mut self, condition: Expr, block: &'a step::Block, after: BlockId) -> Result<()> {
        let otherwise = self.new_block();
        self.unless(condition, Exit::Jump(otherwise));
        self.block(block)?;
        self.enter(after);
        self.current = otherwise;
        Ok(())
    }

    fn assignment(&mut self, target: &Expression, value: &Expression) -> Result<()> {
        if let Term::Call(name, arguments) = &target.value
            && name.value.eq_ignore_ascii_case("substr")
            && self.find_array(&name.value).is_none()
        {
            let mut arguments = arguments.clone();
            arguments.insert(arguments.len().min(1), Argument::Value(value.clone()));
            return self.call_statement(
                &Spanned::new("substr=".to_owned(), name.span.clone()),
                &arguments,
                &target.span,
            );
        }
        let place = self.assignable(target)?;
        if let Place::Variable(variable) = place
            && self.program.variables[variable].ty.is_none()
            && appends_to(value, &self.program.variables[variable].name)
        {
            self.program.variables[variable].ty = Some(ASSUMED_TEXT);
        }
        let bound = self.expression(value)?;
        self.assign(place, bound, &value.span)
    }

    fn assignable(&mut self, target: &Expression) -> Result<Place> {
        match (self.place(target, None)?, &target.value) {
            (Some(place), _) => Ok(place),
            (None, Term::Call(name, _)) => Err(self.array_named(name).expect_err("it is no array")),
            (None, _) => Err(Error::at(&target.span, "only a variable or an element can be assigned")),
        }
    }

    fn sum_statement(&mut self, target: &Expression, value: &Expression) -> Result<()> {
        let mut place = self.assignable(target)?;
        if self.type_of(&place, &target.span)? != Type::Number {
            return Err(Error::at(&target.span, "a sum statement adds to a number, and this is text"));
        }
        let summed = match &mut place {
            Place::Variable(variable) => vec![*variable],
            Place::Element(element) => {
                for subscript in &mut element.subscripts {
                    *subscript = self.stored(Typed::number(subscript.clone())).expr;
                }
                self.program.arrays[element.array].variables.clone()
            }
        };
        for variable in summed {
            let variable = &mut self.program.variables[variable];
            variable.retained = true;
            if variable.column.is_none() {
                variable.initial.get_or_insert(Constant::Number(0.0));
            }
        }
        let operands = vec![self.get(place.clone(), &target.span)?.expr, self.number(value)?];
        let sum = Expr::Inline(Inline::Sum, operands, self.site(&value.span));
        self.assign(place, Typed::number(sum), &value.span)
    }

    /// A value as it is now, which later statements cannot change.
    pub(super) fn stored(&mut self, value: Typed) -> Typed {
        if let Expr::Number(_) | Expr::Integer(_) | Expr::Text(_) = value.expr {
            return value;
        }
        let variable = self.hidden("a value", if value.is_text() { Type::Text(Length::Free) } else { Type::Number });
        self.set(variable, value.expr);
        Typed { expr: Expr::variable(variable), ty: value.ty }
    }

    fn select(&mut self, select: &'a Select, span: &Span) -> Result<()> {
        let mut subject = None;
        if let Some(expression) = &select.subject {
            let (mut lets, value) = (Lets::default(), self.expression(expression)?);
            subject = Some(self.shared(value, &mut lets));
            let evaluated = self.after(lets, Expr::Number(0.0));
            self.emit(Statement::Evaluate(evaluated));
        }
        let after = self.new_block();
        self.breakables.push(Breakable { leave: after, next_pass: None });
        for (values, block) in &select.whens {
            let mut test = |value: &Expression| match &subject {
                None => self.condition(value),
                Some(subject) => {
                    let bound = self.assuming(value, subject.ty)?;
                    select.subject.iter().try_for_each(|written| self.check_moments(written, value, &written.span))?;
                    self.compare(
                        Comparison { relation: Relation::Equal, prefix: false },
                        subject.clone(),
                        bound,
                        &value.span,
                    )
                }
            };
            let tests = values.iter().map(&mut test).collect::<Result<_>>()?;
            self.branch(Expr::Any(tests), block, after)?;
        }
        match &select.otherwise {
            Some(block) => self.block(block)?,
            None => {
                let site = self.site(span);
                self.end(Exit::Fail(site, Failure::Message("no WHEN of this SELECT holds, and it has no OTHERWISE")));
            }
        }
        self.breakables.pop();
        self.enter(after);
        Ok(())
    }

    fn labelled(&mut self, name: &Name) -> BlockId {
        let blocks = &mut self.program.blocks;
        let new = || (blocks.push(Block { polls: true, ..Block::default() }), name.clone(), false);
        self.labels.blocks.entry(name.value.to_lowercase()).or_insert_with(new).0
    }

    fn label(&mut self, name: &Name) -> Result<()> {
        let block = self.labelled(name);
        let (.., defined) = self.labels.blocks.get_mut(&name.value.to_lowercase()).expect("it was just entered");
        if std::mem::replace(defined, true) {
            return Err(Error::at(&name.span, format!("two statements have the label `{}`", name.value)));
        }
        self.enter(block);
        Ok(())
    }

    fn link(&mut self, name: &Name) {
        if self.labels.stack.is_empty() {
            self.labels.stack = (0..MAX_LINKS).map(|_| self.hidden("LINK", Type::Number)).collect();
        }
        let stack = self.labels.stack.clone();
        let too_deep = Exit::Fail(self.site(&name.span), Failure::Message("LINK may nest only 10 deep"));
        self.unless(Expr::Not(Box::new(Expr::variable(stack[MAX_LINKS - 1]))), too_deep);
        stack.windows(2).rev().for_each(|pair| self.set(pair[1], Expr::variable(pair[0])));
        self.set(stack[0], Expr::Number(self.labels.returns.len() as f64 + 1.0));
        let target = self.labelled(name);
        self.jump(target);
        self.labels.returns.push(self.current);
        stack.windows(2).for_each(|pair| self.set(pair[0], Expr::variable(pair[1])));
        self.set(stack[MAX_LINKS - 1], Expr::Number(0.0));
    }

    pub(super) fn return_statement(&mut self) {
        let dispatch = self.labels.dispatch.unwrap_or_else(|| self.new_block());
        self.labels.dispatch = Some(dispatch);
        self.jump(dispatch);
    }

    /// Sends RETURN back to the latest LINK, or with none, to the end of the step.
    pub(super) fn finish_labels(&mut self) -> Result<()> {
        self.current = self.labels.dispatch.expect("every step ends with a RETURN");
        for (number, back) in (1..).zip(self.labels.returns.clone()) {
            let other = Expr::compare(
                Relation::NotEqual,
                Expr::variable(self.labels.stack[0]),
                Expr::Number(f64::from(number)),
            );
            self.unless(other, Exit::Jump(back));
        }
        self.jump(self.end_of_row);

        let labels = || self.labels.blocks.values();
        match labels().filter(|(.., defined)| !defined).min_by_key(|(block, ..)| *block) {
            Some((_, name, _)) => {
                let defined = labels().filter(|(.., defined)| *defined).map(|(_, name, _)| name.value.as_str());
                let defined = BTreeSet::from_iter(defined);
                Err(Error::at(&name.span, format!("no statement has the label `{}`", name.value))
                    .suggesting(&name.value, defined))
            }
            None => Ok(()),
        }
    }

    pub(super) fn reset_links(&mut self) {
        self.labels.stack.clone().into_iter().for_each(|level| self.set(level, Expr::Number(0.0)));
    }

    /// `variable + step`, for a loop's index.
    pub(super) fn advanced(&mut self, variable: VariableId, step: Expr, span: &Span) -> Expr {
        self.arithmetic(Operator::Add, Expr::variable(variable), step, span)
    }
}

/// Whether this is a call such as `catx(',', list, item)`, which makes a new variable `name` text.
fn appends_to(value: &Expression, name: &str) -> bool {
    let Term::Call(function, arguments) = &value.value else { return false };
    let is_it = |argument: &Argument| matches!(argument, Argument::Value(Spanned { value: Term::Variable(other), .. }) if maser_engine::same_name(name, other));
    function.value.to_lowercase().starts_with("cat") && arguments.iter().any(is_it)
}
