//! The bodies of derived methods. Their second parameter, if any, is `$other`.
//!
//! Code that concerns one field has the span of that field, so that an error points there.

use riddle_base::{Span, Symbol, sym};

use super::derive::{default_variant, derives_copy};
use super::{Builder, index_name};
use crate::ast::*;

/// A struct, a tuple, or one variant of an enum.
struct Case {
    /// Empty for a tuple.
    name: Symbol,
    is_variant: bool,
    shape: Shape,
    /// Each with the span of its whole declaration.
    fields: Vec<Name>,
}

pub(crate) fn derived_body(
    source: &Ast,
    derive: Derive,
    item: ItemId,
    span: Span,
) -> (Ast, ExprId) {
    let mut ast = Ast::default();
    let item = &source[item];
    let b = &mut Builder::new(&mut ast, span);
    let case = |name: Name, fields: Fields, is_variant| Case {
        name: name.symbol,
        is_variant,
        shape: fields.shape,
        fields: source[fields.fields]
            .iter()
            .map(|field| Name { span: field.span, ..field.name })
            .collect(),
    };
    let variant = |variant: &Variant| case(variant.name, variant.fields, true);
    let cases: Vec<Case> = match item.kind {
        ItemKind::Struct(fields) => vec![case(item.name, fields, false)],
        ItemKind::Enum(variants) if derive == Derive::Default => {
            default_variant(source, variants).map(variant).into_iter().collect()
        }
        ItemKind::Enum(variants) => source[variants].iter().map(variant).collect(),
        ItemKind::TypeAlias { ty: Some(ty), .. } => vec![tuple_case(source, ty)],
        _ => Vec::new(),
    };
    let is_bitwise = item.generics.params.is_empty() && derives_copy(source, item);
    let value = match derive {
        Derive::Default => match cases.first() {
            Some(case) => case.construct(b, |b, _| b.call_std("default::Default::default", &[])),
            None => {
                let error = b.expr(ExprKind::Error);
                return (ast, error);
            }
        },
        Derive::Clone if is_bitwise => {
            let this = b.self_value();
            b.deref(this)
        }
        _ if cases.is_empty() => {
            let this = b.self_value();
            let this = b.deref(this);
            b.match_on(this, &[])
        }
        Derive::Clone => each_case(b, &cases, clone),
        Derive::Debug => each_case(b, &cases, debug),
        Derive::Hash => hash(b, &cases),
        Derive::PartialEq => equal(b, &cases),
        Derive::Ord | Derive::PartialOrd => compare(b, &cases, derive == Derive::PartialOrd),
        Derive::Copy | Derive::Eq => b.expr(ExprKind::Error),
    };
    let body = b.block(&[], Some(value));
    (ast, body)
}

fn tuple_case(source: &Ast, ty: TypeId) -> Case {
    let elements =
        if let TypeKind::Tuple(elements) = source[ty].kind { elements } else { List::EMPTY };
    let field = |(index, &element): (usize, &TypeId)| index_name(index, source[element].span);
    let fields = source[elements].iter().enumerate().map(field).collect();
    Case { name: sym!(""), is_variant: false, shape: Shape::Tuple, fields }
}

/// Which of the two values of a method is meant.
#[derive(Clone, Copy)]
enum Side {
    This,
    Other,
}

impl Side {
    fn value(self, b: &mut Builder) -> ExprId {
        match self {
            Side::This => b.self_value(),
            Side::Other => b.variable(sym!("$other")),
        }
    }

    fn binding(self, index: usize) -> Symbol {
        Symbol::new(&format!("${}{index}", ["a", "b"][self as usize]))
    }

    fn discriminant(self, b: &mut Builder) -> ExprId {
        let value = self.value(b);
        b.call_std("mem::discriminant_value", &[value])
    }
}

impl Case {
    fn path(&self, b: &mut Builder) -> PathId {
        let variant = self.is_variant.then_some(self.name);
        b.path(PathRoot::Plain, [sym!("Self")].into_iter().chain(variant))
    }

    /// Maps each field's index to a node that has its span.
    fn map<R>(&self, b: &mut Builder, mut make: impl FnMut(&mut Builder, usize) -> R) -> Vec<R> {
        self.fields
            .iter()
            .enumerate()
            .map(|(index, field)| make(&mut b.at(field.span), index))
            .collect()
    }

