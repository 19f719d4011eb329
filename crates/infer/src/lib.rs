//! Type inference for bodies, closure captures and exhaustiveness.
