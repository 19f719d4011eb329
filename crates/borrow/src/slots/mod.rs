//! Where a type can hold references.
//!
//! A type's slots are its own (one for a reference, two for a `dyn`), then those of each type that
//! it is made from, then for a struct or enum its hidden ones. Any total map from a part's slots to
//! the whole's is sound, as long as every access and the variance go through that same map.

mod template;
mod variance;

use riddle_base::{Db, PackageKind, query};
use riddle_mir::{Projection, ProjectionKind};
use riddle_types::{Fold, ParamEnv, Ty, TyKind, adt_def, field_types, normalize};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::summary::{Origin, Origins};
use template::{Piece, template};
pub use variance::{Shape, SlotSet};

/// The slots of a type from this one on are merged. It leaves room for a reference to, or an
/// iterator over, a few types that each have all the hidden slots that a type may have.
const LAST_SLOT: usize = 127;

/// The slot of a `dyn` for what the erased value held when it was erased.
pub const DYN_HELD: usize = 0;
/// The slot of a `dyn` for what its methods have stored since. Keeping the two apart means that a
/// value's own loans never flow back into it.
pub const DYN_STORED: usize = 1;

type SlotMap = SmallVec<[u8; 8]>;

/// A type inside another, and the outer type's slot for each of its own.
#[derive(Clone, Debug, PartialEq)]
struct Member {
    ty: Ty,
    slots: SlotMap,
}

impl Member {
    fn select<T: Copy>(&self, outer: &[T]) -> impl Iterator<Item = T> {
        self.slots.iter().filter_map(|&slot| outer.get(usize::from(slot)).copied())
    }
}

#[derive(Debug, Default, PartialEq)]
struct Anatomy {
    /// A pointer's target, the elements, the captures, or the type arguments.
    parts: Vec<Member>,
    /// The fields of each variant of a struct or enum.
    variants: Vec<Vec<Member>>,
}

/// Only types with parameters need the environment, so the others share one answer.
fn env_for(ty: Ty, env: ParamEnv) -> ParamEnv {
    if ty.has_params() { env } else { ParamEnv::CONCRETE }
}

/// The number of slots of a normalised type.
pub fn width(db: &dyn Db, env: ParamEnv, ty: Ty) -> usize {
    match ty.kind() {
        TyKind::Tuple([_, ..]) | TyKind::Adt(..) | TyKind::Closure(..) => {
            compound_width(db, env_for(ty, env), ty)
        }
        _ => count_slots(db, env, ty),
    }
}

#[query(copy, on_cycle = no_slots)]
fn compound_width(db: &dyn Db, env: ParamEnv, ty: Ty) -> usize {
    count_slots(db, env, ty)
}

/// Only a lambda that captures itself gets here, and that is an error already.
fn no_slots(_: &dyn Db, _: ParamEnv, _: Ty) -> usize {
    0
}

fn count_slots(db: &dyn Db, env: ParamEnv, ty: Ty) -> usize {
    let inner: usize = parts(db, env, ty).iter().map(|&part| part_width(db, env, part)).sum();
    let hidden = ty.as_adt().map_or(0, |(def, _)| template(db, def).depths.len());
    (own_slots(ty) + inner + hidden).min(LAST_SLOT + 1)
}

fn own_slots(ty: Ty) -> usize {
    match ty.kind() {
        TyKind::Ref(..) | TyKind::Param(_) | TyKind::Projection(..) | TyKind::Opaque(..) => 1,
        TyKind::Dyn(_) => 2,
        _ => 0,
    }
}

