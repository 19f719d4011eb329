//! Rust that is not Riddle. Each habit gets one error, with a fix where there is a Riddle
//! spelling, and is then parsed as that spelling so that checking can go on.

use super::*;

impl Parser<'_> {
    /// The bytes of `span` and the white space after it.
    pub(super) fn with_space_after(&self, span: Span) -> TextRange {
        let TextRange { start, end } = self.range(span);
        TextRange::new(
            start,
            (self.text.len() - self.text[end as usize..].trim_start().len()) as u32,
        )
    }

    fn with_space_before(&self, span: Span) -> TextRange {
        let TextRange { start, end } = self.range(span);
        TextRange::new(self.text[..start as usize].trim_end_matches([' ', '\t']).len() as u32, end)
    }

    /// `fun`, or `fn` in its place.
    pub(super) fn eat_fun(&mut self) -> bool {
        if self.nth_is_word(0, "fn") {
            let error = self.error_at(self.here(), "Riddle spells `fn` as `fun`");
            self.report(error.fix("write `fun`", &[(self.range(self.here()), "fun")]));
            self.kind = T::Fun;
        }
        self.eat(T::Fun)
    }

    fn report_lifetime(&mut self, span: Span, removed: TextRange) {
        let error = self.error_at(span, "Riddle has no lifetime syntax");
        self.report(error.label("every borrow is inferred").fix("remove it", &[(removed, "")]));
    }

    /// The token after `'a` or `'a: 'b + 'c` at `pos`.
    fn after_lifetime(&self, mut pos: u32) -> u32 {
        pos += 1;
        while matches!(self.kind_at(pos), T::Colon | T::Plus) && self.kind_at(pos + 1) == T::Label {
            pos += 2;
        }
        pos
    }

    #[inline]
    pub(super) fn skip_lifetime(&mut self) -> bool {
        let found = self.at(T::Label);
        if found {
            let span = Span::new(self.pos, self.after_lifetime(self.pos));
            let comma = u32::from(self.kind_at(span.hi) == T::Comma);
            self.report_lifetime(span, self.with_space_after(Span::new(span.lo, span.hi + comma)));
            self.jump(span.hi);
        }
        found
    }

    /// The lifetimes that come first in the angle brackets that `open` starts.
    pub(super) fn skip_lifetime_arguments(&mut self, open: u32) {
        let (lo, mut hi) = (self.pos, self.pos);
        while self.at(T::Label) {
            hi = self.after_lifetime(self.pos);
            self.jump(hi);
            self.eat(T::Comma);
        }
        if hi > lo {
            let removed = if self.at(T::Gt) && self.kind_at(open - 1) != T::Use {
                let turbofish = u32::from(self.kind_at(open - 1) == T::PathSep);
                self.range(Span::new(open - turbofish, self.pos + 1))
            } else {
                self.with_space_after(self.since(lo))
            };
            self.report_lifetime(Span::new(lo, hi), removed);
        }
    }

    /// A lifetime among bounds. The fix takes one of the separators around it too.
    pub(super) fn skip_lifetime_bound(&mut self) -> bool {
        let found = self.at(T::Label);
        if found {
            let span = Span::new(self.pos, self.after_lifetime(self.pos));
            let removed = match (self.kind_at(span.lo - 1), self.kind_at(span.hi)) {
                (T::Plus, _) => self.with_space_before(Span::new(span.lo - 1, span.hi)),
                (_, T::Plus) => self.with_space_after(Span::new(span.lo, span.hi + 1)),
                // A `where` predicate keeps its colon.
                (T::Colon, _) if !self.in_parameter_list(span.lo - 1) => {
                    self.with_space_before(span)
                }
                _ => self.range(Span::new(span.lo - 1, span.hi)),
            };
            self.report_lifetime(span, removed);
            self.jump(span.hi);
        }
        found
    }

    /// Whether no `where` comes between the start of this item's header and `pos`.
    fn in_parameter_list(&self, pos: u32) -> bool {
        let before = self.tokens.kinds[..pos as usize].iter().rev().take(256);
        let mut header =
            before.take_while(|kind| !matches!(kind, T::OpenBrace | T::CloseBrace | T::Semi));
        !header.any(|&kind| kind == T::Where)
    }

    /// `'a: 'b,` in a `where` clause.
    pub(super) fn skip_lifetime_predicate(&mut self) -> bool {
        let found = self.skip_lifetime();
        if found {
            self.eat(T::Comma);
        }
        found
    }

    /// `for<'a>`
    #[inline]
    pub(super) fn skip_binder(&mut self) {
        if self.at(T::For) && self.nth(1) == T::Lt && self.nth(2) == T::Label {
            let lo = self.pos;
            self.jump(lo + 2);
            self.skip_until(|p| !matches!(p.kind, T::Label | T::Comma));
            self.expect(T::Gt);
            self.report_lifetime(self.since(lo), self.with_space_after(self.since(lo)));
        }
    }

    /// `|a, b| body`
    pub(super) fn rust_closure(&mut self, is_move: bool) -> ExprKind {
        let open = self.here();
        self.eat_half(T::Or, T::OrOr);
        let params = self.lambda_params(T::Or);
        let close = self.pos;
        if !self.expect(T::Or) {
            return ExprKind::Error;
        }
        if self.eat(T::Arrow) {
            self.ty();
        }
        let head = self.since(open.lo);
        let arrow = self.with_space_after(self.since(close));
        let (slot, body) = (self.errors.len(), self.expr());
        let error = self.error_at(head, "Riddle writes a closure as `[parameters -> body]`");
        let end = (self.previous_end(), "]");
        let error = if params.is_empty() {
            error.fix("use brackets", &[(self.with_space_after(head), "[ -> "), end])
        } else {
            error.fix("use brackets", &[(self.range(open), "["), (arrow, " -> "), end])
        };
        self.report(error);
        if self.errors.len() > slot {
            self.errors[slot..].rotate_right(1);
        }
        ExprKind::Lambda { is_move, params, body }
    }

    #[inline]
    pub(super) fn skip_ref(&mut self) {
        if matches!(self.nth(1), T::Ident | T::Mut) && self.nth_is_word(0, "ref") {
            let lo = self.pos;
            self.bump();
            self.eat(T::Mut);
            self.refs.push(self.since(lo));
        }
    }

    /// Reports the `ref` patterns after the first `known`, which all match against `scrutinee`.
    #[inline]
    pub(super) fn report_refs(&mut self, known: usize, scrutinee: Option<ExprId>) {
        if self.refs.len() <= known {
            return;
        }
        let refs = self.refs.split_off(known);
        let error = self.error_at(refs[0], "Riddle has no `ref` patterns");
        let mut edits: Vec<_> =
            refs.iter().map(|&span| (self.with_space_after(span), "")).collect();
        // Where a `&` pattern goes, a reference is being matched already.
        if refs.iter().all(|span| self.kind_at(span.lo) == T::Ident) {
            let Some(scrutinee) = scrutinee else {
                return self.reject(error.help("bind the value, and then borrow it"));
            };
            edits.extend(self.borrowing(scrutinee, refs.iter().any(|span| span.hi - span.lo > 1)));
        }
        edits.sort();
        edits.dedup();
        self.reject(error.fix("match on a reference instead", &edits));
        // The bindings get the error type, since they lack the `&` that their uses expect.
        if let Some(scrutinee) = scrutinee {
            let written = self.ast[scrutinee];
            let b = &mut crate::expand::Builder::new(&mut self.ast, written.span);
            if !written.kind.is_block_like() {
                let (value, error) = (b.expr(written.kind), b.expr(ExprKind::Error));
                let block = b.block(&[value], Some(error));
                self.ast[scrutinee] = self.ast[block];
            }
        }
    }

    /// The edits that put `&` or `&mut` before `expr`.
    fn borrowing(&self, expr: ExprId, mutable: bool) -> Vec<(TextRange, &'static str)> {
        let TextRange { start, end } = self.range(self.ast[expr].span);
        let (before, after) = (TextRange::new(start, start), TextRange::new(end, end));
        match self.ast[expr].kind {
            ExprKind::Binary(..) | ExprKind::Cast(..) | ExprKind::Range { .. } => {
                vec![(before, if mutable { "&mut (" } else { "&(" }), (after, ")")]
            }
            _ => vec![(before, if mutable { "&mut " } else { "&" })],
        }
    }

    /// Whether the `<` here, in an expression, opens type arguments that lack their `::`, which is
    /// reported. It says so only where reading comparisons would make no sense.
    pub(super) fn lacks_turbofish(&mut self) -> bool {
        use T::*;
        const MAX_TOKENS: usize = 32;
        let (mut pos, mut depth, mut has_comma) = (self.pos + 1, 1, false);
        for _ in 0..MAX_TOKENS {
            match self.kind_at(pos) {
                _ if depth == 0 => break,
                Lt => depth += 1,
                Gt => depth -= 1,
                Comma => has_comma = true,
                Ident | SelfType | PathSep | Underscore | And | Mut | Dyn | Int | OpenParen
                | OpenBracket => {}
                _ => return false,
            }
            pos = self.after_tree(pos);
        }
        let found = depth == 0
            && self.tokens.is_joint(pos - 1)
            && match self.kind_at(pos) {
                PathSep => !has_comma || self.tokens.is_joint(self.pos - 1),
                OpenParen => !has_comma || self.kind_at(pos + 1) == CloseParen,
                _ => false,
            };
        if found {
            let error = self.error_at(self.here(), "in an expression, type arguments follow `::`");
            self.report(error.fix("add `::`", &[(self.previous_end(), "::")]));
        }
        found
    }

    pub(super) fn skip_mut_on_field(&mut self) {
        if self.at(T::Mut) {
            let error = self.error_at(self.here(), "a field cannot be declared `mut`").code(14);
            let help = "a field can change whenever its owner can; to change it through `&`, \
                        keep it in a `Cell` or a `RefCell`";
            self.report(error.help(help));
            self.bump();
        }
    }

    fn async_error(&self) -> SyntaxError {
        self.error_at(self.here(), "Riddle has no `async`")
            .help("run concurrent work with `std::thread`")
    }

    pub(super) fn skip_async(&mut self) {
        if matches!(self.nth(1), T::Fun | T::Ident | T::Unsafe) && self.nth_is_word(0, "async") {
            self.reject(self.async_error());
            self.bump();
        }
    }

    #[inline]
    pub(super) fn at_async_block(&self) -> bool {
        (self.nth(1) == T::Move || self.nth(1) == T::OpenBrace && !self.restrictions.no_struct)
            && self.nth_is_word(0, "async")
    }

    pub(super) fn async_block(&mut self) -> ExprKind {
        self.reject(self.async_error());
        self.bump();
        self.eat(T::Move);
        self.expr();
        ExprKind::Error
    }

    /// A macro call whose name has been read, in a place where no macro can stand.
    pub(super) fn skip_macro(&mut self, place: &str) -> bool {
        let found = self.at(T::Not) && self.nth(1).is_opening();
        if found {
            let name = Span::new(self.pos - 1, self.pos + 1);
            self.reject(self.error_at(name, format!("no macro expands to {place}")).code(400));
            self.jump(self.after_tree(self.pos + 1));
        }
        found
    }

    fn at_macro_call(&self) -> bool {
        let mut ahead = (1..).map(|ahead| self.nth(ahead));
        ahead.find(|kind| !matches!(kind, T::PathSep | T::Ident)) == Some(T::Not)
    }

    /// Explains why no item starts here.
    pub(super) fn unsupported_item(&mut self) {
        let word = if self.at(T::Ident) { self.text_at(self.pos) } else { "" };
        let error = |message: &str| self.error_at(self.here(), message);
        let error = match (word, self.nth(1)) {
            ("macro_rules", T::Not) => error("Riddle has no user-defined macros")
                .code(400)
                .help("write a generic function instead"),

            (_, T::Not | T::PathSep) if !word.is_empty() && self.at_macro_call() => {
                error("no macro expands to an item").code(400)
            }
            ("func" | "function" | "def", T::Ident) => {
                self.unexpected("an item").fix("write `fun`", &[(self.range(self.here()), "fun")])
            }
            _ if self.at(T::Let) => {
                self.unexpected("an item").help("a global is a `const` or a `static`")
            }
            _ if self.at(T::Semi) => {
                self.unexpected("an item").fix("remove it", &[(self.range(self.here()), "")])
            }
            _ => self.unexpected("an item"),
        };
        self.fail(error);
        if !word.is_empty() {
            self.bump();
        }
    }
}
