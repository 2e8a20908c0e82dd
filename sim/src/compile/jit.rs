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

/// Those of a function: two bases, and the inputs and the outputs, which are used seldom and so wait on the stack.
#[derive(Clone, Copy)]
pub(super) struct Arguments {
    pub words: [Value; 4],
    slot: StackSlot,
}

impl Arguments {
    /// Starts the function.
    fn take(f: &mut FunctionBuilder) -> Self {
        let entry = f.create_block();
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let words: [Value; 4] = std::array::from_fn(|index| f.block_params(entry)[index]);
        let slot = f.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * 4, 3));
        (2..4).for_each(|index| _ = f.ins().stack_store(I64, words[index], slot, 8 * index as i32));
        Self { words, slot }
    }

    pub fn reload(self, f: &mut FunctionBuilder, index: usize) -> Value {
        f.ins().stack_load(I64, I64, self.slot, 8 * index as i32)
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

    /// Adds a function of four words for each part, in the host's C convention. Each ends by calling the next with the same
    /// words. Returns the first.
    pub fn add_chain<T>(
        &mut self,
        parts: &[T],
        mut body: impl FnMut(&mut FunctionBuilder, Arguments, &T),
    ) -> Result<FuncId> {
        let signature = Signature { params: vec![AbiParam::new(I64); 4], ..self.module.make_signature() };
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
                let ports = [2, 3].map(|index| arguments.reload(&mut f, index));
                f.ins().call(next, &[&arguments.words[..2], &ports].concat());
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
