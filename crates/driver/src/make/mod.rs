//! Checks and builds, doing as little as the cache allows. In order of preference:
//!
//! 1. No input has changed since the last build: its warnings and its objects are used again.
//! 2. The items that can see what has changed since the last whole build are checked against the
//!    stored summaries, and compiled to a *patch*: objects that are linked in front of the stored
//!    ones, and so replace their functions.
//! 3. A whole build. A debug one is itself a patch, on the precompiled part of `std`. Objects whose
//!    LIR is unchanged come from the cache.
//!
//! Invariant: diagnostics, and what the program does, never depend on the cache.

mod latest;
mod patch;
mod precompiled;

use std::path::Path;

use riddle_base::{Db, Package, PackageKind, par_map};
use riddle_borrow::Analysis;
use riddle_diagnostics::Diagnostic;

use self::latest::Stamp;
use crate::build::{self, Object, Outside};
use crate::cache::base::Base;
use crate::cache::earlier::Earlier;
use crate::cache::inputs::Inputs;
use crate::cache::record::{Code, Work};
use crate::cache::{COMPILER, Key};
use crate::timing::pass;
use crate::{Artifact, Backend, BuildError, BuildOptions, Cache, CheckOptions, check, output};

pub struct Request<'a> {
    /// With their dependencies, but without `std`.
    pub packages: &'a [Package],
    pub check: &'a CheckOptions,
    /// `None` only checks.
    pub product: Option<Product<'a>>,
    pub cache: &'a Cache,
}

#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub artifact: &'a Artifact,
    pub options: &'a BuildOptions,
    pub path: &'a Path,
}

pub struct Made {
    /// In source order. Without an error among them, the product is in place.
    pub diagnostics: Vec<Diagnostic>,
    pub effort: Effort,
}

/// How much had to be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Nothing was compiled, though the product may have been linked again.
    Fresh,
    Patch,
    Whole,
}

/// A program that has been checked and, if it is to be built, compiled.
struct Compiled {
    diagnostics: Vec<Diagnostic>,
    objects: Vec<Object>,
    libraries: Vec<String>,
}

struct Maker<'a> {
    db: &'a dyn Db,
    request: &'a Request<'a>,
    /// Of all that the outcome depends on, besides the contents of files.
    key: Key,
}

/// Checks the packages and, unless they have errors, builds the product.
pub fn make(db: &dyn Db, request: &Request<'_>) -> Made {
    make_announcing(db, request, || ())
}

/// As [`make`], and calls `announce` first if anything has to be compiled.
pub fn make_announcing(db: &dyn Db, request: &Request<'_>, announce: impl FnOnce()) -> Made {
    let maker = Maker { db, request, key: request_key(db, request) };
    if let Some(made) = pass("look for changes", || maker.reuse_latest()) {
        return made;
    }
    announce();
    // The code that a patch replaces is still linked, and may name something that is gone.
    let patched = maker.patch().and_then(|compiled| maker.finish(compiled, Effort::Patch).ok());
    patched.unwrap_or_else(|| {
        maker.finish(maker.whole(), Effort::Whole).unwrap_or_else(|unlinked| unlinked)
    })
}

fn request_key(db: &dyn Db, request: &Request<'_>) -> Key {
    let roots =
        |packages: &[Package]| packages.iter().map(|package| package.root(db)).collect::<Vec<_>>();
    let describe = |package: &Package| {
        let dependencies: Vec<_> =
            package.dependencies(db).iter().map(|it| (it.name, it.package.root(db))).collect();
        let is_program = package.kind(db) == PackageKind::Program;
        (
            package.root(db),
            package.root_file(db).path(db),
            is_program,
            dependencies,
            package.cfg(db),
        )
    };
    let packages: Vec<_> = request.packages.iter().map(describe).collect();
    let CheckOptions { no_collector, explain_escapes, programs, quiet } = request.check;
    let check = (no_collector, explain_escapes, roots(programs), roots(quiet));
    let product = request.product.map(|product| {
        (product.artifact, product.options, build::tool_identity(product.options.backend))
    });
    Key::of(&(
        COMPILER,
        crate::sources::std_directory(),
        std::env::current_dir().ok(),
        packages,
        check,
        product,
    ))
}

impl Product<'_> {
    /// Whether its functions can be replaced when it is linked. A C compiler inlines as it pleases,
    /// and other people's objects may rely on a symbol being defined only once.
    fn is_patchable(&self) -> bool {
        let options = self.options;
        let is_plain_debug = options.backend == Backend::Cranelift && !options.optimize;
        is_plain_debug && options.c_files().next().is_none() && self.artifact.is_program()
    }
}

