//! The low-level SSA form, its verifier and its optimiser.
