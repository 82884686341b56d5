//! From a step's tree to its [`Program`].
//!
//! A statement may depend on later ones: a FORMAT follows the PUT that it governs, and a variable turns out to have
//! no fixed length only at its last assignment. So the tree is bound again, with the variables that the last pass
//! found, until nothing changes.

mod arrays;
mod calls;
mod declarations;
mod exactness;
mod expression;
mod input;
mod inputs;
mod intrinsics;
mod loops;
mod moments;
mod objects;
mod outputs;
mod put;
mod reads;
mod score;
mod sql;
mod statements;
mod text_io;
mod variables;

use std::collections::{BTreeMap, HashMap};

use cranelift_codegen::entity::{EntityRef, PrimaryMap};
use maser_engine::{Context, Level};
use maser_syntax::Span;
use maser_syntax::tree::expression::{Constant, Operator};
use maser_syntax::tree::step::Step;
use serde::{Deserialize, Serialize};

pub use exactness::exactness_of;
pub use expression::constant_value;
pub use inputs::{Widening, flatten};
pub use intrinsics::is_intrinsic;
pub use moments::temporal_of;
pub use score::OUTPUT_SWITCH;

use crate::ir::*;
use crate::{Host, Result, Settings};
use inputs::Inputs;
use loops::Breakable;
use outputs::Selection;
use statements::Labels;

/// An expression with its type, which is never opaque.
#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Type,
}

impl Typed {
    pub fn number(expr: Expr) -> Self {
        Self { expr, ty: Type::Number }
    }

    pub fn text(expr: Expr, length: Length) -> Self {
        Self { expr, ty: Type::Text(length) }
    }

    pub fn is_text(&self) -> bool {
        self.ty != Type::Number
    }
}

/// Whose rules apply to names and types.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    Step,
    /// WHERE makes no variables and converts no types.
    Where,
    /// The code of COMPUTE and UPDATE, which runs as a step does and says nothing of how.
    Rows,
    /// The code of SCORE, in which each BY group starts afresh.
    Score,
    /// A select list, under the rules of WHERE.
    Sql,
}

impl Dialect {
    /// Whether the rules are those of WHERE.
    fn is_query(self) -> bool {
        matches!(self, Self::Where | Self::Sql)
    }

    /// Whether the statements are code that is given its rows, with no DATA step around it.
    fn is_code(self) -> bool {
        matches!(self, Self::Rows | Self::Score)
    }
}

/// The state of one pass.
pub struct Binder<'a> {
    ctx: Option<&'a Context>,
    pub step: &'a Step,
    pub settings: &'a Settings,
    pub program: Program,
    dialect: Dialect,
    inputs: &'a Inputs<'a>,
    /// Declarations take effect in the first pass only, so that later ones see their outcome.
    pub first_pass: bool,
    /// Whether this pass has found something that changes what it already bound.
    changed: bool,
    /// Variables by name in lower case.
    names: HashMap<String, VariableId>,
    /// The variables that have appeared so far in this pass, which are those that a list such as `x:` stands for.
    appeared: std::collections::BTreeSet<VariableId>,
    arrays: HashMap<String, ArrayId>,
    current: BlockId,
    /// The implicit OUTPUT, and what follows it.
    end_of_row: BlockId,
    next_iteration: BlockId,
    breakables: Vec<Breakable>,
    labels: Labels,
    selection: Selection<'a>,
    has_output: bool,
    retains_all: bool,
    /// Whether the iteration has read anything; it exists if a statement may.
    has_read: Option<VariableId>,
    /// Whether the implicit OUTPUT waits for an UPDATE's last transaction, or for the switch of SCORE.
    updated: Option<VariableId>,
    /// How many expressions so far must be evaluated wherever they stand, as LAG must.
    stateful: usize,
    /// These two are kept between passes.
    text_files: text_io::TextFiles,
    objects: objects::Objects,
    /// Notes for the log, by line.
    remarks: BTreeMap<(usize, String), Level>,
    /// The dates and times that are compared with something else, in the same order.
    clashes: BTreeMap<(usize, String), Span>,
}

