//! Inference variables and unification, with an undo log.

use std::cell::RefCell;

use crate::{Fold, InferTy, Ty, TyFlags, TyKind, VarKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Different,
    /// A variable would have to contain itself.
    Cyclic,
}

#[derive(Clone, Copy)]
struct Var {
    ty: Ty,
    /// A type, or another variable of the same class.
    value: Option<Ty>,
    /// Bounds the longest chain of variables that ends here.
    rank: u8,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    vars: usize,
    pub trail: usize,
}

#[derive(Default)]
pub(crate) struct Vars {
    vars: Vec<Var>,
    /// The variables that have been bound, in order.
    pub trail: Vec<u32>,
    /// The parameters that a number variable of this kind may become.
    pub numeric_params: &'static [(Ty, VarKind)],
}

/// The variable with this index and kind, without going to the shared interner each time.
pub(crate) fn var_ty(index: usize, kind: VarKind) -> Ty {
    thread_local! {
        static KNOWN: RefCell<Vec<[Option<Ty>; 3]>> = const { RefCell::new(Vec::new()) };
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() <= index {
            known.resize(index + 1, [None; 3]);
        }
        let create = || Ty::new(TyKind::Infer(InferTy { index: index as u32, kind }));
        *known[index][kind as usize].get_or_insert_with(create)
    })
}

impl Vars {
    pub fn fresh(&mut self, kind: VarKind) -> Ty {
        let ty = var_ty(self.vars.len(), kind);
        self.vars.push(Var { ty, value: None, rank: 0 });
        ty
    }

    pub fn unbound(&self) -> impl Iterator<Item = Ty> {
        self.vars.iter().filter(|var| var.value.is_none()).map(|var| var.ty)
    }

    pub fn mark(&self) -> Mark {
        Mark { vars: self.vars.len(), trail: self.trail.len() }
    }

    pub fn rollback(&mut self, mark: Mark) {
        for index in self.trail.drain(mark.trail..) {
            self.vars[index as usize].value = None;
        }
        self.vars.truncate(mark.vars);
    }

    /// Whether a variable that is older than `mark` has been bound since.
    pub fn changed_since(&self, mark: Mark) -> bool {
        self.trail[mark.trail..].iter().any(|&index| (index as usize) < mark.vars)
    }

    #[inline]
    pub fn shallow(&self, mut ty: Ty) -> Ty {
        while let TyKind::Infer(var) = ty.kind()
            && let Some(value) = self.vars.get(var.index as usize).and_then(|var| var.value)
        {
            ty = value;
        }
        ty
    }

    #[inline]
    pub fn resolve<T: Fold>(&self, value: T) -> T {
        if value.has_vars() { value.map_types(&mut |ty| self.resolve_ty(ty)) } else { value }
    }

    fn resolve_ty(&self, ty: Ty) -> Ty {
        let ty = self.shallow(ty);
        if ty.has_vars() { ty.map_children(|child| self.resolve_ty(child)) } else { ty }
    }

    /// Calls `visit` for each unbound variable in `ty`, as often as it occurs.
    pub fn visit_unbound(&self, ty: Ty, visit: &mut impl FnMut(InferTy)) {
        let ty = self.shallow(ty);
        if let TyKind::Infer(var) = ty.kind() {
            visit(var);
        } else if ty.has_vars() {
            ty.children().iter().for_each(|&child| self.visit_unbound(child, visit));
        }
    }

    /// Makes the types equal, or changes nothing.
    pub fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> {
        let mark = self.mark();
        self.relate(a, b).inspect_err(|_| self.rollback(mark))
    }

    /// Makes the lists equal, or changes nothing.
    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> Result<(), Mismatch> {
        let mark = self.mark();
        self.relate_all(a, b).inspect_err(|_| self.rollback(mark))
    }

    fn relate_all(&mut self, a: &[Ty], b: &[Ty]) -> Result<(), Mismatch> {
        a.iter().zip(b).try_for_each(|(&a, &b)| self.relate(a, b))
    }

    fn relate(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> {
        let (a, b) = (self.shallow(a), self.shallow(b));
        if a == b {
            return Ok(());
        }
        match (a.kind(), b.kind()) {
            (TyKind::Infer(x), TyKind::Infer(y)) => self.join(x, y),
            (TyKind::Infer(var), _) => self.instantiate(var, b),
            (_, TyKind::Infer(var)) => self.instantiate(var, a),
            (TyKind::Error, _) => self.poison(b),
            (_, TyKind::Error) => self.poison(a),
            _ if (a.flags() | b.flags()).intersects(TyFlags::INFER | TyFlags::ERROR)
                && a.same_constructor(b) =>
            {
                self.relate_all(a.children(), b.children())
            }
            _ => Err(Mismatch::Different),
        }
    }

    /// What meets the error type is unknowable too, and must not be reported as such.
    fn poison(&mut self, ty: Ty) -> Result<(), Mismatch> {
        let mut unknown = Vec::new();
        self.visit_unbound(ty, &mut |var| unknown.push(var));
        unknown.into_iter().for_each(|var| self.bind(var, Ty::error()));
        Ok(())
    }

    fn join(&mut self, x: InferTy, y: InferTy) -> Result<(), Mismatch> {
        let rank = |var: InferTy| (self.vars[var.index as usize].rank, !var.index);
        let (child, root) = match (x.kind, y.kind) {
            _ if x.kind == y.kind && rank(x) < rank(y) => (x, y),
            _ if x.kind == y.kind => (y, x),
            (VarKind::General, _) => (x, y),
            (_, VarKind::General) => (y, x),
            _ => return Err(Mismatch::Different),
        };
        let below = self.vars[child.index as usize].rank.saturating_add(1);
        let root = &mut self.vars[root.index as usize];
        root.rank = root.rank.max(below);
        let root = root.ty;
        self.bind(child, root);
        Ok(())
    }

    fn instantiate(&mut self, var: InferTy, ty: Ty) -> Result<(), Mismatch> {
        match (var.kind, ty.kind()) {
            (VarKind::General, _) => {
                let mut occurs = false;
                self.visit_unbound(ty, &mut |inner| occurs |= inner == var);
                if occurs {
                    return Err(Mismatch::Cyclic);
                }
            }
            (VarKind::Int, TyKind::Int(_)) | (VarKind::Float, TyKind::Float(_)) => {}
            (_, TyKind::Error) => {}
            _ if self.numeric_params.contains(&(ty, var.kind)) => {}
            _ => return Err(Mismatch::Different),
        }
        self.bind(var, ty);
        Ok(())
    }

    fn bind(&mut self, var: InferTy, value: Ty) {
        self.vars[var.index as usize].value = Some(value);
        self.trail.push(var.index);
    }
}
