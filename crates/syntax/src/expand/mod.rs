//! The built-in macros and derives, which expand to ordinary, safe syntax.
//!
//! An expansion names `std` through [`PathRoot::Std`](crate::ast::PathRoot::Std), and starts its
//! own variables with `$`, so it neither sees nor hides a name of the user's. It relies on these
//! items beyond the public library:
//!
//! | Item | Use |
//! |---|---|
//! | `fmt::Arguments::{new, from_str}`, `fmt::Argument`, `fmt::Spec` | `format_args!`; see `format` |
//! | `io::{_print, _eprint}` | `print!` and its kin |
//! | `panic::{panic_str, panic_fmt, assert_failed}` | `panic!` and assertions |
//! | `vector::Vector::from_array` | `vec![a, b]` |
//! | `fmt::Formatter::{debug_struct_fields, debug_tuple_fields}` | `#[derive(Debug)]` |
//! | `thread::LocalKey::new` | `thread_local!` |
//! | `mem::discriminant_value` | comparing and hashing enums |

mod builder;
mod derive;
mod derive_body;
mod format;
mod format_string;
mod macros;

pub(crate) use builder::{Builder, index_name};
pub(crate) use derive::derived_impls;
pub(crate) use derive_body::derived_body;
pub use macros::MACROS;
pub(crate) use macros::{Call, expand_macro, failed_macro, local_key, macro_name};
