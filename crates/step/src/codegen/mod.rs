//! Machine code for a [`Program`], by Cranelift.
//!
//! The whole step is one function of two pointers: the machine, which it only hands back to the helpers in
//! `run::helpers`, and the frame. A helper returns 0 to go on; with anything else the function returns at once, and
//! the machine knows why.
//!
//! A step that has a [straight](crate::straight) form gets a second function, in [`abreast`].

mod abreast;
mod append;
mod calls;
mod code;
mod conditions;
mod modulo;
mod numbers;
mod places;
mod plumbing;
mod rows;
mod seldom;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, SigRef, StackSlotData, StackSlotKind};
use cranelift_frontend::FunctionBuilder;
use cranelift_module::Module;
use maser_engine::Context;

pub use abreast::{Abreast, MOST_STRETCHES, StepLevels, record};
pub use calls::{CompiledCall, Shape};
pub use code::Code;

use crate::analysis::Schedule;
use crate::frame::{FrameLayout, SlotKind, header};
use crate::ir::*;
use crate::run::COMPILER_STACK;
use crate::run::helpers::Machine;
use crate::straight::straighten;
use crate::{Error, Result};

/// The most instructions in a step's function, which bounds the time and memory that compiling takes.
const MAX_INSTRUCTIONS: usize = 4_000_000;

/// A step's function, with what its helpers look up by number.
pub struct Compiled {
    pub entry: Entry,
    pub tables: Tables,
    pub abreast: Option<Abreast>,
}

/// It must be given a frame of the step's layout, and a machine on that frame.
pub type Entry = unsafe extern "C" fn(*mut Machine<'_, '_>, *const u64);

#[derive(Default)]
pub struct Tables {
    pub calls: Vec<CompiledCall>,
    pub failures: Vec<(SiteId, Failure)>,
    pub notes: Vec<(SiteId, &'static str)>,
    /// The constants that the code points into.
    texts: Vec<Arc<str>>,
}

/// Compiles a step. Its functions may be called only while their [`Code`] and the layout are alive.
pub fn compile(
    ctx: &Context,
    program: &Program,
    layout: &FrameLayout,
    schedule: &Schedule,
) -> Result<(Vec<Code>, Compiled)> {
    let is_worthwhile = program.input_rows() >= abreast::LEAST_ROWS;
    let Some(straight) = is_worthwhile.then(|| straighten(program, layout, schedule)).flatten() else {
        return compile_step(ctx, program, layout).map(|(code, compiled)| (vec![code], compiled));
    };
    let step = || stacker::grow(COMPILER_STACK, || compile_step(ctx, program, layout));
    let (step, abreast) = ctx.install(|| rayon::join(step, || abreast::compile(ctx, &straight, layout)));
    let ((code, compiled), (more_code, abreast)) = (step?, abreast?);
    Ok((vec![code, more_code], Compiled { abreast: Some(abreast), ..compiled }))
}

fn compile_step(ctx: &Context, program: &Program, layout: &FrameLayout) -> Result<(Code, Compiled)> {
    let mut code = Code::new()?;
    let (detour, ()) = code.define(ctx, |_, builder| {
        seldom::detour(builder);
        Ok(())
    })?;
    let (function, tables) = code.define(ctx, |module, builder| {
        let detour = module.declare_func_in_func(detour, builder.func);
        let mut generator = Generator::new(builder, detour, program, layout);
        generator.body(ctx).map(|()| generator.tables)
    })?;
    // SAFETY: the function was compiled with the platform's C convention and these two parameters.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(code.finish(function)?) };
    Ok((code, Compiled { entry, tables, abreast: None }))
}

/// A double, and for a number that may be a 64-bit integer, what it lacks of that.
#[derive(Clone, Copy)]
struct Number {
    value: clif::Value,
    remainder: Option<clif::Value>,
}

/// The address of some text, its length without trailing blanks, and its width with them.
#[derive(Clone, Copy)]
struct Text([clif::Value; 3]);

struct Generator<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    program: &'a Program,
    layout: &'a FrameLayout,
    frame: clif::Value,
    /// Where the operands of calls are put.
    operands: clif::StackSlot,
    detour: clif::FuncRef,
    /// The words of each variable that is in registers.
    registers: BTreeMap<VariableId, Vec<cranelift_frontend::Variable>>,
    /// Copies of the frame's words that say where rows are read and written, and of codes, by word.
    cursors: BTreeMap<usize, cranelift_frontend::Variable>,
    /// FIRST., LAST. and END= flags that only reads set, also as bytes, which are quicker to branch on.
    flags: BTreeMap<VariableId, cranelift_frontend::Variable>,
    /// How many more loop passes may go by before the next look for a cancel.
    fuel: cranelift_frontend::Variable,
    /// Blocks are made when they are first reached, so that those that cannot be are left out.
    blocks: SecondaryMap<BlockId, Option<clif::Block>>,
    pending: Vec<BlockId>,
    leave: clif::Block,
    /// Takes a failure's number and a value to show, once some code may fail.
    fail: Option<clif::Block>,
    signatures: HashMap<(Vec<clif::Type>, clif::Type), SigRef>,
    tables: Tables,
}

