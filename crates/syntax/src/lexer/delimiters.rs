//! Pairs delimiters, and repairs a file in which they do not balance.
//!
//! Counting says which kind of delimiter is missing or surplus; indentation says where.

use riddle_base::TextRange;

use crate::TokenKind::{self, *};
use crate::{SyntaxError, Tokens};

/// More errors than this are the echo of one mistake.
const MAX_ERRORS: usize = 5;

/// Fills in `tokens.partners`, first making the delimiters balance if they do not.
pub(super) fn pair(text: &str, tokens: &mut Tokens) -> Vec<SyntaxError> {
    if try_pair(tokens) {
        return Vec::new();
    }
    let mut repair = Repair::new(tokens);
    repair.run(text, tokens);
    *tokens = repair.output;
    try_pair(tokens);
    repair.errors.truncate(MAX_ERRORS);
    repair.errors
}

fn try_pair(tokens: &mut Tokens) -> bool {
    tokens.partners = vec![0; tokens.kinds.len()];
    let mut open = Vec::new();
    for (index, &kind) in tokens.kinds.iter().enumerate() {
        if !kind.is_opening() && !kind.is_closing() {
            continue;
        }
        if kind.is_opening() {
            open.push(index);
        } else {
            match open.pop() {
                Some(partner) if family(tokens.kinds[partner]) == family(kind) => {
                    tokens.partners[partner] = index as u32;
                    tokens.partners[index] = partner as u32;
                }
                _ => return false,
            }
        }
    }
    open.is_empty()
}

const CLOSERS: [TokenKind; 3] = [CloseParen, CloseBracket, CloseBrace];
const BRACES: usize = 2;

fn family(delimiter: TokenKind) -> usize {
    match delimiter {
        OpenParen | CloseParen => 0,
        OpenBracket | CloseBracket => 1,
        _ => BRACES,
    }
}

struct Open {
    kind: TokenKind,
    range: TextRange,
    /// Of the line that it is on.
    indent: usize,
}

struct Repair {
    output: Tokens,
    open: Vec<Open>,
    /// For each family, how many more opening delimiters there are than closing ones.
    missing: [i64; 3],
    errors: Vec<SyntaxError>,
}

impl Repair {
    fn new(tokens: &Tokens) -> Self {
        let mut missing = [0; 3];
        for &kind in &tokens.kinds {
            missing[family(kind)] += i64::from(kind.is_opening()) - i64::from(kind.is_closing());
        }
        Self { output: Tokens::default(), open: Vec::new(), missing, errors: Vec::new() }
    }

    fn run(&mut self, text: &str, tokens: &Tokens) {
        let (mut indent, mut end) = (0, 0);
        let mut comments = tokens.comments.iter().peekable();
        for (index, (&kind, &range)) in tokens.kinds.iter().zip(&tokens.ranges).enumerate() {
            let gap = &text[end..range.start as usize];
            let new_indent = gap.rfind('\n').map(|newline| gap.len() - newline - 1);
            (indent, end) = (new_indent.unwrap_or(indent), range.end as usize);
            while self.open.last().is_some_and(|open| self.ends_before(open, kind, new_indent)) {
                self.supply_closer();
            }
            let kind =
                if kind.is_closing() { self.close(kind, range, new_indent) } else { Some(kind) };
            while let Some(comment) = comments.next_if(|comment| comment.before as usize == index) {
                let before = self.output.kinds.len() as u32;
                self.output.comments.push(crate::Comment { before, ..*comment });
            }
            if let Some(kind) = kind {
                self.push(kind, range);
                self.open.extend(kind.is_opening().then_some(Open { kind, range, indent }));
            }
        }
    }

    /// Whether `open` should have been closed before a token that starts a line at `indent`.
    fn ends_before(&self, open: &Open, next: TokenKind, indent: Option<usize>) -> bool {
        let lacks_closer = self.missing[family(open.kind)] > 0;
        match next {
            Eof => true,
            _ if !lacks_closer => false,
            Semi => open.kind == OpenParen,
            _ if next.is_closing() => {
                family(next) != family(open.kind) && self.missing[family(next)] >= 0
                    || indent.is_some_and(|indent| indent < open.indent)
            }
            _ => indent.is_some_and(|indent| indent <= open.indent),
        }
    }

    /// The token that stands for this closing delimiter, if any does.
    fn close(
        &mut self,
        kind: TokenKind,
        range: TextRange,
        indent: Option<usize>,
    ) -> Option<TokenKind> {
        let surplus = self.missing[family(kind)] < 0;
        let fits = self.open.last().is_some_and(|open| {
            if family(open.kind) == family(kind) {
                !(surplus && indent.is_some_and(|indent| indent > open.indent))
            } else {
                !surplus || self.missing[family(open.kind)] > 0
            }
        });
        let Some(open) = self.open.pop_if(|_| fits) else {
            self.missing[family(kind)] += 1;
            let message = format!("this {} closes nothing", kind.describe());
            self.report(SyntaxError::new(range, message));
            return None;
        };
        let expected = CLOSERS[family(open.kind)];
        if expected != kind {
            self.missing[family(kind)] += 1;
            self.missing[family(expected)] -= 1;
            let message = format!("expected {}, found {}", expected.describe(), kind.describe());
            self.report(SyntaxError::new(range, message).secondary(open.range, "to close this"));
        }
        Some(expected)
    }

    fn supply_closer(&mut self) {
        let Some(open) = self.open.pop() else { return };
        let closer = CLOSERS[family(open.kind)];
        let end = self.output.ranges.last().map_or(0, |range| range.end);
        let at = TextRange::new(end, end);
        self.missing[family(closer)] -= 1;
        // Several that are missing at one place are one mistake.
        if self.output.ranges.last() != Some(&at) {
            let message = format!("this {} is never closed", open.kind.describe());
            let hint = format!("a {} may be missing here", closer.describe());
            self.report(SyntaxError::new(open.range, message).secondary(at, hint));
        }
        self.push(closer, at);
    }

    fn report(&mut self, error: SyntaxError) {
        self.output.repairs.push(self.output.kinds.len() as u32);
        self.errors.push(error);
    }

    fn push(&mut self, kind: TokenKind, range: TextRange) {
        self.output.kinds.push(kind);
        self.output.ranges.push(range);
    }
}
