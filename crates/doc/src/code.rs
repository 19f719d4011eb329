//! Source text as coloured HTML: declarations with links, and examples.

use riddle_base::{Db, DefId, DefKind, Span};
use riddle_hir::{Res, declared_references, declaring_source, span_owner};
use riddle_syntax::{TokenKind, Tokens, lex};
use rustc_hash::FxHashMap;

use crate::{escape, push_escaped};

/// The most tokens of a constant's value that are shown.
const MAX_VALUE_TOKENS: u32 = 16;

/// The declaration of one item, which its fields and variants are part of.
pub struct Declaration<'db> {
    text: &'db str,
    tokens: &'db Tokens,
    span: Span,
    /// What each token names, by its position in the file.
    names: FxHashMap<u32, DefId>,
}

impl<'db> Declaration<'db> {
    pub fn of(db: &'db dyn Db, def: DefId) -> Self {
        let (source, owner) = (declaring_source(db, def), span_owner(def));
        let span = source.item(owner).map_or_else(Span::default, |item| item.span);
        let names = declared_references(db, owner).iter().filter_map(|&(at, res)| match res {
            Res::Def(named) => Some((span.lo + at.lo, named)),
            _ => None,
        });
        Self {
            text: source.file.text(db),
            tokens: &source.syntax.tokens,
            span,
            names: names.collect(),
        }
    }

    /// The item without its attributes, and without its body, its members or a long value.
    pub fn header(&self, kind: DefKind, link: &dyn Fn(DefId) -> Option<String>) -> String {
        let start = self.after_attributes(self.span.lo);
        let mut end = start;
        while end < self.span.hi {
            match self.tokens.kinds[end as usize] {
                TokenKind::OpenBrace | TokenKind::Semi => break,
                TokenKind::OpenParen if kind == DefKind::Struct && end > start + 1 => break,
                TokenKind::Eq if matches!(kind, DefKind::Const | DefKind::Static) => {
                    if kind == DefKind::Const && self.span.hi - end <= MAX_VALUE_TOKENS {
                        end = self.span.hi - 1;
                    }
                    break;
                }
                token if token.is_opening() => end = self.tokens.partners[end as usize] + 1,
                _ => end += 1,
            }
        }
        self.part(Span::new(start, end), link)
    }

    fn after_attributes(&self, mut index: u32) -> u32 {
        while self.tokens.kinds[index as usize] == TokenKind::Pound {
            index = self.tokens.partners[index as usize + 1].max(index) + 1;
        }
        index
    }

    /// These tokens of the file, without comments, and indented as if they started a line.
    pub fn part(&self, span: Span, link: &dyn Fn(DefId) -> Option<String>) -> String {
        let start = self.after_attributes(span.lo);
        let column =
            |offset: u32| self.text[..offset as usize].rsplit('\n').next().map_or(0, str::len);
        let mut margin = None;
        let mut html = String::new();
        for index in start..span.hi {
            let range = self.tokens.ranges[index as usize];
            let before = if index == start {
                range.start
            } else {
                self.tokens.ranges[index as usize - 1].end
            };
            match &self.text[before as usize..range.start as usize] {
                "" => {}
                gap if gap.contains('\n') => {
                    let margin = *margin
                        .get_or_insert_with(|| column(self.tokens.ranges[start as usize].start));
                    html += "\n";
                    html += &" ".repeat(column(range.start).saturating_sub(margin));
                }
                _ => html += " ",
            }
            let text = &self.text[range.bytes()];
            match self.names.get(&index).and_then(|&def| link(def)) {
                Some(address) => html += &crate::link(&address, text),
                None => push_token(&mut html, self.tokens.kinds[index as usize], text),
            }
        }
        html
    }
}

fn push_token(html: &mut String, kind: TokenKind, text: &str) {
    let (open, close) = match kind {
        _ if kind.is_literal() => ("<span class=\"literal\">", "</span>"),
        _ if kind.is_keyword() => ("<span class=\"keyword\">", "</span>"),
        _ => ("", ""),
    };
    *html += open;
    push_escaped(html, text);
    *html += close;
}

pub fn highlight(text: &str) -> String {
    let (tokens, _) = lex(text);
    let (mut html, mut done) = (String::new(), 0);
    for (&kind, range) in tokens.kinds.iter().zip(&tokens.ranges) {
        let Some(gap) = text.get(done..range.start as usize) else { continue };
        html += &match gap.trim() {
            "" => gap.to_owned(),
            _ => format!("<span class=\"comment\">{}</span>", escape(gap)),
        };
        push_token(&mut html, kind, &text[range.bytes()]);
        done = range.end as usize;
    }
    html
}