/// The types whose slots follow the type's own. Each projection in the fields of a struct or enum
/// counts as one more type argument; `None` is one that might lead back here, and gets one slot.
fn parts(db: &dyn Db, env: ParamEnv, ty: Ty) -> SmallVec<[Option<Ty>; 4]> {
    let direct = match ty.kind() {
        TyKind::Ref(..) | TyKind::Ptr(..) | TyKind::Slice(_) | TyKind::Tuple(_) => ty.children(),
        TyKind::Array(..) => &ty.children()[..1],
        TyKind::Adt(_, args) => args,
        TyKind::Closure(..) => field_types(db, env, ty, 0),
        _ => &[],
    };
    let mut parts: SmallVec<_> = direct.iter().copied().map(Some).collect();
    if let Some((def, args)) = ty.as_adt() {
        let mut may_recur = |inner: Ty| {
            inner.node_count() >= ty.node_count()
                && inner.as_adt().is_some_and(|(def, _)| !template(db, def).projections.is_empty())
        };
        for projection in &template(db, def).projections {
            let value = normalize(db, env, projection.subst(args));
            parts.push((!value.any(&mut may_recur)).then_some(value));
        }
    }
    parts
}

fn part_width(db: &dyn Db, env: ParamEnv, part: Option<Ty>) -> usize {
    part.map_or(1, |ty| width(db, env, ty))
}

fn slot_range(start: usize, len: usize) -> SlotMap {
    (start..start + len).map(|slot| slot.min(LAST_SLOT) as u8).collect()
}

#[query]
fn anatomy(db: &dyn Db, env: ParamEnv, ty: Ty) -> Anatomy {
    let mut next = own_slots(ty);
    let place_part = |part: Option<Ty>| {
        let slots = slot_range(next, part_width(db, env, part));
        next += slots.len();
        Member { ty: part.unwrap_or(Ty::unit()), slots }
    };
    let parts: Vec<Member> = parts(db, env, ty).into_iter().map(place_part).collect();
    let Some((def, args)) = ty.as_adt() else { return Anatomy { parts, variants: Vec::new() } };

    let template = template(db, def);
    let place_field = |(&field, pieces): (&Ty, &Vec<Piece>)| {
        let piece_slots = |piece: &Piece| match *piece {
            Piece::Hidden(index) => slot_range(next + index, 1),
            Piece::AllHidden => slot_range(next, template.depths.len()),
            Piece::Argument(index) => parts[index].slots.clone(),
            Piece::Projection(index) => parts[args.len() + index].slots.clone(),
        };
        let mut slots: SlotMap = pieces.iter().flat_map(piece_slots).collect();
        slots.resize(width(db, env, field), slots.last().copied().unwrap_or(0));
        Member { ty: field, slots }
    };
    let variants = (0..adt_def(db, def).variants.len()).map(|variant| {
        let fields = field_types(db, env, ty, variant);
        fields.iter().zip(&template.fields[variant]).map(place_field).collect()
    });
    Anatomy { variants: variants.collect(), parts }
}

/// A slot of a type parameter or of a projection, as the generic code names that type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Supply {
    pub generic: Ty,
    pub slot: usize,
}

/// Answers questions about the types of one instance, and remembers the answers.
pub struct Slots<'db> {
    pub db: &'db dyn Db,
    env: ParamEnv,
    shapes: FxHashMap<Ty, Shape>,
}

impl<'db> Slots<'db> {
    pub fn new(db: &'db dyn Db, env: ParamEnv) -> Self {
        Self { db, env, shapes: FxHashMap::default() }
    }

    pub fn shape(&mut self, ty: Ty) -> Shape {
        if ty.children().is_empty() && own_slots(ty) == 0 && ty.as_adt().is_none() {
            return Shape::default();
        }
        let (db, env) = (self.db, env_for(ty, self.env));
        *self.shapes.entry(ty).or_insert_with(|| variance::shape(db, env, ty))
    }

    /// The origins of the place that `step` reaches from one of type `ty` with `origins`.
    pub fn project(&mut self, ty: Ty, origins: &[Origin], step: Projection) -> Origins {
        let len = self.shape(step.ty).len();
        if len == 0 {
            return Origins::new();
        }
        let anatomy = || anatomy(self.db, env_for(ty, self.env), ty);
        let mut inner: Origins = match step.kind {
            ProjectionKind::Field(field) if ty.as_adt().is_none() => {
                anatomy().parts[field as usize].select(origins).collect()
            }
            ProjectionKind::Field(field) => {
                anatomy().variants[0][field as usize].select(origins).collect()
            }
            ProjectionKind::VariantField { variant, field } => {
                anatomy().variants[variant as usize][field as usize].select(origins).collect()
            }
            _ => origins.iter().skip(own_slots(ty)).copied().collect(),
        };
        inner.resize(len, inner.last().copied().unwrap_or(Origin::NOWHERE));
        inner
    }

