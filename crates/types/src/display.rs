//! Types and predicates as a user would write them.

use std::fmt::{self, Debug, Display, Formatter};

use riddle_base::{DefId, DefKind};
use riddle_hir::Mutability;

use crate::{DynTy, FnSig, Predicate, TraitRef, Ty, TyKind, VarKind};

/// Parts of a type that nest deeper than this print as `..`.
const MAX_DEPTH: u32 = 12;
/// A type with more constructors than this prints only its outer levels.
const MAX_NODES: u32 = 200;

/// Prints with `{}` as a user would write it, and with `{:#}` in full, with module paths.
impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer::new(f, self.node_count()).ty(*self)
    }
}

/// Prints the trait alone: `Add<i32>`, or `Fn(i32)`.
impl Display for TraitRef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let nodes = self.args.iter().map(|arg| arg.node_count()).max().unwrap_or(0);
        Printer::new(f, nodes).bound(self.def, &self.args[1..], &[])
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Predicate::Trait(trait_ref) => write!(f, "{}: {trait_ref}", trait_ref.self_ty()),
            Predicate::Projection { assoc, args, value } if assoc.kind() == DefKind::TypeAlias => {
                write!(f, "{} == {value}", Ty::projection(assoc, args))
            }
            Predicate::Projection { assoc, args, value } => {
                write!(f, "{} == {value}", Ty::new(TyKind::Unevaluated(assoc, args)))
            }
        }
    }
}

impl Debug for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl Debug for TraitRef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Predicate::Trait(*self))
    }
}

impl Debug for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

