//! What the program turns into each `dyn` type and each function pointer type.

use indexmap::IndexMap;
use riddle_base::{Db, Site, Span, par_map};
use riddle_hir::{LangItem, lang_item};
use riddle_mono::{Instance, Vtable};
use riddle_types::{Args, Ty};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Coercion;
use crate::body::reified;

/// Each source, with the first place that coerces it.
type Sources<T> = IndexMap<T, Site, FxBuildHasher>;

#[derive(Default)]
pub struct Coercions {
    objects: FxHashMap<Ty, Sources<Ty>>,
    pointers: FxHashMap<Args, Sources<Instance>>,
}

impl Coercions {
    /// Those of `instances`, and `settled`, whose places are not known.
    pub fn gather(db: &dyn Db, instances: &[Instance], settled: &[Coercion]) -> Self {
        let coerces = par_map(db, instances, |db, &instance| {
            let links = riddle_mono::body(db, instance).map(|body| body.links);
            let erases = links.is_some_and(|it| !it.vtables.is_empty() || !it.upcasts.is_empty());
            instance.is_concrete() && (erases || !reified(db, instance).is_empty())
        });
        let (mut found, mut upcasts) = (Self::default(), Vec::new());
        for (&instance, _) in instances.iter().zip(coerces).filter(|&(_, coerces)| coerces) {
            let Some(body) = riddle_mono::body(db, instance) else { continue };
            for &(vtable, span) in &body.links.vtables {
                let sources = found.objects.entry(vtable.object).or_default();
                sources.entry(vtable.concrete).or_insert(body.mir.site(span));
            }
            for (sig, function, span) in reified(db, instance) {
                found
                    .pointers
                    .entry(sig)
                    .or_default()
                    .entry(function)
                    .or_insert(body.mir.site(span));
            }
            upcasts.extend_from_slice(&body.links.upcasts);
        }
        let nowhere = Span::default().within(lang_item(db, LangItem::Sized));
        for &coercion in settled {
            match coercion {
                Coercion::Erase(Vtable { concrete, object }) => {
                    found.objects.entry(object).or_default().entry(concrete).or_insert(nowhere);
                }
                Coercion::Upcast(from, to) => upcasts.push((from, to)),
                Coercion::Reify(sig, function) => {
                    found.pointers.entry(sig).or_default().entry(function).or_insert(nowhere);
                }
            }
        }
        while upcasts.iter().filter(|&&(from, to)| found.upcast(from, to)).count() > 0 {}
        found
    }

    /// Returns whether `to` gained a source.
    fn upcast(&mut self, from: Ty, to: Ty) -> bool {
        let inherited: Vec<_> = self.erased_as(from).collect();
        let sources = self.objects.entry(to).or_default();
        let before = sources.len();
        for (concrete, site) in inherited {
            sources.entry(concrete).or_insert(site);
        }
        sources.len() > before
    }

    pub fn erased_as(&self, object: Ty) -> impl Iterator<Item = (Ty, Site)> {
        self.objects.get(&object).into_iter().flatten().map(|(&ty, &site)| (ty, site))
    }

    pub fn pointed_to(&self, sig: Args) -> impl Iterator<Item = (Instance, Site)> {
        self.pointers.get(sig).into_iter().flatten().map(|(&function, &site)| (function, site))
    }
}
