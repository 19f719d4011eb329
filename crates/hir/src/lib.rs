//! Items, resolved names, expanded macros and desugared bodies.