struct Printer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    levels_left: u32,
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(out: &'a mut Formatter<'f>, nodes: u32) -> Self {
        let levels_left = match nodes {
            0..=MAX_NODES if out.alternate() => MAX_NODES,
            0..=MAX_NODES => MAX_DEPTH,
            _ => 4,
        };
        Self { out, levels_left }
    }

    fn text(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }

    fn ty(&mut self, ty: Ty) -> fmt::Result {
        if self.levels_left == 0 {
            return self.text("..");
        }
        self.levels_left -= 1;
        let result = self.constructor(ty);
        self.levels_left += 1;
        result
    }

    fn constructor(&mut self, ty: Ty) -> fmt::Result {
        match ty.kind() {
            TyKind::Bool => self.text("bool"),
            TyKind::Char => self.text("char"),
            TyKind::Str => self.text("str"),
            TyKind::Never => self.text("!"),
            TyKind::Int(int) => self.text(int.name()),
            TyKind::Float(float) => self.text(float.name()),
            TyKind::Tuple(only @ [_]) => self.list("(", only, ", ", ",)"),
            TyKind::Tuple(elements) => self.list("(", elements, ", ", ")"),
            TyKind::Array(..) | TyKind::Slice(_) => self.list("[", ty.children(), "; ", "]"),
            TyKind::Ref(target, Mutability::Not) => self.list("&", &[target], "", ""),
            TyKind::Ref(target, Mutability::Mut) => self.list("&mut ", &[target], "", ""),
            TyKind::Ptr(target, Mutability::Not) => self.list("*const ", &[target], "", ""),
            TyKind::Ptr(target, Mutability::Mut) => self.list("*mut ", &[target], "", ""),
            TyKind::Adt(def, args) => self.adt(def, args),
            TyKind::FnDef(def, _) => write!(self.out, "fun {}", def.name()),
            TyKind::FnPtr(sig) => self.fn_ptr(sig),
            TyKind::Closure(..) => self.closure(ty),
            TyKind::Dyn(object) => self.object(object),
            TyKind::Param(param) => self.text(param.name.as_str()),
            TyKind::Projection(assoc, args) => self.projection(assoc, args),
            TyKind::Opaque(def, _) => self.text(def.name().as_str()),
            TyKind::Const(bits) => write!(self.out, "{}", bits as i128),
            TyKind::Unevaluated(def, _) if def.kind() == DefKind::Const => self.name(def),
            TyKind::Unevaluated(..) => self.text("{constant}"),
            TyKind::Infer(var) => self.text(match var.kind {
                VarKind::General => "_",
                VarKind::Int => "{integer}",
                VarKind::Float => "{float}",
            }),
            TyKind::Error => self.text("{unknown}"),
        }
    }

    fn list(&mut self, open: &str, types: &[Ty], separator: &str, close: &str) -> fmt::Result {
        self.text(open)?;
        for (index, &ty) in types.iter().enumerate() {
            if index > 0 {
                self.text(separator)?;
            }
            self.ty(ty)?;
        }
        self.text(close)
    }

    fn name(&mut self, def: DefId) -> fmt::Result {
        if let Some(parent) = def.parent().filter(|_| self.out.alternate()) {
            let named = parent.ancestors().find(|outer| !outer.name().as_str().is_empty());
            named.map_or(Ok(()), |outer| self.name(outer))?;
            self.text("::")?;
        }
        self.text(def.name().as_str())
    }

    /// Leaves out the last arguments of `std`'s types where users do.
    fn adt(&mut self, def: DefId, args: &[Ty]) -> fmt::Result {
        let name_in_std = |def: DefId| {
            (def.package_root() == riddle_hir::std_root()).then(|| def.name().as_str())
        };
        let Some((last, written)) = args.split_last() else { return self.name(def) };
        match (name_in_std(def), last.as_adt().and_then(|(def, _)| name_in_std(def))) {
            (Some("Rc"), Some("Atomic")) => self.list("Arc<", written, ", ", ">"),
            (Some("Weak"), Some("Atomic")) => self.list("sync::Weak<", written, ", ", ">"),
            (Some("Rc" | "Weak" | "Flatten"), _)
            | (Some("HashMap" | "HashSet"), Some("RandomState"))
            | (Some("Entry"), Some("Table"))
                if !written.is_empty() =>
            {
                self.bound(def, written, &[])
            }
            _ => self.bound(def, args, &[]),
        }
    }

    /// `Name<args, Assoc = value>`, or `Fn(params) -> Result`.
    fn bound(&mut self, def: DefId, args: &[Ty], bindings: &[(DefId, Ty)]) -> fmt::Result {
        self.name(def)?;
        let is_callable = matches!(def.name().as_str(), "Fn" | "FnMut" | "FnOnce");
        if let ([params], true) = (args, is_callable && def.kind() == DefKind::Trait)
            && let TyKind::Tuple(params) = params.kind()
        {
            return self.signature(params, bindings.first().map_or(Ty::unit(), |&(_, ty)| ty));
        }
        if args.is_empty() && bindings.is_empty() {
            return Ok(());
        }
        self.list("<", args, ", ", "")?;
        for (index, &(assoc, value)) in bindings.iter().enumerate() {
            let comma = if index > 0 || !args.is_empty() { ", " } else { "" };
            write!(self.out, "{comma}{} = ", assoc.name())?;
            self.ty(value)?;
        }
        self.text(">")
    }

    fn signature(&mut self, params: &[Ty], result: Ty) -> fmt::Result {
        self.list("(", params, ", ", ")")?;
        if result.is_unit() { Ok(()) } else { self.list(" -> ", &[result], "", "") }
    }

    fn fn_ptr(&mut self, sig: FnSig) -> fmt::Result {
        self.text(if sig.header.is_unsafe { "unsafe " } else { "" })?;
        self.text(if sig.header.is_extern_c { "extern \"C\" fun" } else { "fun" })?;
        self.signature(sig.params(), sig.result())
    }

    fn closure(&mut self, ty: Ty) -> fmt::Result {
        self.text("lambda")?;
        ty.as_closure().map_or(Ok(()), |(_, _, sig)| self.signature(sig.params(), sig.result()))
    }

    fn object(&mut self, object: DynTy) -> fmt::Result {
        self.text("dyn ")?;
        if let Some(principal) = object.principal {
            self.bound(principal, object.args(), &object.bindings().collect::<Vec<_>>())?;
        }
        for (index, &auto) in object.auto_traits.iter().enumerate() {
            self.text(if index > 0 || object.principal.is_some() { " + " } else { "" })?;
            self.name(auto)?;
        }
        Ok(())
    }

    fn projection(&mut self, assoc: DefId, args: &[Ty]) -> fmt::Result {
        match (args[0].kind(), assoc.parent()) {
            (TyKind::Param(_) | TyKind::Projection(..), _) | (_, None) => self.ty(args[0])?,
            (_, Some(trait_)) => {
                self.list("<", &args[..1], "", " as ")?;
                self.bound(trait_, &args[1..], &[])?;
                self.text(">")?;
            }
        }
        write!(self.out, "::{}", assoc.name())
    }
}
