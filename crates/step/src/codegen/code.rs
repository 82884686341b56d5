//! Memory that holds machine code.

use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleError, default_libcall_names};
use maser_engine::Context;
use maser_functions::{Unfinished, aside};

use crate::{Error, Result};

/// Cranelift never looks for a cancel, so a function of more instructions than this is compiled aside.
const BRIEF_INSTRUCTIONS: usize = 20_000;
/// About what Cranelift holds meanwhile.
const BYTES_PER_INSTRUCTION: usize = 1000;

/// Some functions, which are freed when this is dropped.
pub struct Code(Option<JITModule>);

impl Code {
    pub(super) fn new() -> Result<Self> {
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [
            ("opt_level", "speed"),
            ("enable_verifier", verifies),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        Ok(Self(Some(JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(internal)?))))
    }

    /// Compiles the function that `build` makes.
    pub(super) fn define<T>(
        &mut self,
        ctx: &Context,
        build: impl FnOnce(&mut JITModule, &mut FunctionBuilder<'_>) -> Result<T>,
    ) -> Result<(FuncId, T)> {
        let module = self.module();
        let (mut context, mut builder_context) = (module.make_context(), FunctionBuilderContext::new());
        let mut builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
        let made = build(module, &mut builder)?;
        builder.seal_all_blocks();
        builder.finalize(module.target_config());
        let function = module.declare_anonymous_function(&context.func.signature).map_err(internal)?;
        let instructions = context.func.dfg.num_insts();
        let mut code = Self(self.0.take());
        let compile = move || code.module().define_function(function, &mut context).map_err(internal).map(|()| code);
        *self = if instructions <= BRIEF_INSTRUCTIONS {
            compile()?
        } else {
            let memory = ctx.budget().reserve(instructions * BYTES_PER_INSTRUCTION)?;
            aside(&|| ctx.cancel_token().is_cancelled(), memory, |_| compile()).map_err(|reason| match reason {
                Unfinished::Cancelled => maser_engine::Error::Cancelled,
                Unfinished::NoThread(error) => maser_engine::Error::Threads { threads: 1, reason: error.to_string() },
            })??
        };
        Ok((function, made))
    }

    /// Makes the functions executable, and gives the address of one.
    pub(super) fn finish(&mut self, function: FuncId) -> Result<*const u8> {
        self.module().finalize_definitions().map_err(internal)?;
        Ok(self.module().get_finalized_function(function))
    }

    fn module(&mut self) -> &mut JITModule {
        self.0.as_mut().expect("nothing is asked of code that has failed to compile")
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: `compile` asks that no function be called once this is dropped.
            unsafe { module.free_memory() };
        }
    }
}

fn internal(error: ModuleError) -> Error {
    Error::Internal(format!("{error:?}"))
}