    fn construct(
        &self,
        b: &mut Builder,
        value: impl FnMut(&mut Builder, usize) -> ExprId,
    ) -> ExprId {
        let values = self.map(b, value);
        if self.name == "" {
            return b.tuple(&values);
        }
        let path = self.path(b);
        if self.shape == Shape::Named {
            let fields: Vec<_> = self.fields.iter().map(|field| field.symbol).zip(values).collect();
            return b.struct_literal(path, &fields);
        }
        let constructor = b.expr(ExprKind::Path(path));
        if self.shape == Shape::Unit { constructor } else { b.call(constructor, &values) }
    }

    /// Matches this variant and binds a reference to each of its fields.
    fn pattern(&self, b: &mut Builder, side: Side) -> PatId {
        let (path, pats) = (self.path(b), self.map(b, |b, index| b.binding(side.binding(index))));
        let kind = match self.shape {
            Shape::Unit => PatKind::Path(path),
            Shape::Tuple => PatKind::TupleStruct(path, b.ast.list(&pats)),
            Shape::Named => {
                let field = |(&name, pat): (&Name, _)| FieldPat {
                    name,
                    pat,
                    shorthand: false,
                    span: name.span,
                };
                let fields: Vec<_> = self.fields.iter().zip(pats).map(field).collect();
                PatKind::Struct { path, fields: b.ast.list(&fields), rest: false }
            }
        };
        b.pat(kind)
    }

    fn place(&self, b: &mut Builder, side: Side, index: usize) -> ExprId {
        if self.is_variant {
            let reference = self.reference(b, side, index);
            return b.deref(reference);
        }
        let value = side.value(b);
        b.expr(ExprKind::Field(value, self.fields[index]))
    }

    fn reference(&self, b: &mut Builder, side: Side, index: usize) -> ExprId {
        if self.is_variant {
            return b.variable(side.binding(index));
        }
        let place = self.place(b, side, index);
        b.borrow(place)
    }
}

/// Runs the `body` of whichever case `self` is.
fn each_case(
    b: &mut Builder,
    cases: &[Case],
    body: impl Fn(&mut Builder, &Case) -> ExprId,
) -> ExprId {
    if let [case @ Case { is_variant: false, .. }] = cases {
        return body(b, case);
    }
    let arm = |case: &Case| {
        let (pat, body) = (case.pattern(b, Side::This), body(b, case));
        b.arm(pat, body)
    };
    let arms: Vec<_> = cases.iter().map(arm).collect();
    let this = b.self_value();
    b.match_on(this, &arms)
}

/// Runs `body` where both values are the same case and it has fields, and `otherwise` elsewhere.
fn each_pair(
    b: &mut Builder,
    cases: &[Case],
    body: impl Fn(&mut Builder, &Case) -> ExprId,
    otherwise: impl Fn(&mut Builder) -> ExprId,
) -> ExprId {
    if let [case @ Case { is_variant: false, .. }] = cases {
        return body(b, case);
    }
    let arm = |case: &Case| {
        let pats = [case.pattern(b, Side::This), case.pattern(b, Side::Other)];
        let (pat, body) = (b.tuple_pat(&pats), body(b, case));
        b.arm(pat, body)
    };
    let mut arms: Vec<_> = cases.iter().filter(|case| !case.fields.is_empty()).map(arm).collect();
    if arms.is_empty() {
        return otherwise(b);
    }
    if cases.len() > 1 {
        let otherwise = otherwise(b);
        arms.push(b.otherwise(otherwise));
    }
    let values = [Side::This.value(b), Side::Other.value(b)];
    let values = b.tuple(&values);
    b.match_on(values, &arms)
}

fn clone(b: &mut Builder, case: &Case) -> ExprId {
    case.construct(b, |b, index| {
        let field = case.reference(b, Side::This, index);
        b.call_std("clone::Clone::clone", &[field])
    })
}

