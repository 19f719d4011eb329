//! Paths in expressions and patterns, which resolve to an item and its generic arguments.

use riddle_base::{DefId, DefKind, Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, ExprId, GenericArgs, LangItem, Path, PathKind, Res, Shape, TypeRef};
use riddle_types::{self as types, Args, Fold, Ty, TyKind};

use super::Checker;
use super::report::Reason;
use crate::result::ItemRef;

/// The code for a wrong number of type arguments on a function, and on a type.
pub(super) const CALL_ARGUMENTS: u16 = 5;
const TYPE_ARGUMENTS: u16 = 32;

impl Checker<'_> {
    pub(super) fn check_path(&mut self, expr: ExprId, path: &Path) -> Ty {
        if let Some(Res::Param(param)) = path.res() {
            return types::const_param_ty(self.db, self.owner, param.index);
        }
        let Some(item) = self.resolve_value(path) else { return self.reported() };
        self.resolve_to_item(expr, item.def, item.args);
        self.value_ty(item, path.span)
    }

    /// The type of an item that is used as a value.
    pub(super) fn value_ty(&mut self, ItemRef { def, args }: ItemRef, span: Span) -> Ty {
        match def.kind() {
            DefKind::Function => {
                self.forbid_explicit_drop(def, span);
                Ty::new(TyKind::FnDef(def, args))
            }
            DefKind::Const | DefKind::Static | DefKind::AnonConst => {
                self.normalize(types::type_of(self.db, def).subst(args), span)
            }
            DefKind::Struct | DefKind::Variant => match hir::variant(self.db, def).1.shape {
                Shape::Unit => types::type_of(self.db, def).with_children(args),
                Shape::Tuple => {
                    self.require_visible_fields(def, span);
                    Ty::new(TyKind::FnDef(def, args))
                }
                Shape::Record => {
                    let name = def.name();
                    let diagnostic = Diagnostic::error(
                        50,
                        format!("`{name}` has named fields, so it is not a value"),
                    )
                    .primary(self.site(span), format!("write `{name} {{ .. }}` with its fields"));
                    self.error(diagnostic)
                }
            },
            _ => {
                let diagnostic =
                    Diagnostic::error(50, format!("`{}` is a type, not a value", def.name()))
                        .primary(self.site(span), "expected a value");
                self.error(diagnostic)
            }
        }
    }

    pub(super) fn require_visible_fields(&mut self, def: DefId, span: Span) {
        let fields = &hir::variant(self.db, def).1.fields;
        if def.kind() == DefKind::Struct
            && fields.iter().any(|it| !it.visibility.is_visible_from(self.owner))
        {
            let diagnostic = Diagnostic::error(54, format!("`{}` has private fields", def.name()))
                .primary(self.site(span), "so this form cannot be used outside its module");
            self.error(diagnostic);
        }
    }

    pub(super) fn forbid_explicit_drop(&mut self, method: DefId, span: Span) {
        if method.name() == sym!("drop")
            && method.parent() == hir::find_lang_item(self.db, LangItem::Drop)
        {
            let diagnostic = Diagnostic::error(56, "a destructor cannot be called directly")
                .primary(self.site(span), "it would run again when the value's scope ends")
                .help("to drop a value early, call `drop(value)`");
            self.error(diagnostic);
        }
    }

    /// The item that `path` names, with its bounds registered. `None` has been reported.
    pub(super) fn resolve_value(&mut self, path: &Path) -> Option<ItemRef> {
        let mut cause = self.cause(path.span);
        let item = match &path.kind {
            PathKind::Resolved { res, self_type, parent_args } => {
                self.instantiate(*res, path, self_type.as_deref(), parent_args.as_deref())?
            }
            PathKind::Bare { fallback, .. } => self.instantiate((*fallback)?, path, None, None)?,
            PathKind::Relative { base, name } => {
                let owner = self.lower(base.span, |lowering| lowering.path_base(base));
                match self.variant_named(owner, name.symbol) {
                    Some(variant) => self.with_variant_args(variant, path),
                    None => self.resolve_associated(owner, *name, path.args.as_deref())?,
                }
            }
            PathKind::TryFailure => {
                let def = self.propagate?;
                cause = self.cause_for(path.span, Reason::Try);
                ItemRef { def, args: self.table.fresh_args(def) }
            }
            PathKind::TrySuccess => return None,
        };
        if !item.args.is_empty() {
            self.table.register_bounds(item.def, item.args, cause);
        }
        Some(item)
    }

    /// The variant of the enum `ty` that has this name.
    pub(super) fn variant_named(&self, ty: Ty, name: Symbol) -> Option<ItemRef> {
        let (def, args) = self.table.shallow(ty).as_adt()?;
        (def.kind() == DefKind::Enum).then_some(())?;
        Some(ItemRef { def: hir::member(self.db, def, name)?, args })
    }

    /// Applies the arguments of `Alias::Variant::<T>`.
    fn with_variant_args(&mut self, variant: ItemRef, path: &Path) -> ItemRef {
        if let Some(written) = path.args.as_deref() {
            let adt = variant.def.parent().unwrap_or(variant.def);
            let args = self.written_args(adt, &[], Some(written), path.span, TYPE_ARGUMENTS);
            for (&known, &arg) in variant.args.iter().zip(args) {
                self.demand_same(path.span, known, arg);
            }
        }
        variant
    }

    /// All the arguments of `def`: `leading`, then those written, then new variables.
    pub(super) fn written_args(
        &mut self,
        def: DefId,
        leading: &[Ty],
        written: Option<&GenericArgs>,
        span: Span,
        code: u16,
    ) -> Args {
        if written.is_some() {
            return self
                .lower(span, |lowering| lowering.value_args(def, leading, written, span, code));
        }
        let count = types::generics_of(self.db, def).params.len();
        Ty::list(
            (0..count).map(|at| leading.get(at).copied().unwrap_or_else(|| self.table.new_var())),
        )
    }

    fn instantiate(
        &mut self,
        res: Res,
        path: &Path,
        self_type: Option<&TypeRef>,
        parent_args: Option<&GenericArgs>,
    ) -> Option<ItemRef> {
        let (span, written) = (path.span, path.args.as_deref());
        let def = match res {
            Res::Def(def) => def,
            Res::SelfType(owner) => return self.self_constructor(owner, span),
            _ => return None,
        };
        let parent = def.parent()?;
        let args = match (def.kind(), parent.kind()) {
            (DefKind::Variant, _) => {
                self.written_args(parent, &[], written.or(parent_args), span, TYPE_ARGUMENTS)
            }
            (DefKind::Struct, _) => self.written_args(def, &[], written, span, TYPE_ARGUMENTS),
            (DefKind::AnonConst, _) => self.identity(),
            (_, DefKind::Trait) => {
                let self_ty = match self_type {
                    Some(written) => self.lower(span, |lowering| lowering.unsized_ty(written)),
                    None => self.table.new_var(),
                };
                let leading =
                    self.written_args(parent, &[self_ty], parent_args, span, TYPE_ARGUMENTS);
                self.written_args(def, leading, written, span, CALL_ARGUMENTS)
            }
            _ => self.written_args(def, &[], written, span, CALL_ARGUMENTS),
        };
        Some(ItemRef { def, args })
    }

    fn self_constructor(&mut self, owner: DefId, span: Span) -> Option<ItemRef> {
        let ty = self.normalize(types::type_of(self.db, owner), span);
        match ty.kind() {
            TyKind::Adt(def, args) if def.kind() == DefKind::Struct => Some(ItemRef { def, args }),
            TyKind::Error => None,
            _ => {
                let diagnostic = Diagnostic::error(
                    50,
                    format!("`Self` is {}, which is not a struct", self.show(ty)),
                )
                .primary(self.site(span), "only a struct has a constructor");
                self.error(diagnostic);
                None
            }
        }
    }

    /// The struct or variant of a literal or pattern with braces. `None` has been reported.
    pub(super) fn resolve_record(&mut self, path: &Path, code: u16) -> Option<ItemRef> {
        let names_variant = |res| matches!(res, Res::Def(def) if def.kind() == DefKind::Variant);
        let ty = match &path.kind {
            PathKind::Resolved { res, .. } | PathKind::Bare { fallback: Some(res), .. }
                if names_variant(*res) =>
            {
                return self.resolve_value(path);
            }
            PathKind::Bare { fallback, .. } => {
                let path =
                    Path { args: path.args.clone(), ..Path::resolved((*fallback)?, path.span) };
                self.lower(path.span, |lowering| lowering.value_path_ty(&path))
            }
            PathKind::Relative { base, name } => {
                let owner = self.lower(base.span, |lowering| lowering.path_base(base));
                if owner.as_adt().is_some_and(|(def, _)| def.kind() == DefKind::Enum) {
                    let variant = self.variant_named(owner, name.symbol);
                    if variant.is_none() {
                        self.error(self.unknown_variant(owner, *name));
                    }
                    return variant.map(|variant| self.with_variant_args(variant, path));
                }
                self.lower(path.span, |lowering| lowering.value_path_ty(path))
            }
            _ => self.lower(path.span, |lowering| lowering.value_path_ty(path)),
        };
        match self.known(ty).kind() {
            TyKind::Adt(def, args) if def.kind() == DefKind::Struct => {
                if !args.is_empty() {
                    self.table.register_bounds(def, args, self.cause(path.span));
                }
                Some(ItemRef { def, args })
            }
            TyKind::Error => None,
            _ => {
                let diagnostic = Diagnostic::error(
                    code,
                    format!("{} is not a struct or a variant", self.show(ty)),
                )
                .primary(self.site(path.span), "so it has no fields to put in braces");
                self.error(diagnostic);
                None
            }
        }
    }

    /// The struct, or the enum of the variant.
    pub(super) fn record_ty(&self, item: ItemRef) -> Ty {
        let adt = if item.def.kind() == DefKind::Variant { item.def.parent() } else { None };
        Ty::new(TyKind::Adt(adt.unwrap_or(item.def), item.args))
    }

    /// The types of the fields of a struct or variant.
    pub(super) fn field_tys(&mut self, item: ItemRef, span: Span) -> Args {
        let fields = &types::variant_def(self.db, item.def).fields;
        self.normalize(Ty::list(fields.iter().map(|field| field.ty.subst(item.args))), span)
    }
}