impl Maker<'_> {
    fn key(&self, record: &str) -> Key {
        Key::of(&(self.key, record))
    }

    fn load_objects(&self, keys: &[Key]) -> Option<Vec<Object>> {
        let cache = self.request.cache;
        par_map(self.db, keys, |_, &key| Some(Object { key, bytes: cache.read(key)? }))
            .into_iter()
            .collect()
    }

    fn whole(&self) -> Compiled {
        let (db, request) = (self.db, self.request);
        let patchable = request.product.filter(Product::is_patchable);
        let std = patchable.and_then(|product| self.precompiled(product.options));
        let mut earlier = Earlier::default();
        std.iter().for_each(|(base, _)| earlier.add(base, None));
        let checked = check::check_against(db, request.packages, request.check, &mut earlier);
        let mut compiled = Compiled::checked(checked.diagnostics.clone());
        let Some(analysis) = checked.analysis.as_ref().filter(|_| !checked.has_errors()) else {
            return compiled;
        };

        let (mut outside, mut code) = (Outside::default(), Code::default());
        if let Some(product) = request.product {
            outside = Outside::of(db, request.packages);
            match self.compile(product, &outside, analysis, &earlier) {
                Ok(made) => (compiled.objects, code) = made,
                Err(error) => return compiled.failed(error),
            }
        }
        compiled.libraries.clone_from(&outside.libraries);
        let can_patch = (request.product.is_none() || std.is_some()) && request.cache.is_on();
        if can_patch && checked.findings.in_borrows.is_empty() {
            pass("record the build", || {
                let (inputs, objects) = (Inputs::read_by(db, |_| true), keys(&compiled.objects));
                let (packages, findings) = (request.packages, &checked.findings);
                let work = Work { packages, inputs, findings, code, objects, outside };
                request.cache.save(self.key("base"), &Base::record(db, analysis, work));
            });
        }
        drop(earlier);
        compiled.objects.extend(std.into_iter().flat_map(|(_, objects)| objects));
        compiled
    }

    /// Compiles what the product needs and `earlier` lacks.
    fn compile(
        &self,
        product: Product<'_>,
        outside: &Outside,
        analysis: &Analysis<'_>,
        earlier: &Earlier<'_>,
    ) -> Result<(Vec<Object>, Code), BuildError> {
        let options = &product.options.for_artifact(product.artifact);
        let roots = product.artifact.roots(self.db, outside);
        let mut lowered = build::lower(self.db, &roots, analysis, options, earlier)?;
        let mut code = Code::default();
        if product.is_patchable() {
            lowered.make_replaceable();
            code = Code::of(&lowered);
        }
        Ok((build::compile(self.db, lowered.program, options, self.request.cache)?, code))
    }

    /// Links, and remembers the outcome. The error is that of a link that failed.
    fn finish(&self, compiled: Compiled, effort: Effort) -> Result<Made, Made> {
        if compiled.diagnostics.iter().any(Diagnostic::is_error) || crate::process::has_panicked() {
            return Ok(Made { diagnostics: compiled.diagnostics, effort });
        }
        let output = match self.request.product.map(|product| self.link(product, &compiled)) {
            None => None,
            Some(Ok(stamp)) => stamp,
            Some(Err(error)) => {
                return Err(Made { diagnostics: compiled.failed(error).diagnostics, effort });
            }
        };
        self.save_latest(&compiled, output);
        Ok(Made { diagnostics: compiled.diagnostics, effort })
    }

    fn link(&self, product: Product<'_>, compiled: &Compiled) -> Result<Option<Stamp>, BuildError> {
        let mut options = product.options.for_artifact(product.artifact);
        options.libraries.extend_from_slice(&compiled.libraries);
        output::refuse_source(self.db, &options, product.path)?;
        let product = Product { options: &options, ..product };
        pass("link", || build::link(product, &compiled.objects, product.is_patchable()))?;
        Ok(options.is_self_contained().then(|| Stamp::of(product.path)).flatten())
    }
}

impl Compiled {
    fn checked(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, objects: Vec::new(), libraries: Vec::new() }
    }

    fn failed(mut self, error: BuildError) -> Self {
        self.diagnostics.extend(error.into_diagnostics());
        self
    }
}

fn keys(objects: &[Object]) -> Vec<Key> {
    objects.iter().map(|object| object.key).collect()
}
