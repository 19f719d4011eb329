//! Instances, their call graph, shims and layouts.
