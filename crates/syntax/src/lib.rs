//! Text to tokens and flat syntax trees, with error recovery.
