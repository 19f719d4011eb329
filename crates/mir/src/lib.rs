//! Generic control-flow graphs over places, with moves checked and drops made explicit.
