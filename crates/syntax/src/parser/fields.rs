//! The fields of structs and the variants of enums.

use super::*;
use crate::expand;

impl Parser<'_> {
    pub(super) fn struct_fields(&mut self, item: &mut Item) -> Fields {
        item.generics.predicates = self.where_clause();
        let fields = self.fields();
        if fields.shape == Shape::Tuple {
            item.generics.predicates = self.where_clause();
        }
        if fields.shape != Shape::Named {
            self.semicolon();
        }
        fields
    }

    fn fields(&mut self) -> Fields {
        let lo = self.pos;
        let shape = match self.kind {
            T::OpenBrace => Shape::Named,
            T::OpenParen => Shape::Tuple,
            _ => return Fields { shape: Shape::Unit, fields: List::EMPTY, span: self.since(lo) },
        };
        let mut count = 0;
        let fields = self.in_group(|p| {
            p.elements(|p| {
                p.field((shape == Shape::Tuple).then_some(count)).inspect(|_| count += 1)
            })
        });
        Fields { shape, fields, span: self.since(lo) }
    }

    fn field(&mut self, index: Option<usize>) -> Option<Field> {
        let lo = self.pos;
        let field = self.attributed(|p, attrs| {
            let vis = p.visibility();
            p.skip_mut_on_field();
            let (name, ty) = if let Some(index) = index {
                let ty = p.ty();
                (expand::index_name(index, p.ast[ty].span), ty)
            } else {
                (p.name(), p.annotation())
            };
            Field { attrs, vis, name, ty, span: p.since(lo) }
        });
        field.filter(|field| !field.name.is_missing())
    }

    pub(super) fn variant(&mut self) -> Option<Variant> {
        let lo = self.pos;
        let variant = self.attributed(|p, attrs| {
            let (name, fields) = (p.name(), p.fields());
            let discriminant = p.eat(T::Eq).then(|| p.expr());
            Variant { attrs, name, fields, discriminant, span: p.since(lo) }
        });
        variant.filter(|variant| !variant.name.is_missing())
    }
}
