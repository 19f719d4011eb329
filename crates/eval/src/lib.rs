//! Evaluates constants by interpreting LIR.
