//! Plain translations of LIR: Cranelift objects, C and LLVM IR.
