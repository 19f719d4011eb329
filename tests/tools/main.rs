//! Drives `clue`, `riddlec` and `riddle` from the outside, in directories with awkward names.

mod building;
mod compiler;
mod dependencies;
mod hostile_input;
mod manifests;
mod sandbox;
mod testing;