impl<'a, 'f> Generator<'a, 'f> {
    fn new(
        builder: &'a mut FunctionBuilder<'f>,
        detour: clif::FuncRef,
        program: &'a Program,
        layout: &'a FrameLayout,
    ) -> Self {
        builder.func.signature.params = vec![AbiParam::new(I64); 2];
        let (entry, leave) = (builder.create_block(), builder.create_block());
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.set_cold_block(leave);
        let &[machine, frame] = builder.block_params(entry) else { unreachable!("the function has two parameters") };
        builder.ins().store(MemFlagsData::trusted(), machine, frame, 8 * header::MACHINE as i32);
        let operands = builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
        let (registers, cursors, flags, signatures, tables) = Default::default();
        Self {
            fuel: builder.declare_var(I64),
            builder,
            program,
            layout,
            frame,
            operands,
            detour,
            registers,
            cursors,
            flags,
            blocks: SecondaryMap::new(),
            pending: vec![],
            leave,
            fail: None,
            signatures,
            tables,
        }
    }

    fn body(&mut self, ctx: &Context) -> Result<()> {
        for &variable in &self.layout.in_registers {
            let slot = self.layout.slots[&variable];
            let words = (slot.word..slot.word + slot.kind.words()).map(|word| {
                let (register, first) = (self.builder.declare_var(F64), self.load(F64, word));
                self.builder.def_var(register, first);
                register
            });
            let words = words.collect();
            self.registers.insert(variable, words);
        }
        self.refuel();
        self.declare_flags();
        self.declare_cursors();
        let top = self.block_for(self.program.top);
        self.builder.ins().jump(top, &[]);
        while let Some(block) = self.pending.pop() {
            self.builder.switch_to_block(self.blocks[block].expect("it was made when it was reached"));
            self.block(ctx, &self.program.blocks[block])?;
        }
        self.failure_block();
        self.builder.switch_to_block(self.leave);
        self.builder.ins().return_(&[]);
        self.seal(ctx)
    }

    /// Has Cranelift trace the variables into each block that was open to jumps, which in a large step takes seconds.
    fn seal(&mut self, ctx: &Context) -> Result<()> {
        let open =
            self.blocks.values().chain([&Some(self.leave), &self.fail]).flatten().copied().collect::<BTreeSet<_>>();
        for block in open {
            ctx.check()?;
            self.builder.seal_block(block);
        }
        Ok(())
    }

    /// Fails on a cancel, or once the code is too large.
    fn check(&self, ctx: &Context) -> Result<()> {
        if self.builder.func.dfg.num_insts() > MAX_INSTRUCTIONS {
            let header = &self.program.variables[self.program.automatic.iterations].span;
            return Err(Error::at(header, "this step is too large to compile").with_help("split it into several"));
        }
        Ok(ctx.check()?)
    }

    fn block_for(&mut self, block: BlockId) -> clif::Block {
        *self.blocks[block].get_or_insert_with(|| {
            self.pending.push(block);
            self.builder.create_block()
        })
    }

    fn block(&mut self, ctx: &Context, block: &Block) -> Result<()> {
        if block.polls {
            self.poll();
        }
        for statement in &block.statements {
            self.check(ctx)?;
            match statement {
                Statement::Assign(place, value, site) => self.assign(place, value, *site),
                Statement::Evaluate(Expr::Call(call)) => self.call(call),
                Statement::Evaluate(expr) => drop(self.number(expr)),
                Statement::Output(output) => self.output(*output),
            }
        }
        self.exit(&block.exit);
        self.check(ctx)
    }

    fn exit(&mut self, exit: &Exit) {
        let next = match exit {
            Exit::Jump(next) => self.block_for(*next),
            Exit::Branch(condition, then, otherwise) => {
                let (then, otherwise) = (self.block_for(*then), self.block_for(*otherwise));
                return self.branch(condition, then, otherwise);
            }
            Exit::Read(reader, next) => {
                self.read(*reader);
                self.block_for(*next)
            }
            Exit::End | Exit::Stop(_) => self.leave,
            Exit::Fail(site, failure) => {
                let nothing = self.builder.ins().f64const(0.0);
                return self.fail(*site, *failure, nothing);
            }
        };
        self.builder.ins().jump(next, &[]);
    }

    fn kind_of(&self, place: &Place) -> SlotKind {
        match place {
            Place::Variable(variable) => self.layout.slots[variable].kind,
            Place::Element(element) => self.layout.arrays[element.array].kind(),
        }
    }

    fn is_text(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Text(_) | Expr::Inline(Inline::Trim(_), ..) => true,
            Expr::Get(place) => self.program.is_text(place),
            Expr::Choose(three) => self.is_text(&three[2]),
            Expr::Let(_, pair, _) => self.is_text(&pair[1]),
            Expr::Call(call) => call.returns_text,
            _ => false,
        }
    }
}
