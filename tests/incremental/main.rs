//! What an edit makes the compiler do again, in one process and across processes.

mod damage;
mod edits;
mod effort;
mod programs;
mod project;
mod queries;
