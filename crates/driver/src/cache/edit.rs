//! Finds what has become of each item of a [`Base`].

use riddle_base::graph::Buckets;
use riddle_base::{Db, DefId, DefKind, Package, par_map};
use riddle_hir::{self as hir, Meaning, Print};
use rustc_hash::{FxHashMap, FxHashSet};

use super::base::Base;
use super::items::{self, ANY_ITEM, Item, Items, Positions, SourceFile};
use super::reach::{self, Reach};
use super::tables::Decoder;

/// How an edit bears on an item, or on a node made from it. Each state includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Intact,
    /// It means what it did, but its code holds other line numbers, or a copy of other code.
    StaleCode,
    /// It must be checked again, but is used as before.
    Edited,
    /// It is gone, or is something else under the same name. So all that used it is edited or void.
    Void,
}

/// How a program differs from that of a [`Base`].
pub(crate) struct Edit {
    /// For each of [`Items::all`].
    pub states: Vec<State>,
    /// The items to check, which are those that are new, edited or void, in source order.
    pub items: Vec<DefId>,
    pub changes_interfaces: bool,
    /// Whether the findings about whole packages may have changed.
    pub changes_mentions: bool,
}

/// An item of the present program.
#[derive(Clone, Copy)]
struct Current {
    def: DefId,
    /// Its position in the base, unless it is new.
    position: Option<u32>,
    /// `None` if its file is unchanged.
    print: Option<Print>,
}

/// The files that differ from those of a [`Base`].
pub(crate) struct Changes<'a> {
    base: &'a Base,
    decoder: &'a Decoder<'a>,
    files: Vec<EditedFile<'a>>,
}

struct EditedFile<'a> {
    module: DefId,
    stored: &'a SourceFile,
    /// As they are now.
    items: Vec<(DefId, Print)>,
}

impl<'a> Changes<'a> {
    /// `None` if something other than items has changed.
    pub fn since(
        db: &dyn Db,
        packages: &[Package],
        base: &'a Base,
        decoder: &'a Decoder<'a>,
    ) -> Option<Self> {
        let mut edited = Vec::new();
        for file in base.inputs.changed(db) {
            let before = edited.len();
            edited.extend(base.items.files.iter().filter(|known| known.path == file.path(db)));
            if edited.get(before)?.is_included || file.contents(db).is_err() {
                return None;
            }
        }
        hir::preload(db, &[packages, &[crate::std_package(db)]].concat());
        let modules: FxHashSet<DefId> = items::file_modules(db, packages).into_iter().collect();
        let mut changes = Self { base, decoder, files: Vec::new() };
        let edited: Vec<_> =
            edited.into_iter().map(|file| (changes.def(file.module), file)).collect();
        let files = par_map(db, &edited, |db, &(module, file)| {
            let print = modules.contains(&module).then(|| hir::file_print(db, module))?;
            (print.frame == file.frame).then_some(EditedFile {
                module,
                stored: file,
                items: print.items,
            })
        });
        changes.files = files.into_iter().collect::<Option<_>>()?;
        Some(changes)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    fn stored(&self, position: u32) -> &'a Item {
        &self.base.items.all[position as usize]
    }

    fn def(&self, position: u32) -> DefId {
        self.decoder.def(self.stored(position).def)
    }

    /// `None` unless all changes lie in sealed bodies, or between tokens. Then every name outside
    /// those bodies means what it did, so no other file is looked at.
    pub fn in_bodies(&self, db: &dyn Db) -> Option<Edit> {
        let mut current = Vec::new();
        for EditedFile { stored: file, items, .. } in &self.files {
            if items.len() != file.items.len() {
                return None;
            }
            for (position, &(def, print)) in file.items.clone().zip(items) {
                let before = self.stored(position).print();
                if def != self.def(position) || print.interface != before.interface {
                    return None;
                }
                current.push(Current { def, position: Some(position), print: Some(print) });
            }
        }
        let states = self.states_by_text(db, &current);
        let modules = self.files.iter().map(|file| Current {
            def: file.module,
            position: Some(file.stored.module),
            print: None,
        });
        current.extend(modules);
        current.sort_by_key(|item| item.position);
        current.dedup_by_key(|item| item.position);
        current.retain(|item| item.needs_check(&states));
        let meanings = meanings(db, &current);
        let changes_mentions = current.iter().zip(meanings).any(|(item, now)| {
            item.position.is_some_and(|at| self.stored(at).meaning().mentions != now.mentions)
        });
        let items = current.iter().map(|item| item.def).collect();
        Some(Edit { states, items, changes_interfaces: false, changes_mentions })
    }

