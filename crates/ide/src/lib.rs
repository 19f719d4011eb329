//! Answers to an editor's questions, with no protocol.
