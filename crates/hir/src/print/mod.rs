//! Shows HIR as source text, with names resolved and sugar removed.

mod body;

use riddle_base::{Db, DefId, DefKind, Package};

use crate::*;

/// The text of `--emit hir`.
pub fn print_package(db: &dyn Db, package: Package) -> String {
    print_annotated(db, package, &|_, _, text| text)
}

/// A part of a body that has just been printed.
pub enum Printed {
    Expr(ExprId),
    /// Where the variable is declared.
    Binding(BindingId),
}

type Annotate<'a> = &'a dyn Fn(&Body, Printed, String) -> String;

/// Lets `annotate` add to the text of each expression and variable.
pub fn print_annotated(db: &dyn Db, package: Package, annotate: Annotate<'_>) -> String {
    let is_member = |def: DefId| {
        def.parent().is_some_and(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl))
    };
    let items = package_items(db, package).iter().filter(|&&def| !is_member(def));
    let texts: Vec<_> = items.filter_map(|&def| Printer { db, annotate }.item(def)).collect();
    texts.iter().map(|text| format!("{text}\n")).collect::<Vec<_>>().join("\n")
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    db: &'a dyn Db,
    annotate: Annotate<'a>,
}

fn joined<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    show: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(separator)
}

/// `lines` between braces, one level deeper.
fn braced(lines: impl IntoIterator<Item = String>) -> String {
    let inside: String =
        lines.into_iter().map(|line| format!("    {}\n", line.replace('\n', "\n    "))).collect();
    if inside.is_empty() { "{}".to_owned() } else { format!("{{\n{inside}}}") }
}

fn word(present: bool, text: &str) -> &str {
    if present { text } else { "" }
}

fn after<T>(prefix: &str, value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or(String::new(), |value| format!("{prefix}{}", show(value)))
}

fn tuple(elements: Vec<String>) -> String {
    format!("({}{})", elements.join(", "), word(elements.len() == 1, ","))
}

