//! The names in bodies: variables, fields, methods and whatever else inference resolves.

use riddle_base::{DefId, DefKind, Span, TextRange};
use riddle_hir::{self as hir, Body, ExprId, ExprKind, Name, PatId, PatKind, Path, PathKind, Stmt};
use riddle_infer::{Inference, ItemRef, Resolution, infer};
use riddle_syntax::TokenKind;
use riddle_types::{
    Fold, Selection, TraitRef, Ty, generics_of, impl_item, is_trait_item, param_env, select,
};

use super::{Collector, Occurrence, Target};

impl Collector<'_> {
    pub(super) fn body(&mut self, def: DefId) {
        let (body, types) = (hir::body(self.document.db, def), infer(self.document.db, def));
        body.pats.keys().for_each(|pat| self.pat(body, types, pat));
        body.exprs.keys().for_each(|expr| self.expr(body, types, expr));
        if let Some(contract) =
            hir::attrs(self.document.db, def).flow.as_ref().filter(|_| def == self.item)
        {
            self.flow_contract(body, contract.span);
        }
    }

    fn flow_contract(&mut self, body: &Body, span: Span) {
        for &param in &body.params {
            let PatKind::Binding { binding, .. } = body[param].kind else { continue };
            for token in span.lo + 1..span.hi {
                self.add(Span::new(token, token + 1), Target::Local(body.owner, binding), false);
            }
        }
    }

    fn pat(&mut self, body: &Body, types: &Inference, id: PatId) {
        let (pat, item) = (&body[id], types.pat_item(id));
        match (&pat.kind, item) {
            (PatKind::Binding { .. } | PatKind::VariantOrBinding(_), Some(item)) => {
                self.item_ref(pat.span, item)
            }
            (&PatKind::Binding { binding, .. } | &PatKind::VariantOrBinding(binding), None) => {
                let head = Span::new(pat.span.lo, pat.span.hi.min(pat.span.lo + 2));
                self.add(head, Target::Local(body.owner, binding), true);
            }
            (PatKind::Path(path) | PatKind::TupleStruct(path, _), _) => self.path(path, item),
            (PatKind::Struct { path, fields, .. }, _) => {
                self.path(path, item);
                for &(name, pat) in fields {
                    self.named_field(item.map(|item| item.def), name, body[pat].span);
                }
            }
            _ => {}
        }
    }

    fn expr(&mut self, body: &Body, types: &Inference, id: ExprId) {
        let (expr, item) = (&body[id], types.item(id));
        match &expr.kind {
            &ExprKind::Local(binding) if !body[binding].is_synthetic => {
                self.variable(expr.span, Target::Local(body.owner, binding))
            }
            ExprKind::Path(path) => self.path(path, item),
            &ExprKind::Field(base, name) => self.field(types.adjusted_ty(base), name),
            ExprKind::MethodCall { receiver, name, generics, .. } => {
                self.args(generics.as_deref());
                match types.resolution(id) {
                    Resolution::Item(item) => self.item_ref(name.span, *item),
                    Resolution::FieldCall(_) => self.field(types.adjusted_ty(*receiver), *name),
                    _ => {}
                }
            }
            ExprKind::Struct(literal) => {
                self.path(&literal.path, item);
                for &(name, value) in &literal.fields {
                    self.named_field(item.map(|item| item.def), name, body[value].span);
                }
            }
            ExprKind::Cast(_, ty) => self.ty(ty),
            ExprKind::Closure(closure) => {
                closure.params.iter().flat_map(|(_, ty)| ty).for_each(|ty| self.ty(ty))
            }
            ExprKind::Block(block) => {
                for stmt in &block.stmts {
                    if let Stmt::Let { ty: Some(ty), .. } = stmt {
                        self.ty(ty);
                    }
                }
            }
            _ => {}
        }
    }

    /// A variable, which may be named inside a format string.
    fn variable(&mut self, span: Span, target: Target) {
        let (document, token) = (self.document, span.lo + self.base);
        if document.kind(token) != TokenKind::Str {
            self.add(span, target, false);
            return;
        }
        let (literal, name) = (document.word(token), target.name(document.db).as_str());
        for (start, _) in literal.match_indices(name) {
            let (before, after) = (&literal[..start], &literal[start + name.len()..]);
            let braces = before.len() - before.trim_end_matches('{').len();
            let is_width = after.starts_with('$')
                && !before.ends_with(|last: char| last.is_alphabetic() || last == '_');
            if braces % 2 == 1 && after.starts_with(['}', ':']) || is_width {
                let start = document.range(token).start + start as u32;
                let range = TextRange::new(start, start + name.len() as u32);
                self.found.push(Occurrence {
                    range,
                    token,
                    target,
                    is_declaration: false,
                    shorthand: None,
                });
            }
        }
    }

    fn path(&mut self, path: &Path, item: Option<ItemRef>) {
        self.path_types(path);
        match (&path.kind, item) {
            (PathKind::Relative { name, .. }, Some(item)) => self.item_ref(name.span, item),
            (PathKind::Bare { .. }, Some(item)) => self.item_ref(path.span, item),
            _ => {}
        }
    }

    /// Records an item; for one of a trait, that of the impl in use where this is known.
    fn item_ref(&mut self, span: Span, ItemRef { def, args }: ItemRef) {
        let db = self.document.db;
        let trait_ = def.parent().filter(|_| is_trait_item(def) && !args.has_error());
        let trait_ref = trait_.and_then(|def| {
            Some(TraitRef { def, args: Ty::args(args.get(..generics_of(db, def).params.len())?) })
        });
        let implemented =
            match trait_ref.and_then(|trait_ref| select(db, param_env(db, self.item), trait_ref)) {
                Some(Selection::Impl(impl_, _)) => impl_item(db, impl_, def),
                _ => None,
            };
        self.add(span, Target::Def(implemented.unwrap_or(def)), false);
    }

    fn field(&mut self, owner: Ty, name: Name) {
        let def = owner.as_adt().map(|(def, _)| def).filter(|def| def.kind() == DefKind::Struct);
        self.named_field(def, name, Span::default());
    }

    /// A field in an access, a literal or a pattern. `value` is the span of what it is given.
    fn named_field(&mut self, variant: Option<DefId>, name: Name, value: Span) {
        let Some(variant) =
            variant.filter(|def| matches!(def.kind(), DefKind::Struct | DefKind::Variant))
        else {
            return;
        };
        let fields = &hir::variant(self.document.db, variant).1.fields;
        let Some(index) = fields.iter().position(|field| field.name.symbol == name.symbol) else {
            return;
        };
        let shorthand =
            value.contains(name.span).then(|| self.document.range(value.lo + self.base).start);
        if name.span.hi == name.span.lo + 1
            && let Some(found) = self.add(name.span, Target::Field(variant, index), false)
        {
            found.shorthand = shorthand;
        }
    }
}
