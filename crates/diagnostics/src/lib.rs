//! Errors and warnings as data, and their rendering.
//!
//! Invariant: a [`Diagnostic`] made inside a query holds [`Location::Site`]s, which do not move
//! when other items are edited. They become lines and columns only when it is rendered.

mod diagnostic;
mod explain;
mod human;
mod json;
mod position;
mod render;
mod suggest;

pub use diagnostic::{Code, Diagnostic, Edit, Fix, Label, Location, Note, NoteKind, Severity};
pub use explain::explain;
pub use position::{LineColumn, Locate, line_column, line_index};
pub use render::{Format, Renderer};
pub use suggest::did_you_mean;
