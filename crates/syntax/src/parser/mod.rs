//! Recursive descent over balanced tokens.
//!
//! Only [`Parser::group`] steps over a closing delimiter, so an error never spreads beyond the
//! delimiters around it. After one, the parser is silent until the next item, statement or element.

mod attr;
mod control;
mod expr;
mod fields;
mod function;
mod generics;
mod habits;
mod item;
mod macro_call;
mod pat;
mod ty;

use riddle_base::{Span, Symbol, TextRange, sym};
use smallvec::SmallVec;

use crate::TokenKind::{self as T};
use crate::ast::*;
use crate::{Host, SyntaxError, Tokens, literal};

/// The greatest height of a tree. A link of a chain such as `a + b + c` counts one.
const MAX_HEIGHT: u32 = 4096;
/// What one level of nesting counts towards [`MAX_HEIGHT`].
const NESTING_COST: u32 = 4;

type Nodes<N> = SmallVec<[N; 4]>;

/// What the surroundings forbid. Delimiters lift each restriction.
#[derive(Clone, Copy, Default)]
struct Restrictions {
    /// In a condition, `Name {` starts the block.
    no_struct: bool,
    /// In a lambda's parameters, `->` starts the body.
    no_result: bool,
}

pub(crate) struct Parser<'a> {
    pub text: &'a str,
    pub tokens: &'a Tokens,
    /// Absent where nothing is expanded: for the formatter, and in code that `#[cfg]` removes.
    host: Option<&'a dyn Host>,
    pub ast: Ast,
    pub errors: Vec<SyntaxError>,
    /// Counts the errors, shown or not, that left something out of the tree.
    pub failures: u32,
    pos: u32,
    /// The token at `pos`, or the second half of it after `&&` or `<<` was split.
    kind: T,
    /// What ends the innermost group.
    closer: T,
    restrictions: Restrictions,
    recovering: bool,
    depth: u32,
    /// The depth of the lowest node of the expression being parsed.
    peak: u32,
    too_deep: bool,
    /// Inside a deferred body, where no item can be declared.
    pub deferred: bool,
    item_blocks: Vec<ExprId>,
    /// Each `ref`, and each `&` around one, in patterns whose scrutinee has not been seen yet.
    refs: Vec<Span>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: &'a Tokens, host: Option<&'a dyn Host>, pos: u32) -> Self {
        Self {
            text,
            tokens,
            host,
            ast: Ast::default(),
            errors: Vec::new(),
            failures: 0,
            pos,
            kind: tokens.kinds[pos as usize],
            closer: T::Eof,
            restrictions: Restrictions::default(),
            recovering: false,
            depth: 0,
            peak: 0,
            too_deep: false,
            deferred: false,
            item_blocks: Vec::new(),
            refs: Vec::new(),
        }
    }

    #[inline]
    fn jump(&mut self, pos: u32) {
        self.pos = pos;
        self.kind = self.kind_at(pos);
    }

    #[inline]
    fn kind_at(&self, pos: u32) -> T {
        self.tokens.kinds.get(pos as usize).copied().unwrap_or(T::Eof)
    }

    #[inline]
    fn nth(&self, ahead: u32) -> T {
        self.kind_at(self.pos + ahead)
    }

    #[inline]
    fn bump(&mut self) {
        self.jump(self.pos + 1);
    }

    #[inline]
    fn at(&self, kind: T) -> bool {
        self.kind == kind
    }

    #[inline]
    fn eat(&mut self, kind: T) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    /// Takes `single`, or the first half of `double`.
    fn eat_half(&mut self, single: T, double: T) -> bool {
        if self.at(double) {
            self.kind = single;
            return true;
        }
        self.eat(single)
    }

    fn text_at(&self, pos: u32) -> &'a str {
        self.tokens.ranges.get(pos as usize).map_or("", |range| &self.text[range.bytes()])
    }

    /// Whether the token `ahead` of this one is the identifier `word`.
    fn nth_is_word(&self, ahead: u32, word: &str) -> bool {
        self.nth(ahead) == T::Ident && self.text_at(self.pos + ahead) == word
    }

    #[inline]
    fn at_end(&self) -> bool {
        self.kind.is_closing() || self.at(T::Eof)
    }

    fn partner(&self, pos: u32) -> u32 {
        self.tokens.partners[pos as usize]
    }

    /// The token after the one at `pos`, or after the group that it opens.
    fn after_tree(&self, pos: u32) -> u32 {
        1 + if self.kind_at(pos).is_opening() { self.partner(pos) } else { pos }
    }

    fn skip_tree(&mut self) {
        self.jump(self.after_tree(self.pos));
    }

    /// Skips to where `stop` holds, or to the end of the group.
    fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        while !self.at_end() && !stop(self) {
            self.skip_tree();
        }
    }

    #[inline]
    fn since(&self, lo: u32) -> Span {
        Span::new(lo, self.pos.max(lo))
    }

    fn here(&self) -> Span {
        Span::new(self.pos, self.pos + 1)
    }

    fn range(&self, span: Span) -> TextRange {
        self.tokens.range(span)
    }

    /// The empty range just after the previous token.
    fn previous_end(&self) -> TextRange {
        self.range(Span::new(self.pos, self.pos))
    }

    fn starts_line(&self) -> bool {
        let gap = TextRange::new(self.previous_end().end, self.range(self.here()).start);
        self.text[gap.bytes()].contains('\n')
    }

    fn error_at(&self, span: Span, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.range(span), message)
    }

    /// Reports a mistake that the tree corrects, so that later stages can go on as usual.
    fn report(&mut self, error: SyntaxError) {
        if !self.too_deep && !self.recovering {
            self.errors.push(error);
        }
    }

    /// Reports code that was understood but has no meaning.
    fn reject(&mut self, error: SyntaxError) {
        self.failures += 1;
        self.report(error);
    }

    /// Reports that the parser has lost its way.
    #[cold]
    fn fail(&mut self, error: SyntaxError) {
        self.failures += 1;
        // The lexer has already reported what is probably the cause.
        if self.tokens.repairs.is_empty() && !self.at(T::Error) {
            self.report(error);
        }
        self.recovering = true;
    }

    fn unexpected(&self, expected: &str) -> SyntaxError {
        let found = match self.kind {
            T::Ident | T::Label | T::Int | T::Float => format!("`{}`", self.text_at(self.pos)),
            kind if kind.is_keyword() && kind != T::Underscore => {
                format!("the keyword {}", kind.describe())
            }
            kind => kind.describe().to_owned(),
        };
        let span = if self.at(T::Eof) { self.since(self.pos) } else { self.here() };
        self.error_at(span, format!("expected {expected}, found {found}"))
            .label(format!("expected {expected}"))
    }

    #[cold]
    fn expected(&mut self, what: &str) {
        self.fail(self.unexpected(what));
    }

    #[inline]
    fn expect(&mut self, kind: T) -> bool {
        let found = self.eat(kind);
        if !found {
            self.expected(kind.describe());
        }
        found
    }

    /// Reports a separator that was left out at the end of a line, with a fix.
    fn missing(&mut self, separator: &str) {
        let at = self.previous_end();
        let error = SyntaxError { range: at, ..self.unexpected(&format!("`{separator}`")) };
        self.fail(error.fix(format!("add `{separator}`"), &[(at, separator)]));
    }

    /// Ends a statement or an item, skipping what remains of it after an error.
    fn semicolon(&mut self) {
        if self.eat(T::Semi) {
            return;
        }
        if !self.recovering && (self.at_end() || self.starts_line()) {
            return self.missing(";");
        }
        self.expected("`;`");
        self.skip_until(|p| p.at(T::Semi) || p.starts_line() && (p.at(T::Let) || p.at_item()));
        self.eat(T::Semi);
    }

    /// Parses the inside of the group that `open` starts, or gives the default if it is not here.
    #[inline]
    fn group<R: Default>(&mut self, open: T, inside: impl FnOnce(&mut Self) -> R) -> R {
        if self.at(open) {
            return self.in_group(inside);
        }
        self.expected(open.describe());
        R::default()
    }

    /// Parses the inside of the group that starts here.
    #[inline]
    fn in_group<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let close = self.partner(self.pos);
        let outer = std::mem::take(&mut self.restrictions);
        let outer_closer = self.closer;
        self.closer = self.kind_at(close);
        let was_recovering = self.recovering;
        self.bump();
        let result = inside(self);
        if self.pos != close {
            self.expected(self.closer.describe());
        }
        self.closer = outer_closer;
        self.restrictions = outer;
        self.recovering = was_recovering;
        self.jump(close + 1);
        result
    }

    /// Calls `element` for each comma-separated element up to the end of the group.
    #[inline]
    fn each_element(&mut self, mut element: impl FnMut(&mut Self)) {
        while !self.at_end() {
            let start = self.pos;
            element(self);
            if self.eat(T::Comma) || self.at_end() || self.eat_semicolon_as_comma() {
                continue;
            }
            if !self.recovering && self.pos > start && self.starts_line() && !self.at(T::Semi) {
                self.missing(",");
                continue;
            }
            self.expected(&format!("`,` or {}", self.closer.describe()));
            self.skip_until(|p| p.at(T::Comma));
            self.eat(T::Comma);
        }
    }

    /// Takes a `;` between fields, variants or arms, which is reported.
    fn eat_semicolon_as_comma(&mut self) -> bool {
        let found = self.at(T::Semi) && !self.recovering && self.closer == T::CloseBrace;
        if found {
            let error = self.unexpected("`,`");
            self.report(error.fix("write `,`", &[(self.range(self.here()), ",")]));
            self.bump();
        }
        found
    }

    /// The comma-separated elements up to the end of the group, less those that are `None`.
    #[inline]
    fn elements<N: Node>(&mut self, mut element: impl FnMut(&mut Self) -> Option<N>) -> List<N> {
        let mut nodes = Nodes::new();
        self.each_element(|p| nodes.extend(element(p)));
        self.ast.list(&nodes)
    }

    /// Whether the group that has just been parsed held one element and no comma.
    fn was_parenthesized<N>(&self, elements: List<N>) -> bool {
        elements.len() == 1 && self.kind_at(self.pos - 2) != T::Comma
    }

    /// Runs `parse` one level deeper, or gives `None` past the limit.
    #[inline]
    fn nested<R>(&mut self, parse: impl FnOnce(&mut Self) -> R) -> Option<R> {
        self.depth += NESTING_COST;
        let outer_peak = std::mem::replace(&mut self.peak, self.depth);
        let result = self.within_limit().then(|| parse(self));
        self.peak = self.peak.max(outer_peak);
        self.depth -= NESTING_COST;
        result
    }

    /// Notes that all that the current `nested` call has parsed becomes the child of a new node.
    #[inline]
    fn lengthen_chain(&mut self) -> bool {
        self.peak += 1;
        self.within_limit()
    }

    #[inline]
    fn within_limit(&mut self) -> bool {
        if self.peak > MAX_HEIGHT {
            self.give_up();
        }
        self.peak <= MAX_HEIGHT
    }

    #[cold]
    fn give_up(&mut self) {
        if !self.too_deep {
            let error = self.error_at(self.here(), "this code is nested too deeply").help(format!(
                "the limit is {} levels, or a chain of {MAX_HEIGHT} operations; name some parts with `let`",
                MAX_HEIGHT / NESTING_COST,
            ));
            self.errors.push(error);
        }
        self.too_deep = true;
        self.failures += 1;
        self.skip_until(|_| false);
    }

    /// Takes this token as a name, whatever its kind.
    #[inline]
    fn bump_name(&mut self) -> Name {
        let text = self.text_at(self.pos);
        let name = Name {
            symbol: Symbol::new(text.strip_prefix("r#").unwrap_or(text)),
            span: self.here(),
        };
        self.bump();
        name
    }

    #[inline]
    fn name(&mut self) -> Name {
        if self.at(T::Ident) {
            return self.bump_name();
        }
        self.expected("a name");
        let misused = matches!(self.nth(1), T::Colon | T::OpenParen | T::Eq | T::Comma);
        if self.kind.is_keyword() && misused {
            return self.bump_name();
        }
        unnamed(self.since(self.pos))
    }

    /// Takes the literal token that is here.
    fn literal(&mut self) -> Id<Lit> {
        let decoded = literal::decode(self.kind, self.text, self.range(self.here()));
        let lit = decoded.unwrap_or_else(|error| {
            self.reject(*error);
            Lit::Error
        });
        self.bump();
        self.ast.add(lit)
    }
}

pub(crate) fn unnamed(span: Span) -> Name {
    Name { symbol: sym!(""), span }
}