fn debug(b: &mut Builder, case: &Case) -> ExprId {
    let (formatter, name) = (Side::Other.value(b), b.string(case.name.as_str()));
    if case.fields.is_empty() {
        let name = if case.name == "" { b.string("()") } else { name };
        return b.call_std("fmt::Formatter::write_str", &[formatter, name]);
    }
    let values = case.map(b, |b, index| {
        let bound = b.std_bound("fmt::Debug");
        let bounds = b.ast.list(&[bound]);
        let to = b.ty(TypeKind::Dyn(bounds));
        let ty = b.ty(TypeKind::Reference { mutable: false, to });
        let mut field = case.reference(b, Side::This, index);
        // The last field of a struct may be unsized, and a `dyn` needs a sized value.
        if !case.is_variant && index + 1 == case.fields.len() {
            field = b.borrow(field);
        }
        b.expr(ExprKind::Cast(field, ty))
    });
    let values = b.slice(&values);
    if case.shape == Shape::Tuple {
        return b.call_std("fmt::Formatter::debug_tuple_fields", &[formatter, name, values]);
    }
    let names = case.map(b, |b, index| b.lit(Lit::Str(case.fields[index].symbol)));
    let names = b.slice(&names);
    b.call_std("fmt::Formatter::debug_struct_fields", &[formatter, name, names, values])
}

fn hash(b: &mut Builder, cases: &[Case]) -> ExprId {
    let feed = |b: &mut Builder, reference| {
        let state = Side::Other.value(b);
        b.call_std("hash::Hash::hash", &[reference, state])
    };
    let mut steps = Vec::new();
    if cases.len() > 1 {
        let discriminant = Side::This.discriminant(b);
        let discriminant = b.borrow(discriminant);
        steps.push(feed(b, discriminant));
    }
    if cases.iter().any(|case| !case.fields.is_empty()) {
        steps.push(each_case(b, cases, |b, case| {
            let fields = case.map(b, |b, index| {
                let field = case.reference(b, Side::This, index);
                feed(b, field)
            });
            b.block(&fields, None)
        }));
    }
    b.block(&steps, None)
}

fn equal(b: &mut Builder, cases: &[Case]) -> ExprId {
    let fields = |b: &mut Builder, case: &Case| {
        let tests = case.map(b, |b, index| {
            let (this, other) =
                (case.place(b, Side::This, index), case.place(b, Side::Other, index));
            b.expr(ExprKind::Binary(InfixOp::Binary(BinaryOp::Eq), this, other))
        });
        all(b, &tests)
    };
    each_pair(b, cases, fields, |b| {
        let (this, other) = (Side::This.discriminant(b), Side::Other.discriminant(b));
        b.expr(ExprKind::Binary(InfixOp::Binary(BinaryOp::Eq), this, other))
    })
}

/// Joins `tests` with `&&`, in a balanced tree so that many fields do not nest deeply.
fn all(b: &mut Builder, tests: &[ExprId]) -> ExprId {
    match *tests {
        [] => b.lit(Lit::Bool(true)),
        [test] => test,
        _ => {
            let (left, right) = tests.split_at(tests.len() / 2);
            let (left, right) = (all(b, left), all(b, right));
            b.expr(ExprKind::Binary(InfixOp::AND, left, right))
        }
    }
}

fn compare(b: &mut Builder, cases: &[Case], partial: bool) -> ExprId {
    let method = if partial { "cmp::PartialOrd::partial_cmp" } else { "cmp::Ord::cmp" };
    let fields = |b: &mut Builder, case: &Case| {
        let mut orders = case.map(b, |b, index| {
            let sides =
                [case.reference(b, Side::This, index), case.reference(b, Side::Other, index)];
            b.call_std(method, &sides)
        });
        let last = orders.pop().unwrap_or_else(|| {
            let equal = b.std_value("cmp::Ordering::Equal");
            if partial { b.call_std("option::Option::Some", &[equal]) } else { equal }
        });
        let steps: Vec<_> =
            orders.into_iter().map(|order| return_unless_equal(b, order, partial)).collect();
        b.block(&steps, Some(last))
    };
    each_pair(b, cases, fields, |b| {
        let sides = [Side::This.discriminant(b), Side::Other.discriminant(b)];
        let sides = sides.map(|side| b.borrow(side));
        b.call_std(method, &sides)
    })
}

/// `match order { Equal => {} $order => return $order }`
fn return_unless_equal(b: &mut Builder, order: ExprId, partial: bool) -> ExprId {
    let equal = b.std_path("cmp::Ordering::Equal");
    let mut equal = b.pat(PatKind::Path(equal));
    if partial {
        let kind = PatKind::TupleStruct(b.std_path("option::Option::Some"), b.ast.list(&[equal]));
        equal = b.pat(kind);
    }
    let (nothing, unequal, result) =
        (b.block(&[], None), b.binding(sym!("$order")), b.variable(sym!("$order")));
    let leave = b.expr(ExprKind::Return(Some(result)));
    b.match_on(order, &[b.arm(equal, nothing), b.arm(unequal, leave)])
}