/// Opens a step's inputs and binds it, unless the context is cancelled. Notes go to the host's log.
pub fn bind(
    ctx: Option<&Context>,
    step: &Step,
    dialect: Dialect,
    settings: &Settings,
    host: &mut dyn Host,
) -> Result<Program> {
    let inputs = Inputs::open(step, host)?;
    let mut binder = Binder::new(ctx, step, dialect, settings, &inputs, PrimaryMap::new());
    binder.pass()?;
    binder.objects.spell_out(host);
    while binder.first_pass || binder.changed {
        let Binder { text_files, objects, program, .. } = binder;
        binder =
            Binder { text_files, objects, ..Binder::new(ctx, step, dialect, settings, &inputs, program.variables) };
        binder.pass()?;
    }
    binder.finish()?;
    binder.remarks.iter().for_each(|((_, text), &level)| host.log(level, text));
    for ((_, clash), span) in &binder.clashes {
        let warning = format!("Line {} compares {clash}.", span.line());
        if !dialect.is_query() || settings.warned.is_new(&warning) {
            host.log(Level::Warning, &warning);
        }
    }
    Ok(binder.program)
}

impl<'a> Binder<'a> {
    fn new(
        ctx: Option<&'a Context>,
        step: &'a Step,
        dialect: Dialect,
        settings: &'a Settings,
        inputs: &'a Inputs<'a>,
        known: PrimaryMap<VariableId, Variable>,
    ) -> Self {
        let first_pass = known.is_empty();
        let kept = known.into_iter().map(|(_, variable)| variable).filter(|variable| variable.role != Role::Hidden);
        let variables: PrimaryMap<VariableId, Variable> =
            kept.map(|variable| Variable { usage: Usage::default(), ..variable }).collect();
        let names = variables.iter().map(|(id, variable)| (variable.name.to_lowercase(), id)).collect();
        let mut blocks = PrimaryMap::new();
        let [top, current, end_of_row, next_iteration] = [(); 4].map(|()| blocks.push(Block::default()));
        blocks[top].exit = Exit::Jump(current);
        let unset = VariableId::new(0);
        let program = Program {
            variables,
            arrays: PrimaryMap::new(),
            blocks,
            readers: PrimaryMap::new(),
            outputs: PrimaryMap::new(),
            sites: PrimaryMap::new(),
            inlined: HashMap::new(),
            top,
            reads_files: false,
            counts_iterations: false,
            opened: inputs.opened.clone(),
            automatic: Automatic { iterations: unset, error: unset, thread: unset, threads: unset },
        };
        Self {
            ctx,
            step,
            settings,
            program,
            dialect,
            inputs,
            first_pass,
            changed: false,
            names,
            appeared: Default::default(),
            arrays: HashMap::new(),
            current,
            end_of_row,
            next_iteration,
            breakables: Vec::new(),
            labels: Labels::default(),
            selection: Selection::default(),
            has_output: false,
            retains_all: false,
            has_read: None,
            updated: None,
            stateful: 0,
            text_files: Default::default(),
            objects: Default::default(),
            remarks: BTreeMap::new(),
            clashes: BTreeMap::new(),
        }
    }

    fn pass(&mut self) -> Result<()> {
        let span = &self.step.header.span;
        self.program.automatic = Automatic {
            iterations: self.retained_hidden("_N_", Type::Number, Some(Constant::Number(0.0))),
            error: self.automatic("_ERROR_", span, 0.0)?,
            thread: self.automatic("_THREADID_", span, 1.0)?,
            threads: self.automatic("_NTHREADS_", span, 1.0)?,
        };
        self.automatic("_N_", span, 1.0)?;
        self.declare_by_flags()?;
        self.block(&self.step.body)?;
        self.return_statement();
        self.finish_labels()
    }

    /// Adds what SAS does around the statements, and works out what each input must supply.
    fn finish(&mut self) -> Result<()> {
        self.obey_output_switch()?;
        self.current = self.end_of_row;
        if !self.has_output {
            if let Some(updated) = self.updated {
                self.unless(Expr::variable(updated), Exit::Jump(self.next_iteration));
            }
            self.output_to_all();
        }
        self.jump(self.next_iteration);

        self.current = self.next_iteration;
        if self.has_read.is_some() && self.always_reads() {
            self.jump(self.program.top);
        } else if let Some(has_read) = self.has_read {
            let looping = self.new_block();
            self.end(Exit::Branch(Expr::variable(has_read), self.program.top, looping));
            self.current = looping;
            let note = crate::builtins::Remark("An iteration that read nothing ended the step");
            let note = self.call(note, vec![], false, &self.step.header.span);
            self.emit(Statement::Evaluate(note));
            self.end(Exit::Stop("an iteration may read no row"));
        }

        self.note_uninitialized();
        self.hold_contested_columns();
        self.program.variables.values_mut().for_each(|variable| variable.usage.read_by_statement = variable.usage.read);
        self.choose_outputs()?;
        self.start_iteration();
        self.restart_in_each_partition()?;
        self.choose_feeds();
        exactness::propagate(&mut self.program);
        Ok(())
    }