    /// Resolves every name of the program again, and follows the changes to all that can see them.
    /// `None` if they may reach any code.
    pub fn anywhere(&self, db: &dyn Db, packages: &[Package]) -> Option<Edit> {
        let positions: Positions =
            (0..self.base.items.all.len() as u32).map(|at| (self.def(at), at)).collect();
        let current = self.current_items(db, packages, &positions)?;
        let defs: Vec<DefId> = current.iter().map(|item| item.def).collect();
        if riddle_types::check_nesting(db, &defs).is_some() {
            return None;
        }
        let mut states = self.states_by_text(db, &current);
        let mut is_unchanged = vec![false; states.len()];
        let mut subjects = Vec::new();
        for (item, now) in current.iter().zip(meanings(db, &current)) {
            match item.position.filter(|&at| item.has_interface_of(self.stored(at), now)) {
                Some(at) => {
                    is_unchanged[at as usize] = true;
                    if self.stored(at).meaning().sealed_body != now.sealed_body {
                        states[at as usize] = State::Edited;
                    }
                }
                // A module's attributes bear on all that is inside it.
                None if item.def.kind() == DefKind::Module && item.position.is_some() => {
                    return None;
                }
                None => match reach::of(db, packages, item.def) {
                    Reach::Nobody => {}
                    Reach::UsersOf(subject) => subjects.extend(positions.get(&subject)),
                    Reach::Everywhere => return None,
                },
            }
        }
        let changed = (0..).zip(is_unchanged).filter(|&(_, is_unchanged)| !is_unchanged);
        spread(&self.base.items, changed.map(|(at, _)| at).chain(subjects).collect(), &mut states)?;
        let items = current.iter().filter(|item| item.needs_check(&states));
        let items = items.map(|item| item.def).collect();
        Some(Edit { states, items, changes_interfaces: true, changes_mentions: true })
    }

    /// Every item of `packages`. `None` if a module has moved to another file.
    fn current_items(
        &self,
        db: &dyn Db,
        packages: &[Package],
        positions: &Positions,
    ) -> Option<Vec<Current>> {
        let paths: FxHashMap<DefId, _> =
            self.base.items.files.iter().map(|file| (self.def(file.module), &file.path)).collect();
        let has_moved = |module: &DefId| {
            let path = hir::file_source(db, *module).file.path(db);
            positions.contains_key(module) && paths.get(module).is_none_or(|&known| known != path)
        };
        if items::file_modules(db, packages).iter().any(has_moved) {
            return None;
        }
        let prints: FxHashMap<DefId, Print> =
            self.files.iter().flat_map(|file| &file.items).copied().collect();
        let defs = packages.iter().flat_map(|&package| hir::package_items(db, package));
        let current = |def: &DefId| Current {
            def: *def,
            position: positions.get(def).copied(),
            print: prints.get(def).copied(),
        };
        Some(defs.map(current).collect())
    }

    /// What the text of the edited files says of each stored item.
    fn states_by_text(&self, db: &dyn Db, current: &[Current]) -> Vec<State> {
        let mut states = vec![State::Intact; self.base.items.all.len()];
        for item in current {
            let (Some(position), Some(now)) = (item.position, item.print) else { continue };
            let before = self.stored(position).print();
            states[position as usize] = match (now.text == before.text, now.place == before.place) {
                (false, _) => State::Edited,
                (true, false) => State::StaleCode,
                (true, true) => State::Intact,
            };
        }
        for &EditedFile { module, stored: file, .. } in &self.files {
            // The lexer's errors, even those inside bodies, are found with the module.
            states[file.module as usize] = State::Edited;
            if !hir::file_source(db, module).syntax.errors.is_empty() {
                file.items.clone().for_each(|at| states[at as usize] = State::Edited);
            }
        }
        // A stored diagnostic may hold offsets into the file.
        let is_in_edited_file = |at: &u32| self.files.iter().any(|it| it.stored.items.contains(at));
        let blamed = self.base.item_findings.iter().map(|&(at, _)| at);
        blamed.filter(is_in_edited_file).for_each(|at| states[at as usize] = State::Edited);
        states
    }
}

impl Current {
    fn needs_check(&self, states: &[State]) -> bool {
        self.position.is_none_or(|at| states[at as usize] >= State::Edited)
    }

    fn has_interface_of(&self, stored: &Item, now: Meaning) -> bool {
        self.print.is_none_or(|print| print.interface == stored.print().interface)
            && now.interface == stored.meaning().interface
    }
}

fn meanings(db: &dyn Db, items: &[Current]) -> Vec<Meaning> {
    par_map(db, items, |db, item| hir::meaning(db, item.def, |_, _| {}))
}

/// Makes the items at `changed` void, with those whose interfaces depend on them, and the bodies that
/// depend on any of them edited. `None` if one of them is pervasive.
fn spread(items: &Items, mut changed: Vec<u32>, states: &mut [State]) -> Option<()> {
    let any = items.all.len();
    let key = |on: u32| if on == ANY_ITEM { any } else { on as usize };
    let dependents = Buckets::new(any + 1, items.dependencies.iter().map(|it| (key(it.on), it)));
    changed.push(ANY_ITEM);
    while let Some(next) = changed.pop() {
        if next != ANY_ITEM {
            if std::mem::replace(&mut states[next as usize], State::Void) == State::Void {
                continue;
            }
            (!items.all[next as usize].is_pervasive).then_some(())?;
        }
        for dependency in &dependents[key(next)] {
            let state = &mut states[dependency.item as usize];
            *state = State::Edited.max(*state);
            changed.extend(dependency.is_of_interface.then_some(dependency.item));
        }
    }
    Some(())
}
