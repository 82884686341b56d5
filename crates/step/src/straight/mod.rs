//! A step's iteration as a formula without branches, which can be worked out for several rows at once.
//!
//! Every path is taken for every row, and where paths meet, masks pick each variable's value. This suits a step that
//! reads one row in each iteration and computes only with numbers and codes. The formula gives no notes: it says where
//! there is *trouble*, and those rows are then left to the step's own function.

mod expressions;
mod graph;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::entity::PrimaryMap;

pub use graph::{Node, NodeId, Operation};

use crate::analysis::Schedule;
use crate::frame::{FrameLayout, Lane};
use crate::ir::*;
use graph::{ALWAYS, Graph, NEVER, ZERO};

/// Past so many nodes, or blocks and statements, a step costs more to compile twice than it is likely to gain.
const MAX_SIZE: usize = 400;

/// Past so many operations that a row may not need, branching around them is quicker.
const MAX_WASTE: usize = 64;

pub struct Straight {
    /// What the rest needs, each node after its operands.
    pub nodes: BTreeMap<NodeId, Node>,
    /// For each [`Node::Carried`], its bits before the first row and its value after each.
    pub carried: BTreeMap<VariableId, (u64, NodeId)>,
    pub outputs: PrimaryMap<OutputId, Row>,
    /// The mask of the rows that the formula may have wrong, or that get a note or fail.
    pub trouble: NodeId,
    /// Rows may start afresh where the BY variable at this level, or one before it, changes; without one, anywhere.
    pub cut_level: Option<u8>,
}

impl Straight {
    /// Whether it needs to know where BY groups change.
    pub fn reads_levels(&self) -> bool {
        self.nodes.values().any(|node| matches!(node, Node::Change { .. }))
    }
}

/// What an iteration writes to one output.
pub struct Row {
    /// The mask of the rows that are written, unless the lanes are complete with a value for every row.
    pub condition: Option<NodeId>,
    /// The value for each lane but that of row numbers. A code is in the low bits.
    pub lanes: Vec<Option<NodeId>>,
}

impl Row {
    /// Those of its lanes.
    pub fn values(&self) -> impl Iterator<Item = NodeId> {
        self.lanes.iter().flatten().copied()
    }
}

/// The formula of a step, if it has one that is worth using.
pub fn straighten(program: &Program, layout: &FrameLayout, schedule: &Schedule) -> Option<Straight> {
    let cut_level = match *schedule {
        Schedule::ByRows => None,
        Schedule::ByGroups(level) => Some(level),
        Schedule::ByPartitions(key) => Some(key as u8 - 1),
        Schedule::InOrder(_) => return None,
    };
    // A step that tells threads apart may have such a schedule with no proof behind it.
    if program.readers.len() != 1 || program.asks_about_threads() {
        return None;
    }
    // The step's own function would not count the rows that it skips, even if only it looks at `_N_`.
    if program.counts_iterations {
        return None;
    }
    let mut straightener = Straightener {
        program,
        layout,
        graph: Graph::new(),
        path: Path { taken: ALWAYS, values: BTreeMap::new() },
        guard: ALWAYS,
        trouble: NEVER,
        rows: BTreeMap::new(),
        waste: 0,
    };
    straightener.iteration()?;
    straightener.finish(cut_level)
}

/// One way through the blocks so far.
#[derive(Clone)]
struct Path {
    /// The mask of the rows that go this way.
    taken: NodeId,
    /// The variables that this iteration has set.
    values: BTreeMap<VariableId, NodeId>,
}

/// Its methods give `None` for what a formula cannot do.
struct Straightener<'a> {
    program: &'a Program,
    layout: &'a FrameLayout,
    graph: Graph,
    path: Path,
    /// The mask of the rows on the path that evaluate the current part of an expression.
    guard: NodeId,
    trouble: NodeId,
    rows: BTreeMap<OutputId, Row>,
    waste: usize,
}

