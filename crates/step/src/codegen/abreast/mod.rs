//! Machine code for a step's [straight](crate::straight) form, which runs several stretches of a window at once.
//!
//! Each vector holds a row from each of two stretches. A row often waits for the one before it, and the processor
//! fills that time with the other vectors.

mod vectors;

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64X2, I8, I16X8, I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use maser_engine::Context;

use super::Code;
use crate::Result;
use crate::frame::{FrameLayout, Lane, writing};
use crate::ir::{OutputId, VariableId};
use crate::straight::{Node, NodeId, Row, Straight};

/// A step that reads fewer rows would not win back the time to compile this.
pub const LEAST_ROWS: usize = 1 << 16;

/// The most vectors that run at once, the most places in memory that they may go through, and the most variables
/// that they may carry in all. More are not fetched ahead, or do not stay in registers.
const MOST_VECTORS: usize = 3;
const MOST_STREAMS: usize = 18;
const MOST_CARRIED: usize = 12;

pub const MOST_STRETCHES: usize = 2 * MOST_VECTORS;

/// Runs `steps` rows from each of `starts`, the first of which is 0, and says whether it met no trouble. The window
/// must have a row after each of those.
///
/// It reads the frame's window, and stores each row's values at that row's own position in the frame's lanes. An
/// output that has a condition gets [records](record) instead, from the next address in `logs`, which is moved past
/// them. There must be room for one in each step. If it [reads](Abreast::reads_levels) `levels`, they must have a
/// word for each step and one more.
pub type Entry = unsafe extern "C" fn(
    frame: *const u64,
    starts: *const usize,
    steps: usize,
    logs: *mut *mut u64,
    levels: *const StepLevels,
) -> bool;

/// For each stretch, the BY level before its row in one step.
pub type StepLevels = [u8; 8];

/// The words that tell of a step in which some stretch writes a row.
pub mod record {
    /// A bit for each stretch that does.
    pub const WRITERS: usize = 0;
    pub const STEP: usize = 1;

    /// Where one of the output's values starts, which has a word for each stretch.
    pub const fn value(number: usize, stretches: usize) -> usize {
        2 + number * stretches
    }
}

pub struct Abreast {
    pub entry: Entry,
    pub stretches: usize,
    /// The outputs that have a condition, each with the words in its records.
    pub logged: Vec<(OutputId, usize)>,
    pub cut_level: Option<u8>,
    pub reads_levels: bool,
}

pub fn compile(ctx: &Context, straight: &Straight, layout: &FrameLayout) -> Result<(Code, Abreast)> {
    let feeds = straight.nodes.values().filter(|node| matches!(node, Node::Feed(_))).count();
    let lanes: usize = straight.outputs.values().filter(|row| row.condition.is_none()).map(|row| row.lanes.len()).sum();
    let vectors = (MOST_STREAMS / (2 * (feeds + lanes)).max(1)).min(MOST_CARRIED / straight.carried.len().max(1));
    let vectors = vectors.clamp(1, MOST_VECTORS);
    let mut code = Code::new()?;
    let (function, ()) = code.define(ctx, |_, builder| {
        Emitter::new(builder, straight, layout).function(vectors);
        Ok(())
    })?;
    // SAFETY: the function was compiled with the platform's C convention and these parameters, and returns 0 or 1.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(code.finish(function)?) };
    let logged = straight.outputs.iter().filter(|(_, row)| row.condition.is_some());
    let logged = logged.map(|(id, row)| (id, record::value(row.values().count(), 2 * vectors))).collect();
    let (cut_level, reads_levels) = (straight.cut_level, straight.reads_levels());
    Ok((code, Abreast { entry, stretches: 2 * vectors, logged, cut_level, reads_levels }))
}

struct Emitter<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    straight: &'a Straight,
    layout: &'a FrameLayout,
    /// The function's parameters.
    frame: Value,
    starts: Value,
    steps: Value,
    logs: Value,
    levels: Value,
}

/// What one vector is computed from in a step.
struct Pair<'a> {
    number: usize,
    rows: &'a [Value],
    carried: &'a BTreeMap<VariableId, Variable>,
    /// The [`StepLevels`] before the rows, and then those after them.
    levels: Value,
}

/// An output that has a condition.
struct Log<'a> {
    row: &'a Row,
    condition: NodeId,
    /// Where its address is in `logs`, in bytes.
    offset: i32,
    /// The address after its last record.
    end: Variable,
}

impl<'a, 'f> Emitter<'a, 'f> {
    fn new(builder: &'a mut FunctionBuilder<'f>, straight: &'a Straight, layout: &'a FrameLayout) -> Self {
        builder.func.signature.params = vec![AbiParam::new(I64); 5];
        builder.func.signature.returns = vec![AbiParam::new(I8).uext()];
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let &[frame, starts, steps, logs, levels] = builder.block_params(entry) else { unreachable!("it has five") };
        Self { builder, straight, layout, frame, starts, steps, logs, levels }
    }

