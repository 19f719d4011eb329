//! Manifests, dependency resolution and lock files.
