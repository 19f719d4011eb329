//! What a whole build leaves for later ones to build on.

use riddle_mono::Instance;
use serde::{Deserialize, Serialize};

use super::Key;
use super::finding::Finding;
use super::inputs::Inputs;
use super::items::Items;
use super::tables::{DefRef, InstanceRef, ListRef, Tables, TyRef};

#[derive(Serialize, Deserialize)]
pub(crate) struct Base {
    pub inputs: Inputs,
    pub objects: Vec<Key>,
    pub tables: Tables,
    pub items: Items,
    /// In order of hash.
    pub nodes: Vec<Node>,
    pub summaries: Vec<Vec<(u32, u32)>>,
    pub uses: Vec<Use>,
    /// Each node that needs the summary of another, with that one.
    pub calls: Vec<(u32, u32)>,
    /// Each node that was inlined, with the one that took it; in order.
    pub inlinings: Vec<(u32, u32)>,
    pub promotions: Vec<(u32, Vec<StoredPromotion>)>,
    pub coercions: Vec<(u32, StoredCoercion)>,
    /// Each with a position in `summaries`.
    pub dynamic_calls: Vec<(StoredCall, u32)>,
    pub obstructed: Option<Vec<TyRef>>,
    /// Each with the position of the item whose check found it.
    pub item_findings: Vec<(u32, Finding)>,
    pub package_findings: Vec<Finding>,
    pub exports: Vec<DefRef>,
    pub libraries: Vec<String>,
}

/// An instance that was analysed or compiled.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Node {
    #[serde(with = "postcard::fixint::le")]
    pub hash: u64,
    /// `None` unless it is concrete.
    pub instance: Option<InstanceRef>,
    pub summary: Option<u32>,
    /// The flags of its function, if the objects define that.
    pub flags: Option<u8>,
    pub is_small: bool,
    pub has_callback: bool,
}

/// A node is made from the code of an item: its own, or that of a lambda among its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Use {
    pub node: u32,
    pub item: u32,
    /// The code is part of a sealed body, so after an edit the node may mean something else.
    pub is_fleeting: bool,
}

/// A local, and the paths of its fields that escape.
pub(crate) type StoredPromotion = (u32, Vec<Vec<u32>>);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum StoredCoercion {
    Erase(TyRef, TyRef),
    Upcast(TyRef, TyRef),
    Reify(ListRef, InstanceRef),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum StoredCall {
    Virtual(InstanceRef),
    Pointer(ListRef),
}

impl Base {
    /// The position of its node.
    pub fn find(&self, instance: Instance) -> Option<usize> {
        self.nodes.binary_search_by_key(&instance.stable_hash(), |node| node.hash).ok()
    }
}
