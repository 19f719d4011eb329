//! The impls that `#[derive]` asks for. Their methods' bodies are made on demand.

use riddle_base::{Symbol, sym};
use riddle_diagnostics::did_you_mean;

use super::Builder;
use crate::ast::*;
use crate::parser::unnamed;
use crate::{SyntaxError, Tokens};

const DERIVES: [(&str, Derive, &str); 9] = [
    ("Clone", Derive::Clone, "clone::Clone"),
    ("Copy", Derive::Copy, "marker::Copy"),
    ("Debug", Derive::Debug, "fmt::Debug"),
    ("Default", Derive::Default, "default::Default"),
    ("Eq", Derive::Eq, "cmp::Eq"),
    ("Hash", Derive::Hash, "hash::Hash"),
    ("Ord", Derive::Ord, "cmp::Ord"),
    ("PartialEq", Derive::PartialEq, "cmp::PartialEq"),
    ("PartialOrd", Derive::PartialOrd, "cmp::PartialOrd"),
];

/// What the `#[derive]` attributes of `item` list. An attribute with no list stands for itself.
fn requests<'a>(ast: &'a Ast, item: &Item) -> impl Iterator<Item = &'a Meta> + use<'a> {
    let derives = ast[item.attrs].iter().filter(|attr| attr.meta.name.symbol == "derive");
    derives.flat_map(|attr| match attr.meta.kind {
        MetaKind::List(list) => &ast[list],
        _ => std::slice::from_ref(&attr.meta),
    })
}

fn trait_name(request: &Meta) -> &'static str {
    request.name.symbol.as_str().rsplit("::").next().unwrap_or_default()
}

pub(super) fn derives_copy(ast: &Ast, item: &Item) -> bool {
    requests(ast, item).any(|request| trait_name(request) == "Copy")
}

/// The one unit variant that is marked `#[default]`.
pub(super) fn default_variant(ast: &Ast, variants: List<Variant>) -> Option<&Variant> {
    let is_default = |attr: &Attr| attr.meta.name.symbol == "default";
    let mut marked =
        ast[variants].iter().filter(|variant| ast[variant.attrs].iter().any(is_default));
    marked.next().filter(|variant| variant.fields.shape == Shape::Unit && marked.next().is_none())
}

/// `first_type` is the number of types that `ast` held before `id` was parsed.
pub(crate) fn derived_impls(
    ast: &mut Ast,
    tokens: &Tokens,
    id: ItemId,
    first_type: usize,
) -> (Vec<ItemId>, Vec<SyntaxError>) {
    let item = ast[id];
    let (mut impls, mut errors) = (Vec::new(), Vec::new());
    let requests: Vec<Meta> = requests(ast, &item).copied().collect();
    let projections =
        if requests.is_empty() { Vec::new() } else { projections(ast, &item, first_type) };
    for request in requests {
        let error = |message: &str| SyntaxError::new(tokens.range(request.span), message).code(400);
        let name = trait_name(&request);
        let known = DERIVES.iter().find(|known| known.0 == name && request.kind == MetaKind::Word);
        let Some(&(_, derive, path)) = known else {
            let error = error(&format!("`{name}` cannot be derived"));
            let names = DERIVES.map(|known| known.0);
            errors.push(match did_you_mean(name, names) {
                Some(near) => error
                    .fix(format!("did you mean `{near}`?"), &[(tokens.range(request.span), near)]),
                None => error.help(format!("`#[derive(..)]` takes {}", names.join(", "))),
            });
            continue;
        };
        match item.kind {
            ItemKind::Enum(variants)
                if derive == Derive::Default && default_variant(ast, variants).is_none() =>
            {
                errors.push(error(
                    "to derive `Default`, mark one variant that has no fields `#[default]`",
                ));
            }
            ItemKind::Struct(_) | ItemKind::Enum(_) => {}
            ItemKind::TypeAlias { ty: Some(ty), .. }
                if matches!(ast[ty].kind, TypeKind::Tuple(_)) => {}
            _ => {
                errors.push(error("only a struct or an enum can derive a trait"));
                break;
            }
        }
        impls.push(derived_impl(
            &mut Builder::new(ast, request.span),
            id,
            derive,
            path,
            &projections,
        ));
    }
    (impls, errors)
}

/// The types like `T::Item` in the fields of `item`, which need the derived trait as `T` does.
fn projections(ast: &Ast, item: &Item, first_type: usize) -> Vec<TypeId> {
    let is_param =
        |name: Symbol| ast[item.generics.params].iter().any(|param| param.name.symbol == name);
    let in_predicate =
        |ty: &Type| ast[item.generics.predicates].iter().any(|p| p.span.contains(ty.span));
    let is_projection = |ty: &Type| match ty.kind {
        TypeKind::Path(path) => {
            matches!(&ast[ast[path].segments], [first, _, ..] if is_param(first.name.symbol))
        }
        _ => false,
    };
    let in_fields = |ty: &Type| !item.generics.span.contains(ty.span) && !in_predicate(ty);
    ast.since(first_type).filter(|&ty| is_projection(&ast[ty]) && in_fields(&ast[ty])).collect()
}

