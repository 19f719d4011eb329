//! Lays out types, patterns, paths, attributes and the headers of items. In these a token always
//! has one role, so its neighbours decide the spacing and no tree is needed.

use riddle_syntax::TokenKind as T;

use super::Builder;
use super::list::{LastComma, ListStyle};
use crate::doc::Kind;

/// Whether a path may end with this, so that arguments follow it directly.
fn ends_name(kind: T) -> bool {
    matches!(kind, T::Ident | T::SelfType | T::SelfValue | T::Super | T::Crate | T::Gt)
}

impl Builder<'_> {
    /// Whether a space stands between the previous token and the next.
    fn is_spaced(&self) -> bool {
        use T::*;
        match (self.previous(), self.kind_at(self.position)) {
            (And | AndAnd, And | AndAnd) | (Lt | Shl, Lt | Shl) => true,
            (_, Comma | Semi | Colon | Gt) | (Ident, Not) => false,
            (Not | Star | DotDot, Eq | As | Where | Or | For | OpenBrace) => true,
            (
                Lt | Shl | PathSep | And | AndAnd | Star | Question | Not | Pound | Minus | DotDot
                | DotDotEq,
                _,
            ) => false,
            (Pub, OpenParen) => {
                !matches!(self.kind_at(self.position + 1), Crate | Super | SelfValue | In)
            }
            (Fun | Unsafe, OpenParen) | (Impl | Use, Lt) => false,
            (Gt, OpenParen | Lt | Shl | PathSep) => self.closes_impl_params(),
            (previous, OpenParen | Lt | Shl | PathSep) => !ends_name(previous),
            (Float, DotDot | DotDotEq) => self.text_at(self.position - 1).ends_with('.'),
            (previous, DotDot | DotDotEq) => !ends_name(previous) && !previous.is_literal(),
            _ => true,
        }
    }

    /// Whether the previous token is the `>` of `impl<..>`.
    fn closes_impl_params(&self) -> bool {
        let mut depth = 0;
        for position in (0..self.position).rev() {
            depth += match self.kind_at(position) {
                T::Gt => 1,
                T::Lt => -1,
                T::Shl => -2,
                _ => 0,
            };
            if depth <= 0 {
                return self.kind_at(position.wrapping_sub(1)) == T::Impl;
            }
        }
        false
    }

    /// Writes the tokens before `end`.
    pub(super) fn plain(&mut self, end: u32) {
        self.plain_until(|this| this.position >= end);
    }

    /// Writes one element of a list.
    pub(super) fn plain_element(&mut self) {
        self.plain_until(|this| this.at(T::Comma) || this.at(T::Gt));
    }

    /// Writes tokens until `stops` holds outside any nested list, or the enclosing delimiter closes.
    pub(super) fn plain_until(&mut self, stops: impl Fn(&Self) -> bool) {
        let (first, start) = (self.position, self.parts.len());
        // The `<` of `<T as Trait>` opens no list.
        let (mut open_angles, mut has_alternatives) = (0u32, false);
        loop {
            let kind = self.kind_at(self.position);
            if kind.is_closing() || kind == T::Eof || open_angles == 0 && stops(self) {
                break;
            }
            match kind {
                _ if self.position == first => {}
                T::Or => {
                    has_alternatives = true;
                    self.line(Kind::Wrap);
                }
                T::Plus => self.indent(|this| this.line(Kind::Wrap)),
                _ if self.is_spaced() => self.space(),
                _ => {}
            }
            match kind {
                _ if let Some(id) = self.embedded.remove(&self.position) => self.expr(id),
                T::Lt
                    if self.position > first && !self.is_spaced()
                        || self.previous() == T::PathSep =>
                {
                    self.list(ListStyle::default(), Self::plain_element);
                }
                _ if kind.is_opening() => {
                    self.plain_list(kind, self.position > first && !self.is_spaced())
                }
                _ => {
                    open_angles = open_angles.saturating_add_signed(match kind {
                        T::Lt => 1,
                        T::Shl => 2,
                        T::Gt => -1,
                        _ => 0,
                    });
                    self.token();
                }
            }
        }
        if has_alternatives {
            self.alternatives(first, start);
        }
        if self.parts.len() > start + 1 {
            let doc = self.take(start);
            self.push(Kind::Group(doc));
        }
    }

    /// Alternatives fill their lines if all are simple, and otherwise get one each. They begin at
    /// the token `first` and at the part `start`.
    fn alternatives(&mut self, first: u32, start: usize) {
        let are_simple = !(first..self.position).any(|position| {
            matches!(
                self.kind_at(position),
                T::PathSep | T::OpenBrace | T::OpenBracket | T::Comma | T::DotDotEq
            )
        });
        for part in &mut self.parts[start..] {
            *part = match self.docs[*part].kind {
                Kind::Wrap if !are_simple => self.docs.make(Kind::Line(" ")),
                Kind::Group(_) if are_simple => self.docs.make(Kind::Flat(*part)),
                _ => *part,
            };
        }
    }

    fn plain_list(&mut self, open: T, is_attached: bool) {
        let is_use_group = matches!(self.previous(), T::PathSep | T::Use | T::Comma | T::OpenBrace);
        let follows_name = is_attached && ends_name(self.previous());
        let style = match open {
            T::OpenBrace if is_use_group => {
                ListStyle { fills: !self.holds_braces(), ..ListStyle::default() }
            }
            T::OpenBrace => ListStyle { is_padded: true, ..ListStyle::default() },
            T::OpenParen if follows_name => ListStyle::default(),
            T::OpenParen => ListStyle { comma: LastComma::MakesTuple, ..ListStyle::default() },
            _ => ListStyle { comma: LastComma::IfSeveral, ..ListStyle::default() },
        };
        if style.is_padded {
            self.list(style, Self::field)
        } else {
            self.list(style, Self::plain_element)
        }
    }

    fn holds_braces(&self) -> bool {
        (self.position + 1..self.partner()).any(|position| self.kind_at(position) == T::OpenBrace)
    }

    /// A field or a variant, with each attribute on a line of its own.
    pub(super) fn field(&mut self) {
        self.attributes();
        self.plain_element();
    }

    pub(super) fn attributes(&mut self) {
        while self.at(T::Pound) {
            self.attribute();
            self.line(Kind::HardLine);
        }
    }

    pub(super) fn attribute(&mut self) {
        while !self.at(T::OpenBracket) && !self.at(T::Eof) {
            self.token();
        }
        let close = self.partner();
        self.token();
        self.plain(close);
        self.token();
    }
}
