//! Types, signatures, the trait solver and the checks on items.