    /// Whether every path through an iteration reads a table.
    fn always_reads(&self) -> bool {
        let (mut seen, mut pending) = (std::collections::HashSet::new(), vec![self.program.top]);
        while let Some(block) = pending.pop() {
            match self.program.blocks[block].exit {
                _ if !seen.insert(block) => {}
                Exit::Jump(next) => pending.push(next),
                Exit::Branch(_, then, otherwise) => pending.extend([then, otherwise]),
                _ => {}
            }
        }
        !seen.contains(&self.next_iteration)
    }

    /// Counts the iteration, and clears the variables that are not retained.
    fn start_iteration(&mut self) {
        self.current = self.program.top;
        let site = self.site(&self.step.header.span);
        let Automatic { iterations, error, .. } = self.program.automatic;
        let one_more = Expr::Arithmetic(Operator::Add, Box::new([Expr::variable(iterations), Expr::Number(1.0)]), site);
        let row = self.names["_n_"];
        // For a step that reads a file, this count is the row that an error names.
        self.program.variables[iterations].usage.addressed = self.program.reads_files;
        self.program.counts_iterations = self.program.variables[row].is_live() || self.program.reads_files;
        if self.program.counts_iterations {
            self.set(iterations, one_more);
            self.set(row, Expr::variable(iterations));
        }
        if self.program.variables[error].is_live() {
            self.set(error, Expr::Number(0.0));
            self.program.variables[error].usage.addressed = true;
        }
        if let Some(has_read) = self.has_read {
            self.set(has_read, Expr::Number(0.0));
        }
        self.reset_links();
        let cleared =
            |variable: &Variable| variable.role == Role::Data && variable.usage.assigned && !variable.retained;
        for variable in self.program.variables.keys() {
            if !self.retains_all && cleared(&self.program.variables[variable]) {
                self.set(variable, self.missing_like(&Place::Variable(variable)));
            } else if self.program.variables[variable].role == Role::Data {
                self.program.variables[variable].retained = true;
            }
        }
    }

    pub fn site(&mut self, span: &Span) -> SiteId {
        self.program.sites.push(span.clone())
    }

    /// The site of a function or operator that is compiled in place.
    pub fn inlined_site(&mut self, name: &'static str, span: &Span) -> SiteId {
        let site = self.site(span);
        self.program.inlined.insert(site, name);
        site
    }

    pub fn new_block(&mut self) -> BlockId {
        self.program.blocks.push(Block::default())
    }

    pub fn emit(&mut self, statement: Statement) {
        self.program.blocks[self.current].statements.push(statement);
    }

    /// Ends the current block. What is bound next cannot be reached unless it is given a block that can.
    pub fn end(&mut self, exit: Exit) {
        self.program.blocks[self.current].exit = exit;
        self.current = self.new_block();
    }

    fn jump(&mut self, to: BlockId) {
        self.end(Exit::Jump(to));
    }

    /// Ends the current block with a jump to `block`, and goes on in that.
    fn enter(&mut self, block: BlockId) {
        self.program.blocks[self.current].exit = Exit::Jump(block);
        self.current = block;
    }

    /// Goes on if `condition` is true, and otherwise takes `exit`.
    pub fn unless(&mut self, condition: Expr, exit: Exit) {
        let (next, other) = (self.new_block(), self.program.blocks.push(Block { exit, ..Block::default() }));
        self.program.blocks[self.current].exit = Exit::Branch(condition, next, other);
        self.current = next;
    }

    /// Assigns a value that has the variable's type.
    pub fn set(&mut self, variable: VariableId, value: Expr) {
        self.program.variables[variable].usage.assigned = true;
        let site = self.site(&self.program.variables[variable].span.clone());
        self.emit(Statement::Assign(Place::Variable(variable), value, site));
    }

    /// Marks the iteration as one that has read something, so that another follows it. A read that
    /// `may_not_advance` could go on for ever.
    pub fn mark_read(&mut self, may_not_advance: bool) {
        let has_read = self.has_read.unwrap_or_else(|| self.hidden("whether a row was read", Type::Number));
        self.has_read = Some(has_read);
        self.set(has_read, Expr::Number(1.0));
        self.program.blocks[self.program.top].polls |= may_not_advance;
    }

    pub fn remark(&mut self, level: Level, span: &Span, text: String) {
        self.remarks.insert((span.range().start, text), level);
    }
}
