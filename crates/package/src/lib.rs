//! Manifests, dependency resolution and lock files.
//!
//! A [`Workspace`] is resolved to a [`Graph`] of packages, from which a [`Plan`] declares what is
//! to be compiled in the database. [`load`] does all three.
//!
//! Invariants:
//! - Manifests are read through the database, so an editor's unsaved text counts, and a problem
//!   is an ordinary diagnostic.
//! - The graph holds optional dependencies too, so the lock file does not depend on features.
//! - No code of a dependency runs, and no text from a manifest reaches a tool as an option.

mod checkout;
pub mod edit;
mod features;
mod git;
mod graph;
mod lock;
mod manifest;
mod metadata;
mod plan;
mod problem;
pub mod scaffold;
mod tree;
mod workspace;

pub use features::{FeatureRequest, Features};
pub use graph::{Edge, Graph, Node, NodeId, Origin, ResolveOptions, Update};
pub use manifest::{
    CrateType, Dependency, GitReference, GitSource, KEYS, MANIFEST_NAME, Manifest, Package, Source,
    Target, TargetKind,
};
pub use plan::{Plan, Project, Unit, load};
pub use problem::{Problems, Result, failure, suggest};
pub use workspace::{BUILD_DIRECTORY, Workspace, home};
