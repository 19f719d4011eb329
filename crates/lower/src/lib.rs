//! Translates instances to LIR.
