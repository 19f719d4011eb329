//! How scalars cross a call.

use cranelift_codegen::ir::{
    self, AbiParam, ArgumentPurpose, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    /// Cranelift places the results that do not fit in two registers, which takes less code.
    Own,
    /// Just as the C backend's functions do it.
    C,
}

/// The struct in which C returns several results through memory.
pub(super) struct ResultArea {
    fields: SmallVec<[(ir::Type, u32); 6]>,
    size: u32,
}

impl Convention {
    pub fn signature(
        self,
        params: impl IntoIterator<Item = ir::Type>,
        results: &[ir::Type],
    ) -> ir::Signature {
        // Clang's code relies on the caller to extend a narrow argument.
        let scalar = |ty: ir::Type| match self == Self::C && ty.bits() < 32 {
            true => AbiParam::new(ty).uext(),
            false => AbiParam::new(ty),
        };
        let mut signature = ir::Signature::new(CallConv::SystemV);
        match self.result_area(results) {
            Some(_) => {
                signature.params.push(AbiParam::special(types::I64, ArgumentPurpose::StructReturn));
            }
            None => signature.returns.extend(results.iter().copied().map(scalar)),
        }
        signature.params.extend(params.into_iter().map(scalar));
        signature
    }

    /// Where these results go, unless in registers. Its address is a first, hidden argument.
    pub fn result_area(self, results: &[ir::Type]) -> Option<ResultArea> {
        if self == Self::Own || results.len() < 2 {
            return None;
        }
        let mut area = ResultArea { fields: SmallVec::new(), size: 0 };
        for &ty in results {
            let width = ty.bytes().max(8);
            let offset = area.size.next_multiple_of(width);
            area.fields.push((ty, offset));
            area.size = offset + width;
        }
        (area.size > 16).then_some(area)
    }
}

impl ResultArea {
    /// The address of a new one, in the caller's frame.
    pub fn allocate(&self, builder: &mut FunctionBuilder<'_>) -> ir::Value {
        let slot =
            StackSlotData::new(StackSlotKind::ExplicitSlot, self.size.next_multiple_of(16), 4);
        let slot = builder.create_sized_stack_slot(slot);
        builder.ins().stack_addr(types::I64, slot, 0)
    }

    pub fn store(&self, builder: &mut FunctionBuilder<'_>, area: ir::Value, values: &[ir::Value]) {
        for (&(_, offset), &value) in self.fields.iter().zip(values) {
            builder.ins().store(MemFlagsData::trusted(), value, area, offset as i32);
        }
    }

    pub fn load(
        &self,
        builder: &mut FunctionBuilder<'_>,
        area: ir::Value,
    ) -> SmallVec<[ir::Value; 6]> {
        let fields = self.fields.iter();
        fields
            .map(|&(ty, offset)| {
                builder.ins().load(ty, MemFlagsData::trusted(), area, offset as i32)
            })
            .collect()
    }
}
