//! The part of `std` that nearly every program needs, compiled once for all debug builds.
//!
//! It is whatever `std::precompiled::common` reaches. If the cache lacks it, it is made on the spot,
//! so a program's bytes do not depend on what was built before.

use riddle_base::{DefKind, sym};
use riddle_hir::LangItem;
use riddle_lower::{Entry, Origin, Roots};
use riddle_mono::Instance;
use riddle_types::Ty;

use super::{Maker, keys};
use crate::build::{self, Object};
use crate::cache::base::Base;
use crate::cache::earlier::Earlier;
use crate::cache::inputs::Inputs;
use crate::cache::record::{Code, Work};
use crate::cache::{COMPILER, Key};
use crate::check::Findings;
use crate::timing::pass;
use crate::{BuildOptions, Memory, STD_ROOT};

impl Maker<'_> {
    /// `None` if `std` itself has errors, which only one named by `RIDDLE_STD` can.
    pub(super) fn precompiled(&self, options: &BuildOptions) -> Option<(Base, Vec<Object>)> {
        let options = BuildOptions {
            libraries: Vec::new(),
            library_directories: Vec::new(),
            ..options.clone()
        };
        let key = Key::of(&(COMPILER, crate::sources::std_directory(), &options));
        let load = || {
            let base = self
                .request
                .cache
                .load(key)
                .filter(|base: &Base| base.inputs.changed(self.db).is_empty())?;
            self.load_objects(&base.objects).map(|objects| (base, objects))
        };
        pass("load precompiled std", load).or_else(|| {
            let (base, objects) = self.precompile(&options)?;
            self.request.cache.save(key, &base);
            Some((base, objects))
        })
    }

    fn precompile(&self, options: &BuildOptions) -> Option<(Base, Vec<Object>)> {
        let (db, std) = (self.db, crate::std_package(self.db));
        riddle_hir::preload(db, &[std]);
        let module = std.root(db).child(DefKind::Module, sym!("precompiled"), 0);
        let common = module.child(DefKind::Function, sym!("common"), 0);
        if !riddle_hir::file_modules(db, std).contains(&module) {
            return None;
        }
        let start = Instance::item(riddle_hir::lang_item(db, LangItem::Start), &[Ty::unit()]);
        let instances = [Instance::item(common, &[]), start];
        let part = riddle_borrow::Part { instances: &instances, ..riddle_borrow::Part::whole(&[]) };
        let borrow_options = riddle_borrow::Options { gc: options.memory != Memory::NoCollector };
        let analysis =
            pass("borrows in std", || riddle_borrow::analyze_part(db, &part, borrow_options))?;

        let wanted =
            Earlier::lacking(instances.map(|instance| Origin { instance, is_callback: false }));
        let roots = Roots { entry: Entry::None, exports: Vec::new() };
        let mut lowered = build::lower(db, &roots, &analysis, options, &wanted).ok()?;
        lowered.make_replaceable();
        let code = Code::of(&lowered);
        let objects = build::compile(db, lowered.program, options, self.request.cache).ok()?;
        let inputs = Inputs::read_by(db, |path| path.starts_with(STD_ROOT));
        let findings = Findings::default();
        let work = Work { code, objects: keys(&objects), ..Work::checked(&[], inputs, &findings) };
        Some((Base::record(db, &analysis, work), objects))
    }
}