impl Printer<'_> {
    fn item(self, def: DefId) -> Option<String> {
        let item = item(self.db, def);
        let name = if item.generics.parent.is_some() {
            def.name().to_string()
        } else {
            format!("{def:?}")
        };
        let (params, clause) = (self.params(&item.generics), self.clause(&item.generics));
        let members =
            |items: &[DefId]| braced(items.iter().filter_map(|&member| self.item(member)));
        let value = |prefix| {
            if has_body(self.db, def) {
                format!("{prefix}{}", self.value(def))
            } else {
                String::new()
            }
        };
        Some(match &item.kind {
            ItemKind::Function(function) => {
                let (signature, body) = (self.signature(def, function), value(" "));
                format!(
                    "{}fun {name}{params}{signature}{clause}{body}{}",
                    word(function.is_unsafe, "unsafe "),
                    word(body.is_empty(), ";")
                )
            }
            ItemKind::Adt(Adt { is_enum: true, variants }) => {
                let variants = variants
                    .iter()
                    .map(|each| format!("{}{},", each.name.symbol, self.variant(each)));
                format!("enum {name}{params}{clause} {}", braced(variants))
            }
            ItemKind::Adt(adt) => {
                format!("struct {name}{params}{clause}{}", self.variant(&adt.variants[0]))
            }
            ItemKind::Trait(data) => format!(
                "trait {name}{params}{}{clause} {}",
                self.bounded(&data.supertraits),
                members(&data.items)
            ),
            ItemKind::Impl(data) => {
                let of = after("", data.trait_ref.as_ref(), |of| {
                    format!("{}{} for ", word(data.is_negative, "!"), self.bound(of))
                });
                format!(
                    "impl{params} {of}{}{clause} {}",
                    self.ty(&data.self_type),
                    members(&data.items)
                )
            }
            ItemKind::Const(data) => {
                format!("const {name}: {}{};", self.ty(&data.ty), value(" = "))
            }
            ItemKind::Static(data) => format!(
                "static {}{name}: {}{};",
                word(data.is_mut, "mut "),
                self.ty(&data.ty),
                value(" = ")
            ),
            ItemKind::TypeAlias(data) => {
                format!(
                    "type {name}{params}{}{};",
                    self.bounded(&data.bounds),
                    after(" = ", data.ty.as_ref(), |ty| self.ty(ty))
                )
            }
            ItemKind::Other => return None,
        })
    }

    fn value(self, def: DefId) -> String {
        let body = body(self.db, def);
        self.expr(body, body.value)
    }

    fn signature(self, def: DefId, function: &Function) -> String {
        let body = function.has_body.then(|| body(self.db, def));
        let params = joined(function.params.iter().enumerate(), ", ", |(index, param)| {
            let name = match body {
                Some(body) => self.pat(body, body.params[index]),
                None => param.name.map_or("_", |name| name.as_str()).to_owned(),
            };
            format!("{name}: {}", self.ty(&param.ty))
        });
        format!(
            "({params}{}) -> {}",
            word(function.is_variadic, ", ..."),
            self.ty(&function.result)
        )
    }

    fn variant(self, variant: &Variant) -> String {
        let fields = match variant.shape {
            Shape::Unit => String::new(),
            Shape::Tuple => {
                format!("({})", joined(&variant.fields, ", ", |field| self.ty(&field.ty)))
            }
            Shape::Record => {
                format!(
                    " {}",
                    braced(variant.fields.iter().map(|field| format!(
                        "{}: {},",
                        field.name.symbol,
                        self.ty(&field.ty)
                    )))
                )
            }
        };
        fields + &after(" = ", variant.discriminant, |def| self.value(def))
    }

    fn params(self, generics: &Generics) -> String {
        let written =
            generics.params.iter().filter(|param| param.kind != GenericParamKind::TraitSelf);
        let list = joined(written, ", ", |param| {
            let default = after(" = ", param.default.as_ref(), |default| self.arg(default));
            match &param.kind {
                GenericParamKind::Const(ty) => {
                    format!("const {}: {}{default}", param.name.symbol, self.ty(ty))
                }
                _ => format!("{}{default}", param.name.symbol),
            }
        });
        if list.is_empty() { list } else { format!("<{list}>") }
    }

    fn clause(self, generics: &Generics) -> String {
        let list = joined(&generics.predicates, ", ", |each| {
            self.ty(&each.ty) + &self.bounded(&each.bounds)
        });
        format!("{}{list}", word(!list.is_empty(), " where "))
    }

    fn bounded(self, bounds: &[Bound]) -> String {
        format!("{}{}", word(!bounds.is_empty(), ": "), self.bounds(bounds))
    }

    fn bounds(self, bounds: &[Bound]) -> String {
        joined(bounds, " + ", |bound| self.bound(bound))
    }

    fn bound(self, bound: &Bound) -> String {
        format!(
            "{}{:?}{}",
            word(bound.is_maybe, "?"),
            bound.trait_def,
            self.args(bound.args.as_deref())
        )
    }

    fn ty(self, ty: &TypeRef) -> String {
        match &ty.kind {
            TypeKind::Path(path) => self.path(path),
            TypeKind::Ref(mutability, to) => {
                format!("&{}{}", word(mutability.is_mut(), "mut "), self.ty(to))
            }
            TypeKind::Ptr(Mutability::Mut, to) => format!("*mut {}", self.ty(to)),
            TypeKind::Ptr(Mutability::Not, to) => format!("*const {}", self.ty(to)),
            TypeKind::Slice(element) => format!("[{}]", self.ty(element)),
            TypeKind::Array(element, length) => {
                format!("[{}; {}]", self.ty(element), self.constant(length))
            }
            TypeKind::Tuple(elements) => tuple(elements.iter().map(|each| self.ty(each)).collect()),
            TypeKind::FnPtr(pointer) => {
                let prefix = [
                    word(pointer.is_unsafe, "unsafe "),
                    word(pointer.is_extern_c, "extern \"C\" "),
                ]
                .concat();
                format!(
                    "{prefix}fun({}) -> {}",
                    joined(&pointer.params, ", ", |each| self.ty(each)),
                    self.ty(&pointer.result)
                )
            }
            TypeKind::Dyn(bounds) => format!("dyn {}", self.bounds(bounds)),
            TypeKind::Opaque(def) => format!("impl {}", self.bounds(&opaque(self.db, *def).bounds)),
            TypeKind::Never => "!".to_owned(),
            TypeKind::Infer => "_".to_owned(),
            TypeKind::Error => "{error}".to_owned(),
        }
    }

    fn constant(self, constant: &ConstArg) -> String {
        match constant.kind {
            ConstArgKind::Literal(literal) => body::literal(literal),
            ConstArgKind::Param(param) => param.name.to_string(),
            ConstArgKind::Anon(def) => format!("{{ {} }}", self.value(def)),
            ConstArgKind::Infer => "_".to_owned(),
            ConstArgKind::Error => "{error}".to_owned(),
        }
    }

    fn arg(self, arg: &GenericArg) -> String {
        match arg {
            GenericArg::Type(ty) => self.ty(ty),
            GenericArg::Const(constant) => self.constant(constant),
        }
    }

    fn args(self, args: Option<&GenericArgs>) -> String {
        after("", args, |args| {
            let constraints = args.constraints.iter().map(|each| match &each.kind {
                ConstraintKind::Equals(ty) => format!("{} = {}", each.name.symbol, self.ty(ty)),
                ConstraintKind::Bounds(bounds) => {
                    format!("{}{}", each.name.symbol, self.bounded(bounds))
                }
            });
            format!(
                "<{}>",
                joined(
                    args.args.iter().map(|arg| self.arg(arg)).chain(constraints),
                    ", ",
                    |text| text
                )
            )
        })
    }

    fn path(self, path: &Path) -> String {
        let head = match &path.kind {
            PathKind::Resolved { res: Res::Def(def), self_type, parent_args }
                if let Some(parent) = def.parent()
                    && (self_type.is_some() || parent_args.is_some()) =>
            {
                let parent = format!("{parent:?}{}", self.args(parent_args.as_deref()));
                match self_type {
                    Some(ty) => format!("<{} as {parent}>::{}", self.ty(ty), def.name()),
                    None => format!("{parent}::{}", def.name()),
                }
            }
            PathKind::Resolved { res, .. } | PathKind::Bare { fallback: Some(res), .. } => {
                resolution(*res)
            }
            PathKind::Bare { name, fallback: None } => name.to_string(),
            PathKind::Relative { base, name } => format!("<{}>::{}", self.ty(base), name.symbol),
            PathKind::TrySuccess => "{success}".to_owned(),
            PathKind::TryFailure => "{propagate}".to_owned(),
        };
        head + &self.args(path.args.as_deref())
    }
}

fn resolution(res: Res) -> String {
    match res {
        Res::Def(def) => format!("{def:?}"),
        Res::Primitive(primitive) => primitive.name().to_owned(),
        Res::Param(param) => param.name.to_string(),
        Res::SelfType(_) => "Self".to_owned(),
        Res::Error => "{error}".to_owned(),
    }
}
