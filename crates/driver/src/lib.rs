//! Runs the stages over real files, caches their work and links the program.