    /// For an unsizing cast, how many slots of `ty` come before those of its tail.
    pub fn slots_before(&mut self, ty: Ty, other: Ty) -> usize {
        let pairs = ty.children().iter().zip(other.children());
        let differing = pairs.enumerate().find(|(_, (mine, theirs))| mine != theirs);
        match differing {
            Some((index, (&mine, &theirs))) if !matches!(other.kind(), TyKind::Dyn(_)) => {
                let earlier = ty.children()[..index].iter().map(|&part| self.shape(part).len());
                own_slots(ty) + earlier.sum::<usize>() + self.slots_before(mine, theirs)
            }
            _ => 0,
        }
    }

    /// The fields of a struct or tuple that lead to `slot`, through references too, as `.a.b`.
    pub fn path_to(&mut self, ty: Ty, slot: usize) -> String {
        let anatomy = anatomy(self.db, env_for(ty, self.env), ty);
        let find = |members: &[Member]| {
            members.iter().enumerate().find_map(|(index, member)| {
                let inner = member.slots.iter().position(|&it| usize::from(it) == slot)?;
                Some((index, member.ty, inner))
            })
        };
        match ty.kind() {
            TyKind::Ref(target, _) if slot > 0 => self.path_to(target, slot - 1),
            TyKind::Tuple(_) => find(&anatomy.parts).map_or(String::new(), |(index, ty, inner)| {
                format!(".{index}{}", self.path_to(ty, inner))
            }),
            TyKind::Adt(def, _) if self.db.package_of(def).kind(self.db) != PackageKind::Std => {
                let adt = adt_def(self.db, def);
                let field = (!adt.is_enum).then(|| find(&anatomy.variants[0])).flatten();
                field.map_or(String::new(), |(index, ..)| {
                    format!(".{}", adt.variants[0].fields[index].name)
                })
            }
            _ => String::new(),
        }
    }

    /// The slots of `generic`, once `args` are put in, that some type parameter supplies.
    pub fn supplied(&mut self, generic: Ty, args: &[Ty]) -> SmallVec<[(usize, Supply); 4]> {
        let mut found = SmallVec::new();
        self.find_supplied(generic, args, 0, &mut found);
        found
    }

    /// Whether `generic`, once `args` are put in, has a slot that no type parameter supplies.
    pub fn has_unsupplied(&mut self, generic: Ty, args: &[Ty]) -> bool {
        let mut found = SmallVec::new();
        self.find_supplied(generic, args, 0, &mut found) > found.len()
    }

    fn find_supplied(
        &mut self,
        generic: Ty,
        args: &[Ty],
        start: usize,
        found: &mut SmallVec<[(usize, Supply); 4]>,
    ) -> usize {
        let len = self.shape(normalize(self.db, self.env, generic.subst(args))).len();
        match generic.kind() {
            _ if len == 0 || !generic.has_params() => {}
            TyKind::Param(_) | TyKind::Projection(..) => {
                let slots = (0..len).map(|slot| (start + slot).min(LAST_SLOT));
                found.extend(slots.zip((0..len).map(|slot| Supply { generic, slot })));
            }
            TyKind::Dyn(_) | TyKind::Closure(..) | TyKind::Opaque(..) => {}
            kind => {
                let projections = match kind {
                    TyKind::Adt(def, _) => &template(self.db, def).projections[..],
                    _ => &[],
                };
                let projections = projections.iter().map(|inner| inner.subst(generic.children()));
                let mut next = start + own_slots(generic);
                for part in generic.children().iter().copied().chain(projections) {
                    next += self.find_supplied(part, args, next, found);
                }
            }
        }
        len
    }
}
