//! Drives `clue`, `riddlec` and `riddle` from the outside, in directories with awkward names.

mod building;
mod caching;
mod compiler;
mod dependencies;
mod documentation;
mod habits;
mod hostile_input;
mod large_programs;
mod manifests;
mod optimiser;
mod pitfalls;
mod resolved_code;
mod sandbox;
mod stages;
mod testing;
