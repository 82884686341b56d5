//! The nodes of a formula as vector instructions.

use std::collections::BTreeMap;

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, F64X2, I8X16, I64, I64X2};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::Variable;

use super::{Emitter, Pair, StepLevels};
use crate::frame::reading;
use crate::ir::ReaderId;
use crate::straight::{Node, NodeId, Operation};

/// Nothing changes the starts, the levels, the frame or the window while the function runs.
const UNCHANGING: MemFlagsData = MemFlagsData::new().with_notrap().with_readonly().with_can_move();

impl Emitter<'_, '_> {
    pub(super) fn node(&mut self, node: Node, pair: &Pair<'_>, values: &BTreeMap<NodeId, Value>) -> Value {
        match node {
            Node::Constant(bits) => self.constant(F64X2, bits),
            Node::Feed(feed) => {
                let word = self.reading_word(reading::feed(feed) + reading::VALUES);
                let [low, high] = [0, 1].map(|side| self.address(word, pair.rows[side], F64));
                // Loading the next row too is quicker than making a vector of one number.
                let low = self.builder.ins().load(F64X2, UNCHANGING, low, 0);
                let high = self.builder.ins().load(F64, UNCHANGING, high, 0);
                self.builder.ins().insertlane(low, high, 1)
            }
            Node::Carried(variable) => self.builder.use_var(pair.carried[&variable]),
            Node::Change { level, after } => {
                let changes = self.changes(pair.levels, level);
                let spread = (0..16).map(|byte| 8 * u8::from(after) + 2 * pair.number as u8 + byte / 8).collect();
                let spread = self.builder.func.dfg.immediates.push(spread);
                let mask = self.builder.ins().shuffle(changes, changes, spread);
                self.cast(F64X2, mask)
            }
            Node::Not(mask) => self.builder.ins().bnot(values[&mask]),
            Node::Truncate(value) => self.builder.ins().trunc(values[&value]),
            Node::Binary(operation, left, right) => self.binary(operation, values[&left], values[&right]),
            Node::Select(mask, then, otherwise) => {
                self.builder.ins().bitselect(values[&mask], values[&then], values[&otherwise])
            }
        }
    }

    fn binary(&mut self, operation: Operation, left: Value, right: Value) -> Value {
        let result = match operation {
            Operation::Add => self.builder.ins().fadd(left, right),
            Operation::Subtract => self.builder.ins().fsub(left, right),
            Operation::Multiply => self.builder.ins().fmul(left, right),
            Operation::Divide => self.builder.ins().fdiv(left, right),
            Operation::Less => self.builder.ins().fcmp(FloatCC::LessThan, left, right),
            Operation::Equal => self.builder.ins().fcmp(FloatCC::Equal, left, right),
            Operation::Higher | Operation::Lower => {
                let (low, high) = if operation == Operation::Higher { (left, right) } else { (right, left) };
                let is_better = self.binary(Operation::Less, low, high);
                self.builder.ins().bitselect(is_better, right, left)
            }
            Operation::EitherNan => self.builder.ins().fcmp(FloatCC::Unordered, left, right),
            Operation::SameBits => {
                let [left, right] = [left, right].map(|side| self.cast(I64X2, side));
                self.builder.ins().icmp(IntCC::Equal, left, right)
            }
            Operation::And => self.builder.ins().band(left, right),
            Operation::Or => self.builder.ins().bor(left, right),
        };
        self.cast(F64X2, result)
    }

    /// The levels of a step and of the next, if there are any to read.
    pub(super) fn levels_around(&mut self, step: Value) -> Value {
        if !self.straight.reads_levels() {
            return self.constant(I8X16, 0);
        }
        let offset = self.builder.ins().imul_imm_u(step, size_of::<StepLevels>() as i64);
        let address = self.builder.ins().iadd(self.levels, offset);
        self.builder.ins().load(I8X16, UNCHANGING, address, 0)
    }

    /// For each of the `levels` a byte, which is set if the BY variable at `level`, or one before it, changes.
    pub(super) fn changes(&mut self, levels: Value, level: u8) -> Value {
        let level = self.constant(I8X16, u64::from_le_bytes([level; 8]));
        self.builder.ins().icmp(IntCC::UnsignedLessThanOrEqual, levels, level)
    }

    fn reading_word(&self, offset: usize) -> usize {
        self.layout.readers[ReaderId::new(0)] + offset
    }

    /// That of a row's item in the array whose address is in a word of the frame.
    pub(super) fn address(&mut self, word: usize, row: Value, item: Type) -> Value {
        let (array, offset) =
            (self.word(self.frame, word), self.builder.ins().imul_imm_u(row, i64::from(item.bytes())));
        self.builder.ins().iadd(array, offset)
    }

    pub(super) fn word(&mut self, words: Value, number: usize) -> Value {
        self.builder.ins().load(I64, UNCHANGING, words, 8 * number as i32)
    }

    pub(super) fn variable(&mut self, first: Value) -> Variable {
        let variable = self.builder.declare_var(self.builder.func.dfg.value_type(first));
        self.builder.def_var(variable, first);
        variable
    }

    /// A vector with these bits in each half.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let constant = self.builder.func.dfg.constants.insert(bits.to_le_bytes().repeat(2).into());
        self.builder.ins().vconst(ty, constant)
    }

    pub(super) fn cast(&mut self, ty: Type, vector: Value) -> Value {
        if self.builder.func.dfg.value_type(vector) == ty {
            return vector;
        }
        self.builder.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), vector)
    }
}