impl Straightener<'_> {
    /// Follows all paths from the top of the step until they are back there, each block after all that lead to it.
    fn iteration(&mut self) -> Option<()> {
        let (top, awaited) = (self.program.top, entrances(self.program)?);
        let (mut block, mut waiting) = (top, BTreeMap::<BlockId, Vec<Path>>::new());
        loop {
            for (next, path) in self.block(&self.program.blocks[block])? {
                waiting.entry(next).or_default().push(path);
            }
            // In a step with a loop, a time comes when no block is ready. The top goes last, as it has the first id.
            block = *waiting.iter().rfind(|(block, paths)| paths.len() == awaited[*block])?.0;
            self.path = waiting.remove(&block)?.into_iter().reduce(|one, other| self.join(one, other))?;
            if waiting.is_empty() {
                self.path.taken = ALWAYS;
            }
            if block == top {
                return waiting.is_empty().then_some(());
            }
        }
    }

    /// Runs a block on the current path, and gives the paths that leave it.
    fn block(&mut self, block: &Block) -> Option<Vec<(BlockId, Path)>> {
        let size = self.graph.nodes.len();
        for statement in &block.statements {
            match statement {
                Statement::Assign(Place::Variable(variable), value, _) => self.assign(*variable, value)?,
                Statement::Assign(Place::Element(_), ..) => return None,
                Statement::Evaluate(expr) => _ = self.number(expr)?,
                Statement::Output(output) => self.output(*output)?,
            }
        }
        let ways = match &block.exit {
            Exit::Jump(next) => vec![(*next, self.path.taken)],
            Exit::Branch(condition, then, otherwise) => {
                let (holds, taken) = (self.condition(condition)?, self.path.taken);
                vec![(*then, self.graph.and(taken, holds)), (*otherwise, self.graph.and_not(taken, holds))]
            }
            Exit::Read(reader, next) => {
                self.read(&self.program.readers[*reader])?;
                vec![(*next, self.path.taken)]
            }
            Exit::End | Exit::Stop(_) | Exit::Fail(..) => {
                self.trouble_if(ALWAYS);
                vec![]
            }
        };
        if self.path.taken != ALWAYS {
            self.waste += self.graph.nodes.len() - size;
        }
        let ways = ways.into_iter().map(|(next, taken)| (next, Path { taken, values: self.path.values.clone() }));
        (self.graph.nodes.len() <= MAX_SIZE && self.waste <= MAX_WASTE).then(|| ways.collect())
    }

    fn join(&mut self, one: Path, other: Path) -> Path {
        let variables: BTreeSet<VariableId> = one.values.keys().chain(other.values.keys()).copied().collect();
        let either = |variable: VariableId| {
            let [one_value, other_value] = [&one, &other].map(|path| path.value(&mut self.graph, variable));
            (variable, self.graph.select(one.taken, one_value, other_value))
        };
        let values = variables.into_iter().map(either).collect();
        Path { taken: self.graph.or(one.taken, other.taken), values }
    }

    fn read(&mut self, reader: &Reader) -> Option<()> {
        if self.path.taken != ALWAYS || reader.feeds.iter().any(|feed| feed.conditional) {
            return None;
        }
        for (number, feed) in reader.feeds.iter().enumerate() {
            self.path.values.insert(feed.variable, self.graph.add(Node::Feed(number)));
        }
        for (level, key) in (0..).zip(reader.by.iter().flat_map(|by| &by.keys)) {
            for (flag, after) in [(key.first, false), (key.last, true)] {
                let holds = self.graph.add(Node::Change { level, after });
                self.path.values.insert(flag, self.graph.one_if(holds));
            }
        }
        // A window's last row is always left to the step's own function.
        self.path.values.extend(reader.end.map(|end| (end, ZERO)));
        Some(())
    }

    fn output(&mut self, output: OutputId) -> Option<()> {
        let plan = &self.layout.outputs[output].1;
        let value = |lane: &Lane| match *lane {
            Lane::Number(variable) | Lane::Code(variable) => Some(self.path.value(&mut self.graph, variable)),
            // A window in which a number has a remainder is left to the step's own function.
            Lane::Remainder(_) => Some(ZERO),
            Lane::Row(_) => None,
        };
        let lanes: Vec<Option<NodeId>> = plan.lanes.iter().map(value).collect();
        let is_complete = self.path.taken == ALWAYS && !lanes.contains(&None);
        self.waste += if is_complete { 0 } else { lanes.len() };
        let row = Row { condition: (!is_complete).then_some(self.path.taken), lanes };
        (self.rows.insert(output, row).is_none() && plan.texts.is_empty()).then_some(())
    }

    /// Leaves the rows to the step's own function if any that gets here has this mask.
    fn trouble_if(&mut self, mask: NodeId) {
        let evaluated = self.graph.and(self.path.taken, self.guard);
        let met = self.graph.and(evaluated, mask);
        self.trouble = self.graph.or(self.trouble, met);
    }

    /// Keeps only the nodes that the outputs and the trouble need, in this row or a later one.
    fn finish(mut self, cut_level: Option<u8>) -> Option<Straight> {
        let written = self.rows.values().flat_map(|row| row.values().chain(row.condition));
        let mut pending: Vec<NodeId> = written.chain([self.trouble]).collect();
        let (mut nodes, mut carried) = (BTreeMap::new(), BTreeMap::new());
        while let Some(id) = pending.pop() {
            let node = self.graph.nodes[id];
            if nodes.insert(id, node).is_some() {
                continue;
            }
            pending.extend(node.operands());
            if let Node::Carried(variable) = node {
                let next = self.path.value(&mut self.graph, variable);
                carried.insert(variable, (self.first_value(variable)?.to_bits(), next));
                pending.push(next);
            }
        }
        let outputs = self.program.outputs.keys().map(|output| self.rows.remove(&output)).collect::<Option<_>>()?;
        Some(Straight { nodes, carried, outputs, trouble: self.trouble, cut_level })
    }
}

impl Path {
    fn value(&self, graph: &mut Graph, variable: VariableId) -> NodeId {
        self.values.get(&variable).copied().unwrap_or_else(|| graph.add(Node::Carried(variable)))
    }
}

/// How many ways lead into each block that can be reached, if the step is small enough.
fn entrances(program: &Program) -> Option<BTreeMap<BlockId, usize>> {
    let (mut counts, mut pending, mut size) = (BTreeMap::from([(program.top, 0)]), vec![program.top], 0);
    while let Some(block) = pending.pop() {
        size += 1 + program.blocks[block].statements.len();
        for next in program.blocks[block].exit.successors() {
            pending.extend(Some(next).filter(|next| !counts.contains_key(next)));
            *counts.entry(next).or_default() += 1;
        }
    }
    (size <= MAX_SIZE).then_some(counts)
}