    fn function(&mut self, vectors: usize) {
        let starts: Vec<Value> = (0..2 * vectors).map(|stretch| self.word(self.starts, stretch)).collect();
        let rows: Vec<Variable> = starts.iter().map(|&start| self.variable(start)).collect();
        let carried: Vec<_> = (0..vectors).map(|_| self.carried_variables()).collect();
        let straight = self.straight;
        let conditional = straight.outputs.values().filter_map(|row| Some((row, row.condition?)));
        let logs: Vec<Log<'_>> = (0..)
            .step_by(8)
            .zip(conditional)
            .map(|(offset, (row, condition))| {
                let start = self.builder.ins().load(I64, MemFlagsData::trusted(), self.logs, offset);
                Log { row, condition, offset, end: self.variable(start) }
            })
            .collect();
        let [step, go_on, done, troubled] = [(); 4].map(|()| self.builder.create_block());
        self.builder.ins().jump(step, &[]);

        self.builder.switch_to_block(step);
        let current: Vec<Value> = rows.iter().map(|&row| self.builder.use_var(row)).collect();
        let levels = self.levels_around(current[0]);
        let pair = |(number, (rows, carried))| self.pair(&Pair { number, rows, carried, levels });
        let values: Vec<_> = current.chunks(2).zip(&carried).enumerate().map(pair).collect();
        logs.iter().for_each(|log| self.record(log, &values, levels, current[0]));
        let troubles = values.iter().map(|values| values[&self.straight.trouble]);
        let trouble = troubles.reduce(|a, b| self.builder.ins().bor(a, b)).expect("there is a vector");
        let trouble = self.builder.ins().vhigh_bits(I32, trouble);
        self.builder.ins().brif(trouble, troubled, &[], go_on, &[]);

        self.builder.switch_to_block(go_on);
        let next: Vec<Value> = current.iter().map(|&row| self.builder.ins().iadd_imm_s(row, 1)).collect();
        rows.iter().zip(&next).for_each(|(&row, &next)| self.builder.def_var(row, next));
        let has_more = self.builder.ins().icmp(IntCC::UnsignedLessThan, next[0], self.steps);
        self.builder.ins().brif(has_more, step, &[], done, &[]);

        for (block, result) in [(done, 1), (troubled, 0)] {
            self.builder.switch_to_block(block);
            self.builder.set_cold_block(block);
            for log in &logs {
                let end = self.builder.use_var(log.end);
                self.builder.ins().store(MemFlagsData::trusted(), end, self.logs, log.offset);
            }
            let result = self.builder.ins().iconst(I8, result);
            self.builder.ins().return_(&[result]);
        }
    }

    fn carried_variables(&mut self) -> BTreeMap<VariableId, Variable> {
        let carried = &self.straight.carried;
        let declare = |(&variable, &(first, _)): (&VariableId, &(u64, NodeId))| {
            let first = self.constant(F64X2, first);
            (variable, self.variable(first))
        };
        carried.iter().map(declare).collect()
    }

    /// Computes two rows, stores them, and carries their variables on. Gives the value of each node.
    fn pair(&mut self, pair: &Pair<'_>) -> BTreeMap<NodeId, Value> {
        let (straight, layout, mut values) = (self.straight, self.layout, BTreeMap::new());
        for (&id, &node) in &straight.nodes {
            let value = self.node(node, pair, &values);
            values.insert(id, value);
        }
        let outputs = straight.outputs.values().zip(layout.outputs.values());
        for (row, (base, plan)) in outputs.filter(|(row, _)| row.condition.is_none()) {
            for ((word, lane), node) in (base + writing::LANES..).zip(&plan.lanes).zip(&row.lanes) {
                node.iter().for_each(|node| self.store(values[node], *lane, word, pair.rows));
            }
        }
        for (variable, (_, next)) in &straight.carried {
            self.builder.def_var(pair.carried[variable], values[next]);
        }
        values
    }

    fn store(&mut self, vector: Value, lane: Lane, word: usize, rows: &[Value]) {
        let ty = if let Lane::Code(_) = lane { I16X8 } else { F64X2 };
        let vector = self.cast(ty, vector);
        for (position, &row) in [0, ty.lane_count() as u8 / 2].into_iter().zip(rows) {
            let address = self.address(word, row, ty.lane_type());
            let value = self.builder.ins().extractlane(vector, position);
            self.builder.ins().store(MemFlagsData::trusted(), value, address, 0);
        }
    }

    /// A bit for each stretch in whose row a condition holds.
    fn writers(&mut self, condition: NodeId, values: &[BTreeMap<NodeId, Value>], levels: Value) -> Value {
        if let Node::Change { level, after } = self.straight.nodes[&condition] {
            let changes = self.changes(levels, level);
            let around = self.builder.ins().vhigh_bits(I32, changes);
            let own = self.builder.ins().ushr_imm_u(around, 8 * i64::from(after));
            return self.builder.ins().band_imm_u(own, (1i64 << (2 * values.len())) - 1);
        }
        let mut bits = self.builder.ins().iconst(I32, 0);
        for (pair, values) in (0i64..).zip(values) {
            let own = self.builder.ins().vhigh_bits(I32, values[&condition]);
            let own = self.builder.ins().ishl_imm_u(own, 2 * pair);
            bits = self.builder.ins().bor(bits, own);
        }
        bits
    }

    /// Stores a record, which the next one overwrites unless some stretch writes a row.
    fn record(&mut self, log: &Log<'_>, values: &[BTreeMap<NodeId, Value>], levels: Value, step: Value) {
        let (bits, stretches) = (self.writers(log.condition, values, levels), 2 * values.len());
        let mut words = vec![(record::WRITERS, self.builder.ins().uextend(I64, bits)), (record::STEP, step)];
        for (number, node) in log.row.values().enumerate() {
            words.extend((record::value(number, stretches)..).step_by(2).zip(values.iter().map(|all| all[&node])));
        }
        let end = self.builder.use_var(log.end);
        for (word, value) in words {
            self.builder.ins().store(MemFlagsData::new().with_notrap(), value, end, 8 * word as i32);
        }
        let past = self.builder.ins().iadd_imm_s(end, 8 * record::value(log.row.values().count(), stretches) as i64);
        let end = self.builder.ins().select(bits, past, end);
        self.builder.def_var(log.end, end);
    }
}
