//! The one analysis for borrowing and escape.
