//! Cranelift's side of the work: functions go in, and machine code comes out.

use cranelift_codegen::Context;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, StackSlot, StackSlotData, StackSlotKind, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};

use crate::{Error, Result};

/// The address space that is reserved for code. Only a wide division comes near its share.
const FIXED_BYTES: usize = 1 << 20;
const BYTES_PER_INSTRUCTION: usize = 512;

pub(super) struct Jit {
    module: JITModule,
    context: Context,
    builder_context: FunctionBuilderContext,
    bytes: usize,
}

/// The arguments of every function, as [`super::native`] passes them.
#[derive(Clone, Copy)]
pub(super) enum Base {
    /// The middle of the near block, which the local block follows.
    Local,
    Rotating,
    Inputs,
    Outputs,
}

impl Base {
    const ALL: [Self; 4] = [Self::Local, Self::Rotating, Self::Inputs, Self::Outputs];

    /// The ports are used too seldom to keep a register each, and wait on the stack.
    fn stack_offset(self) -> Option<i32> {
        matches!(self, Self::Inputs | Self::Outputs).then_some(8 * self as i32)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Arguments {
    words: [Value; Base::ALL.len()],
    slot: StackSlot,
}

impl Arguments {
    /// Starts the function.
    fn take(f: &mut FunctionBuilder) -> Self {
        let entry = f.create_block();
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let words = Base::ALL.map(|base| f.block_params(entry)[base as usize]);
        let slot =
            f.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words.len() as u32, 3));
        for (base, word) in Base::ALL.into_iter().zip(words) {
            base.stack_offset().into_iter().for_each(|offset| _ = f.ins().stack_store(I64, word, slot, offset));
        }
        Self { words, slot }
    }

    pub fn get(self, f: &mut FunctionBuilder, base: Base) -> Value {
        base.stack_offset().map_or(self.words[base as usize], |offset| f.ins().stack_load(I64, I64, self.slot, offset))
    }
}

pub(super) fn failed(cause: impl ToString) -> Error {
    Error::Codegen(cause.to_string())
}

impl Jit {
    /// With room for so many scheduled instructions.
    pub fn new(instructions: usize) -> Result<Self> {
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "none"), ("enable_verifier", verify), ("unwind_info", "false")];
        let mut builder = JITBuilder::with_flags(&flags, default_libcall_names()).map_err(failed)?;
        // A call reaches only 2 GiB, and functions that were mapped one by one could lie on both sides of the memories.
        let arena = ArenaMemoryProvider::new_with_size(FIXED_BYTES + BYTES_PER_INSTRUCTION * instructions);
        builder.memory_provider(Box::new(arena.map_err(failed)?));
        let module = JITModule::new(builder);
        Ok(Self { context: module.make_context(), module, builder_context: FunctionBuilderContext::new(), bytes: 0 })
    }

    /// Adds a function for each part, in the host's C convention. Each ends by calling the next with the same
    /// arguments. Returns the first.
    pub fn add_chain<T>(
        &mut self,
        parts: &[T],
        mut body: impl FnMut(&mut FunctionBuilder, Arguments, &T),
    ) -> Result<FuncId> {
        let signature = Signature { params: vec![AbiParam::new(I64); Base::ALL.len()], ..self.module.make_signature() };
        let ids = parts.iter().map(|_| self.module.declare_anonymous_function(&signature).map_err(failed));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        for (index, part) in parts.iter().enumerate() {
            let function = &mut self.context.func;
            function.signature = signature.clone();
            let next = ids.get(index + 1).map(|&next| self.module.declare_func_in_func(next, function));
            let mut f = FunctionBuilder::new(function, &mut self.builder_context);
            let arguments = Arguments::take(&mut f);
            body(&mut f, arguments, part);
            if let Some(next) = next {
                let words = Base::ALL.map(|base| arguments.get(&mut f, base));
                f.ins().call(next, &words);
            }
            f.ins().return_(&[]);
            f.seal_all_blocks();
            f.finalize(self.module.target_config());
            self.module.define_function(ids[index], &mut self.context).map_err(failed)?;
            self.bytes += self.context.compiled_code().map_or(0, |code| code.code_buffer().len());
            self.module.clear_context(&mut self.context);
        }
        Ok(ids[0])
    }

    /// Returns the functions, ready to be called, and their bytes.
    pub fn finish(mut self) -> Result<(JITModule, usize)> {
        self.module.finalize_definitions().map_err(failed)?;
        Ok((self.module, self.bytes))
    }
}
