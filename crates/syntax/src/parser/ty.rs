//! Types and paths.

use super::*;

const PRIMITIVES: [&str; 16] = [
    "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f32",
    "f64", "bool", "char",
];

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> TypeId {
        self.type_with(true)
    }

    /// The type after `as`. A primitive takes no arguments, so `n as u64 < limit` compares.
    pub(super) fn cast_type(&mut self) -> TypeId {
        if matches!(self.nth(1), T::Lt | T::Shl) && PRIMITIVES.contains(&self.text_at(self.pos)) {
            let span = self.here();
            let name = self.bump_name().symbol;
            return crate::expand::Builder::new(&mut self.ast, span).named_type(name);
        }
        self.type_with(false)
    }

    pub(super) fn missing_type(&mut self, expected: &str) -> TypeId {
        self.expected(expected);
        self.ast.add(Type { kind: TypeKind::Error, span: self.since(self.pos) })
    }

    /// The `-> R` of a callable type.
    pub(super) fn result_type(&mut self) -> Option<TypeId> {
        (!self.restrictions.no_result && self.eat(T::Arrow)).then(|| self.type_with(false))
    }

    fn type_with(&mut self, allow_plus: bool) -> TypeId {
        let lo = self.pos;
        let kind = self.nested(|p| p.type_kind(allow_plus)).unwrap_or(TypeKind::Error);
        self.ast.add(Type { kind, span: self.since(lo) })
    }

    fn type_kind(&mut self, allow_plus: bool) -> TypeKind {
        self.skip_binder();
        match self.kind {
            T::And | T::AndAnd => {
                self.eat_half(T::And, T::AndAnd);
                self.skip_lifetime();
                TypeKind::Reference { mutable: self.eat(T::Mut), to: self.type_with(allow_plus) }
            }
            T::Star => {
                self.bump();
                let mutable = self.eat(T::Mut);
                if !mutable && !self.eat(T::Const) {
                    self.expected("`const` or `mut`");
                }
                TypeKind::Pointer { mutable, to: self.type_with(false) }
            }
            T::OpenParen => match self.in_group(|p| p.elements(|p| Some(p.ty()))) {
                types if self.was_parenthesized(types) => TypeKind::Paren(self.ast[types][0]),
                types => TypeKind::Tuple(types),
            },
            T::OpenBracket => self.in_group(Self::array_type),
            T::Not | T::Underscore => {
                let kind = if self.at(T::Not) { TypeKind::Never } else { TypeKind::Infer };
                self.bump();
                kind
            }
            T::Dyn => self.bounded_type(allow_plus, TypeKind::Dyn),
            T::Impl => self.bounded_type(allow_plus, TypeKind::Impl),
            T::Fun | T::Unsafe | T::Extern => self.function_type(),
            T::Ident if self.nth(1) == T::OpenParen && self.nth_is_word(0, "fn") => {
                self.function_type()
            }
            _ if self.at_path() => {
                let path = self.type_path();
                if self.skip_macro("a type") { TypeKind::Error } else { TypeKind::Path(path) }
            }
            _ => {
                self.expected("a type");
                TypeKind::Error
            }
        }
    }

    fn bounded_type(&mut self, allow_plus: bool, make: fn(List<Bound>) -> TypeKind) -> TypeKind {
        self.bump();
        let bounds = self.bound_list(allow_plus);
        if bounds.is_empty() {
            self.expected("a trait");
            return TypeKind::Error;
        }
        make(bounds)
    }

    fn array_type(&mut self) -> TypeKind {
        if self.at(T::Int) && self.nth(1) == T::Semi {
            let (lo, length) = (self.pos, self.text_at(self.pos));
            self.skip_until(|_| false);
            let element = &self.text[self.range(Span::new(lo + 2, self.pos)).bytes()];
            let error = self.error_at(self.since(lo), "an array type is `[element; length]`");
            let edit = (error.range, &*format!("{element}; {length}"));
            self.reject(error.code(34).fix("put the element type first", &[edit]));
            return TypeKind::Error;
        }
        let element = self.ty();
        if self.eat(T::Semi) {
            TypeKind::Array(element, self.expr())
        } else {
            TypeKind::Slice(element)
        }
    }

    fn function_type(&mut self) -> TypeKind {
        let (is_unsafe, is_extern) = (self.eat(T::Unsafe), self.abi());
        if !self.eat_fun() {
            self.expected("`fun`");
            return TypeKind::Error;
        }
        let mut variadic = false;
        let params = self.group(T::OpenParen, |p| {
            p.elements(|p| {
                if matches!(p.kind, T::Ident | T::Underscore) && p.nth(1) == T::Colon {
                    p.jump(p.pos + 2);
                }
                variadic = p.eat_variadic();
                (!variadic).then(|| p.ty())
            })
        });
        TypeKind::Function { is_unsafe, is_extern, variadic, params, result: self.result_type() }
    }

    #[inline]
    pub(super) fn at_path(&self) -> bool {
        starts_segment(self.kind) || matches!(self.kind, T::PathSep | T::Lt | T::Shl)
    }

    pub(super) fn type_path(&mut self) -> PathId {
        self.path(true)
    }

    /// A path whose generic arguments follow `::`.
    pub(super) fn expr_path(&mut self) -> PathId {
        self.path(false)
    }

    #[inline]
    fn path(&mut self, in_type: bool) -> PathId {
        let lo = self.pos;
        let root = self.path_root();
        let mut segments = Nodes::new();
        loop {
            let name = self.segment_name();
            let args = match self.kind {
                T::Lt | T::Shl if in_type => self.angled_args(),
                T::OpenParen if in_type => Some(self.parenthesized_args()),
                _ => self.turbofish(),
            };
            segments.push(Segment { name, args });
            if !self.eat(T::PathSep) {
                break;
            }
        }
        let segments = self.ast.list(&segments);
        self.ast.add(Path { root, segments, span: self.since(lo) })
    }

    #[inline]
    pub(super) fn turbofish(&mut self) -> Option<Id<GenericArgs>> {
        if self.at(T::Lt) && self.lacks_turbofish() {
            return self.angled_args();
        }
        if !self.at(T::PathSep) || !matches!(self.nth(1), T::Lt | T::Shl) {
            return None;
        }
        self.bump();
        self.angled_args()
    }

    #[inline]
    fn path_root(&mut self) -> PathRoot {
        if self.eat(T::PathSep) {
            return PathRoot::Global;
        }
        if !self.eat_half(T::Lt, T::Shl) {
            return PathRoot::Plain;
        }
        let outer = std::mem::take(&mut self.restrictions);
        let ty = self.ty();
        let as_trait = if self.eat(T::As) { self.nested(Self::type_path) } else { None };
        self.restrictions = outer;
        self.expect(T::Gt);
        self.expect(T::PathSep);
        PathRoot::Qualified { ty, as_trait }
    }

    #[inline]
    pub(super) fn segment_name(&mut self) -> Name {
        if starts_segment(self.kind) { self.bump_name() } else { self.name() }
    }
}

fn starts_segment(kind: T) -> bool {
    matches!(kind, T::Ident | T::SelfValue | T::SelfType | T::Super | T::Crate)
}