fn derived_impl(
    b: &mut Builder,
    id: ItemId,
    derive: Derive,
    path: &str,
    projections: &[TypeId],
) -> ItemId {
    let item = b.ast[id];
    // The default of an enum is a variant with no fields.
    let needs_bounds = !(derive == Derive::Default && matches!(item.kind, ItemKind::Enum(_)));
    let bound = b.std_bound(path);
    let extra = if needs_bounds { &[bound][..] } else { &[] };
    let mut params = b.ast[item.generics.params].to_vec();
    for param in &mut params {
        param.kind = match param.kind {
            GenericParamKind::Const { ty, .. } => GenericParamKind::Const { ty, default: None },
            GenericParamKind::Type { bounds, .. } => {
                let bounds = [&b.ast[bounds], extra].concat();
                GenericParamKind::Type { bounds: b.ast.list(&bounds), default: None }
            }
        };
    }
    let mut predicates = b.ast[item.generics.predicates].to_vec();
    let bounds = b.ast.list(extra);
    predicates.extend(projections.iter().map(|&ty| WherePredicate { ty, bounds, span: b.span }));
    let generics =
        Generics { params: b.ast.list(&params), predicates: b.ast.list(&predicates), span: b.span };
    let method = method(b, id, derive);
    let (ty, items) = (self_type(b, &item), b.ast.list(method.as_slice()));
    let kind =
        ItemKind::Impl { is_unsafe: false, negative: false, of: Some(bound.path), ty, items };
    add_item(b, kind, unnamed(b.span), generics)
}

fn add_item(b: &mut Builder, kind: ItemKind, name: Name, generics: Generics) -> ItemId {
    b.ast.add(Item {
        kind,
        attrs: List::EMPTY,
        vis: Visibility::Private,
        name,
        generics,
        span: b.span,
        item_blocks: List::EMPTY,
        derived: true,
        has_errors: false,
    })
}

fn self_type(b: &mut Builder, item: &Item) -> TypeId {
    if let ItemKind::TypeAlias { ty: Some(ty), .. } = item.kind {
        return ty;
    }
    let params = b.ast[item.generics.params].to_vec();
    let args: Vec<_> = params.iter().map(|param| b.named_type(param.name.symbol)).collect();
    let path = b.path(PathRoot::Plain, [item.name.symbol]);
    applied(b, path, &args)
}

/// The type `path<args>`.
pub(super) fn applied(b: &mut Builder, path: PathId, args: &[TypeId]) -> TypeId {
    if !args.is_empty() {
        let args: Vec<_> = args.iter().map(|&ty| GenericArg::Type(ty)).collect();
        let kind = GenericArgsKind::Angled(b.ast.list(&args));
        let args = Some(b.ast.add(GenericArgs { kind, span: b.span }));
        let mut segments = b.ast[b.ast[path].segments].to_vec();
        segments.last_mut().into_iter().for_each(|last| last.args = args);
        b.ast[path].segments = b.ast.list(&segments);
    }
    b.ty(TypeKind::Path(path))
}

fn method(b: &mut Builder, item: ItemId, derive: Derive) -> Option<ItemId> {
    let mut generics = Generics { span: b.span, ..Generics::default() };
    let this = b.named_type(sym!("Self"));
    let (name, other, result) = match derive {
        Derive::Copy | Derive::Eq => return None,
        Derive::Clone => (sym!("clone"), None, Some(this)),
        Derive::Default => (sym!("default"), None, Some(this)),
        Derive::Debug => {
            (sym!("fmt"), Some(b.std_type("fmt::Formatter")), Some(b.std_type("fmt::Result")))
        }
        Derive::PartialEq => (sym!("eq"), Some(this), Some(b.named_type(sym!("bool")))),
        Derive::Ord => (sym!("cmp"), Some(this), Some(b.std_type("cmp::Ordering"))),
        Derive::PartialOrd => {
            let (option, ordering) = (b.std_path("option::Option"), b.std_type("cmp::Ordering"));
            (sym!("partial_cmp"), Some(this), Some(applied(b, option, &[ordering])))
        }
        Derive::Hash => {
            let hasher = b.std_bound("hash::Hasher");
            let kind = GenericParamKind::Type { bounds: b.ast.list(&[hasher]), default: None };
            generics.params =
                b.ast.list(&[GenericParam { name: b.name(sym!("$H")), kind, span: b.span }]);
            (sym!("hash"), Some(b.named_type(sym!("$H"))), None)
        }
    };
    let span = b.span;
    let param = other.map(|to| {
        let mutable = matches!(derive, Derive::Debug | Derive::Hash);
        let ty = Some(b.ty(TypeKind::Reference { mutable, to }));
        Param { attrs: List::EMPTY, pat: b.binding(sym!("$other")), ty, span }
    });
    let receiver =
        Receiver { by_reference: true, mutable: false, ty: None, name: b.name(sym!("self")), span };
    let function = Function {
        safety: Safety::Default,
        is_const: false,
        is_extern: false,
        receiver: (derive != Derive::Default).then_some(receiver),
        params: b.ast.list(param.as_slice()),
        variadic: false,
        result,
        body: Some(Body::Derived { derive, item, span }),
    };
    Some(add_item(b, ItemKind::Function(function), b.name(name), generics))
}
