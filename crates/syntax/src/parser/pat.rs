//! Patterns.

use super::*;

impl Parser<'_> {
    /// A pattern, with alternatives.
    pub(super) fn pat(&mut self) -> PatId {
        let pat = self.alternatives();
        self.forbid_rest(pat)
    }

    /// A pattern with no `|` at its top.
    pub(super) fn single_pat(&mut self) -> PatId {
        let pat = self.pat_or_rest();
        self.forbid_rest(pat)
    }

    fn alternatives(&mut self) -> PatId {
        self.eat(T::Or);
        let lo = self.pos;
        let first = self.pat_or_rest();
        if !self.at(T::Or) {
            return first;
        }
        let mut pats = Nodes::from_slice(&[self.forbid_rest(first)]);
        while self.eat(T::Or) {
            pats.push(self.single_pat());
        }
        let kind = PatKind::Or(self.ast.list(&pats));
        self.ast.add(Pat { kind, span: self.since(lo) })
    }

    fn pat_or_rest(&mut self) -> PatId {
        let lo = self.pos;
        let kind = self.nested(Self::pat_kind).unwrap_or(PatKind::Error);
        self.ast.add(Pat { kind, span: self.since(lo) })
    }

    /// Whether this is `..` or `name @ ..`.
    fn is_rest(&self, pat: PatId) -> bool {
        match self.ast[pat].kind {
            PatKind::Binding { sub: Some(sub), .. } => self.ast[sub].kind == PatKind::Rest,
            kind => kind == PatKind::Rest,
        }
    }

    fn forbid_rest(&mut self, pat: PatId) -> PatId {
        if self.is_rest(pat) {
            let message =
                "`..` can stand once in a tuple or slice pattern, and be named in a slice";
            self.reject(self.error_at(self.ast[pat].span, message));
            self.ast[pat].kind = PatKind::Error;
        }
        pat
    }

    /// The elements in the parentheses or brackets here.
    fn pat_list(&mut self) -> List<PatId> {
        let (in_slice, mut seen_rest) = (self.at(T::OpenBracket), false);
        self.in_group(|p| {
            p.elements(|p| {
                let pat = p.alternatives();
                let allowed = !seen_rest && (in_slice || p.ast[pat].kind == PatKind::Rest);
                seen_rest |= p.is_rest(pat);
                Some(if allowed { pat } else { p.forbid_rest(pat) })
            })
        })
    }

    fn pat_kind(&mut self) -> PatKind {
        match self.kind {
            T::Underscore => {
                self.bump();
                PatKind::Wild
            }
            T::And | T::AndAnd => {
                let (lo, refs) = (self.pos, self.refs.len());
                self.eat_half(T::And, T::AndAnd);
                let mutable = self.eat(T::Mut);
                let pat = self.single_pat();
                if self.refs.len() > refs {
                    self.refs.push(Span::new(lo, lo + 1 + u32::from(mutable)));
                }
                PatKind::Reference { mutable, pat }
            }
            T::OpenParen => match self.pat_list() {
                pats if self.was_parenthesized(pats) && !self.is_rest(self.ast[pats][0]) => {
                    PatKind::Paren(self.ast[pats][0])
                }
                pats => PatKind::Tuple(pats),
            },
            T::OpenBracket => PatKind::Slice(self.pat_list()),
            T::DotDot | T::DotDotEq => self.range_pat(None),
            _ if self.at_binding() => self.binding(),
            _ if self.at_path() => self.path_pat(),
            kind if kind.is_literal() || kind == T::Minus => {
                let value = self.simple_constant();
                if self.at_range() { self.range_pat(Some(value)) } else { PatKind::Lit(value) }
            }
            _ => {
                self.expected("a pattern");
                PatKind::Error
            }
        }
    }

    fn at_range(&self) -> bool {
        matches!(self.kind, T::DotDot | T::DotDotEq | T::Ellipsis)
    }

    fn at_binding(&self) -> bool {
        use T::*;
        let continues = matches!(
            self.nth(1),
            PathSep | OpenParen | OpenBrace | DotDot | DotDotEq | Ellipsis | Not
        );
        self.at(Mut) || self.at(Ident) && !continues
    }

    fn binding(&mut self) -> PatKind {
        self.skip_ref();
        let mutable = self.eat(T::Mut);
        let name = self.name();
        if name.is_missing() {
            return PatKind::Error;
        }
        let sub = self.eat(T::At).then(|| self.pat_or_rest());
        let sub =
            sub.map(
                |sub| if self.ast[sub].kind == PatKind::Rest { sub } else { self.forbid_rest(sub) },
            );
        PatKind::Binding { mutable, name, sub }
    }

    fn path_pat(&mut self) -> PatKind {
        let lo = self.pos;
        let path = self.expr_path();
        match self.kind {
            T::OpenParen => PatKind::TupleStruct(path, self.pat_list()),
            T::OpenBrace => {
                let mut rest = false;
                let fields = self.in_group(|p| {
                    p.elements(|p| {
                        if !p.eat(T::DotDot) {
                            return p.attributed(|p, _| p.field_pat())?;
                        }
                        rest = true;
                        if !p.at_end() {
                            p.expected("`}` after `..`");
                        }
                        None
                    })
                });
                PatKind::Struct { path, fields, rest }
            }
            _ if self.at_range() => {
                let start = self.finish(lo, ExprKind::Path(path));
                self.range_pat(Some(start))
            }
            T::Not if self.nth(1).is_opening() => {
                self.skip_macro("a pattern");
                PatKind::Error
            }
            _ => PatKind::Path(path),
        }
    }

    fn field_pat(&mut self) -> Option<FieldPat> {
        let lo = self.pos;
        if matches!(self.kind, T::Ident | T::Int) && self.nth(1) == T::Colon {
            let name = self.bump_name();
            self.bump();
            return Some(FieldPat {
                name,
                pat: self.pat(),
                shorthand: false,
                span: self.since(lo),
            });
        }
        self.skip_ref();
        let (mutable, name) = (self.eat(T::Mut), self.name());
        let span = self.since(lo);
        let pat = self.ast.add(Pat { kind: PatKind::Binding { mutable, name, sub: None }, span });
        (!name.is_missing()).then_some(FieldPat { name, pat, shorthand: true, span })
    }

    fn range_pat(&mut self, start: Option<ExprId>) -> PatKind {
        let inclusive = self.range_operator();
        let has_end = self.kind.is_literal() || self.at(T::Minus) || self.at_path();
        let end = (has_end || inclusive).then(|| self.simple_constant());
        if start.or(end).is_none() {
            PatKind::Rest
        } else {
            PatKind::Range { start, end, inclusive }
        }
    }

    /// A literal, a negated literal or a path.
    pub(super) fn simple_constant(&mut self) -> ExprId {
        let lo = self.pos;
        let negated = self.eat(T::Minus);
        let start = self.pos;
        let kind = if self.kind.is_literal() {
            ExprKind::Lit(self.literal())
        } else if self.at_path() && !negated {
            ExprKind::Path(self.expr_path())
        } else {
            self.expected("a literal");
            ExprKind::Error
        };
        let value = self.finish(start, kind);
        if negated { self.finish(lo, ExprKind::Unary(UnaryOp::Neg, value)) } else { value }
    }
}
