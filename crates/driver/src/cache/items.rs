//! The user's files and items as a whole build saw them, and which items depend on which.

use std::ops::Range;
use std::path::PathBuf;

use riddle_base::{Db, DefId, Package, par_map};
use riddle_hir::{self as hir, ItemPart, Meaning, Print};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::reach::{self, Reach};
use super::tables::{DefRef, Encoder};

/// In a [`Dependency`], stands for every interface of the program.
pub(crate) const ANY_ITEM: u32 = u32::MAX;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Items {
    pub files: Vec<SourceFile>,
    /// File by file, in source order.
    pub all: Vec<Item>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceFile {
    /// The position of the module whose file it is.
    pub module: u32,
    pub path: PathBuf,
    /// Its text is also data in some body.
    pub is_included: bool,
    pub frame: u64,
    pub items: Range<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Item {
    pub def: DefRef,
    /// Those of its [`Print`], then those of its [`Meaning`].
    hashes: [Hash; 6],
    /// Its reach is [`Reach::Everywhere`].
    pub is_pervasive: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Hash(#[serde(with = "postcard::fixint::le")] u64);

/// A change to the interface of the item at `on` changes a part of the one at `item`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Dependency {
    pub on: u32,
    pub item: u32,
    pub is_of_interface: bool,
}

impl Item {
    pub fn print(&self) -> Print {
        let [interface, text, place, ..] = self.hashes.map(|hash| hash.0);
        Print { interface, text, place }
    }

    pub fn meaning(&self) -> Meaning {
        let [.., interface, sealed_body, mentions] = self.hashes.map(|hash| hash.0);
        Meaning { interface, sealed_body, mentions }
    }
}

/// Where each item is in [`Items::all`].
pub(crate) type Positions = FxHashMap<DefId, u32>;

pub(crate) fn positions(db: &dyn Db, packages: &[Package]) -> Positions {
    let items = packages.iter().flat_map(|&package| hir::package_items(db, package));
    items.copied().zip(0..).collect()
}

/// The modules of `packages` that have a file to themselves.
pub(crate) fn file_modules(db: &dyn Db, packages: &[Package]) -> Vec<DefId> {
    packages.iter().flat_map(|&package| hir::file_modules(db, package)).copied().collect()
}

/// What is found out about one file's items, on any thread.
pub(crate) struct Survey {
    module: DefId,
    frame: u64,
    items: Vec<(DefId, [u64; 6], bool)>,
    dependencies: Vec<Dependency>,
}

/// The first step in recording [`Items`], which needs no [`Encoder`].
pub(crate) fn survey(db: &dyn Db, packages: &[Package], positions: &Positions) -> Vec<Survey> {
    let modules = file_modules(db, packages);
    par_map(db, &modules, |db, &module| Survey::of(db, packages, module, positions))
}

impl Items {
    pub fn record(
        db: &dyn Db,
        surveys: Vec<Survey>,
        positions: &Positions,
        encoder: &mut Encoder,
    ) -> Self {
        let mut items = Self::default();
        for survey in surveys {
            let module = survey.module;
            let (file, start) = (hir::file_source(db, module).file, items.all.len() as u32);
            items.all.extend(survey.items.into_iter().map(|(def, hashes, is_pervasive)| Item {
                def: encoder.def(def),
                hashes: hashes.map(Hash),
                is_pervasive,
            }));
            items.dependencies.extend(survey.dependencies);
            items.files.push(SourceFile {
                module: positions[&module],
                path: file.path(db).to_owned(),
                is_included: db.database().is_included(file),
                frame: survey.frame,
                items: start..items.all.len() as u32,
            });
        }
        items
    }
}

impl Survey {
    fn of(db: &dyn Db, packages: &[Package], module: DefId, positions: &Positions) -> Self {
        let file = hir::file_print(db, module);
        let mut survey =
            Self { module, frame: file.frame, items: Vec::new(), dependencies: Vec::new() };
        for (def, print) in file.items {
            survey.add(db, (def, print), reach::of(db, packages, def), positions);
        }
        survey.dependencies.sort_unstable();
        survey.dependencies.dedup();
        survey
    }

    fn add(
        &mut self,
        db: &dyn Db,
        (def, print): (DefId, Print),
        reach: Reach,
        positions: &Positions,
    ) {
        let item = positions[&def];
        let meaning = reach::dependencies(db, def, |other, part| {
            let on = other.map_or(Some(ANY_ITEM), |other| positions.get(&other).copied());
            let is_of_interface = part == ItemPart::Interface;
            self.dependencies.extend(on.map(|on| Dependency { on, item, is_of_interface }));
        });
        if let Reach::UsersOf(subject) = reach {
            let subject = positions[&subject];
            self.dependencies.push(Dependency { on: item, item: subject, is_of_interface: true });
        }
        let (Print { interface, text, place }, Meaning { sealed_body, mentions, .. }) =
            (print, meaning);
        let hashes = [interface, text, place, meaning.interface, sealed_body, mentions];
        self.items.push((def, hashes, reach == Reach::Everywhere));
    }
}
