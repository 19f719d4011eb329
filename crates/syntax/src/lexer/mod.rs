//! Text to tokens. Nothing is interned or decoded here, so unused code costs one pass over bytes.

mod delimiters;
mod words;

use memchr::{memchr, memchr2};
use riddle_base::TextRange;

use crate::TokenKind::{self, *};
use crate::{Comment, CommentKind, SyntaxError, Tokens};

/// Offsets are 32 bits wide.
const MAX_FILE_BYTES: usize = 1 << 30;

pub fn lex(text: &str) -> (Tokens, Vec<SyntaxError>) {
    let mut lexer =
        Lexer { text, pos: 0, tokens: Tokens::default(), errors: Vec::new(), cut: false };
    if text.len() > MAX_FILE_BYTES {
        lexer.errors.push(SyntaxError::new(TextRange::default(), "this file is larger than 1 GiB"));
    } else {
        lexer.run();
    }
    let Lexer { mut tokens, mut errors, cut, pos, .. } = lexer;
    tokens.kinds.push(Eof);
    tokens.ranges.push(TextRange::new(pos as u32, pos as u32));
    let unbalanced = delimiters::pair(text, &mut tokens);
    if !cut {
        errors.extend(unbalanced);
    }
    (tokens, errors)
}

struct Lexer<'a> {
    text: &'a str,
    pos: usize,
    tokens: Tokens,
    errors: Vec<SyntaxError>,
    /// An unclosed literal or comment swallowed text, and with it perhaps some delimiters.
    cut: bool,
}

pub(crate) fn starts_word(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

impl<'a> Lexer<'a> {
    fn run(&mut self) {
        self.tokens.kinds.reserve(self.text.len() / 4);
        self.tokens.ranges.reserve(self.text.len() / 4);
        self.preamble();
        let (bytes, mut pos) = (self.text.as_bytes(), self.pos);
        while let Some(&byte) = bytes.get(pos) {
            let start = pos;
            let kind;
            (kind, pos) = match byte {
                b' ' | b'\t' | b'\x0b'..=b'\r' => (None, pos + 1),
                b'\n' => (None, words::skip_spaces(bytes, pos + 1)),
                _ => match common_token(bytes, pos) {
                    Some((kind, end)) => (Some(kind), end),
                    None => self.token(pos),
                },
            };
            if let Some(kind) = kind {
                self.tokens.kinds.push(kind);
                self.tokens.ranges.push(TextRange { start: start as u32, end: pos as u32 });
            }
        }
        self.pos = pos;
    }

    fn preamble(&mut self) {
        if self.text.starts_with('\u{feff}') {
            self.pos = '\u{feff}'.len_utf8();
        }
        let after_mark = self.rest().strip_prefix("#!");
        if after_mark.is_some_and(|rest| !rest.trim_start().starts_with('[')) {
            self.line_comment(CommentKind::Shebang);
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.pos..]
    }

    #[inline]
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.pos + ahead).copied().unwrap_or(0)
    }

    fn since(&self, start: usize) -> TextRange {
        TextRange::new(start as u32, self.pos as u32)
    }

    /// Reads what [`common_token`] does not, and gives its end. A comment has no kind.
    #[inline(never)]
    fn token(&mut self, start: usize) -> (Option<TokenKind>, usize) {
        self.pos = start;
        let kind = match self.peek(0) {
            first @ (b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                Some(self.prefixed(first).unwrap_or_else(|| self.word()))
            }
            b'0'..=b'9' => Some(self.number()),
            b'"' => Some(self.string(0, Str)),
            b'\'' => Some(self.quote(0, Char)),
            b'/' => {
                self.comment();
                None
            }
            _ => self.unusual(),
        };
        (kind, self.pos)
    }

    fn skip_word(&mut self) {
        loop {
            self.pos = words::ascii_word(self.text.as_bytes(), self.pos).1;
            match self.rest().chars().next() {
                Some(c) if unicode_ident::is_xid_continue(c) => self.pos += c.len_utf8(),
                _ => return,
            }
        }
    }

    fn word(&mut self) -> TokenKind {
        let start = self.pos;
        self.skip_word();
        TokenKind::keyword(&self.text[start..self.pos]).unwrap_or(Ident)
    }

    /// A literal with a letter before its quote, or a raw identifier.
    fn prefixed(&mut self, first: u8) -> Option<TokenKind> {
        let kind = match first {
            b'b' => ByteStr,
            b'c' => CStr,
            _ => Str,
        };
        match (first, self.peek(1), self.peek(2)) {
            (b'b', b'\'', _) => Some(self.quote(1, Byte)),
            (b'b' | b'c', b'"', _) => Some(self.string(1, kind)),
            (b'b' | b'c', b'r', b'"' | b'#') => self.raw_string(2, kind),
            (b'r', b'#', _) if self.rest()[2..].starts_with(starts_word) => {
                self.pos += 2;
                self.skip_word();
                Some(Ident)
            }
            (b'r', b'"' | b'#', _) => self.raw_string(1, kind),
            _ => None,
        }
    }

    fn skip_digits(&mut self) {
        while matches!(self.peek(0), b'0'..=b'9' | b'_') {
            self.pos += 1;
        }
    }

    fn number(&mut self) -> TokenKind {
        // In `pair.0.1`, neither index is a fraction.
        let is_index = self.tokens.kinds.last() == Some(&Dot);
        let has_radix = self.peek(0) == b'0' && matches!(self.peek(1), b'x' | b'o' | b'b');
        let mut kind = Int;
        self.skip_digits();
        if !is_index && !has_radix {
            if self.peek(0) == b'.' && !self.rest()[1..].starts_with(|c| c == '.' || starts_word(c))
            {
                kind = Float;
                self.pos += 1;
                self.skip_digits();
            }
            let sign = usize::from(matches!(self.peek(1), b'+' | b'-'));
            if matches!(self.peek(0), b'e' | b'E') && self.peek(1 + sign).is_ascii_digit() {
                kind = Float;
                self.pos += 1 + sign;
            }
        }
        self.skip_word();
        kind
    }

    fn string(&mut self, prefix: usize, kind: TokenKind) -> TokenKind {
        let (start, bytes) = (self.pos, self.text.as_bytes());
        let mut at = start + prefix + 1;
        while let Some(offset) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
            at += offset + 1;
            if bytes[at - 1] == b'"' {
                self.pos = at;
                return kind;
            }
            at += 1;
        }
        self.unclosed(start, prefix + 1, "this string is never closed")
    }

    fn raw_string(&mut self, prefix: usize, kind: TokenKind) -> Option<TokenKind> {
        let start = self.pos;
        let hashes = self.rest()[prefix..].bytes().take_while(|&byte| byte == b'#').count();
        let opening = prefix + hashes + 1;
        if self.peek(opening - 1) != b'"' {
            return None;
        }
        let closing = format!("\"{}", "#".repeat(hashes));
        Some(match self.rest()[opening..].find(&closing) {
            Some(length) => {
                self.pos += opening + length + closing.len();
                kind
            }
            None => self.unclosed(start, opening, "this raw string is never closed"),
        })
    }

    fn unclosed(&mut self, start: usize, opening: usize, message: &str) -> TokenKind {
        let range = TextRange::new(start as u32, (start + opening) as u32);
        self.errors.push(SyntaxError::new(range, message).label("it starts here"));
        self.pos = self.text.len();
        self.cut = true;
        Error
    }

    /// A character, a byte or a label. The parser judges what lies between the quotes.
    fn quote(&mut self, prefix: usize, kind: TokenKind) -> TokenKind {
        let start = self.pos;
        self.pos += prefix + 1;
        if kind == Char && self.rest().starts_with(starts_word) {
            self.skip_word();
            if self.peek(0) != b'\'' {
                return Label;
            }
        }
        let mut chars = self.rest().char_indices();
        while let Some((offset, c)) = chars.next().filter(|&(_, c)| c != '\n') {
            if c == '\'' {
                self.pos += offset + 1;
                return kind;
            } else if c == '\\' {
                chars.next();
            }
        }
        let message = "this character literal is never closed";
        self.errors.push(SyntaxError::new(self.since(start), message).label("it starts here"));
        self.pos += self.rest().find('\n').unwrap_or(self.rest().len());
        self.cut = true;
        Error
    }

    fn comment(&mut self) {
        let kind = match [self.peek(1), self.peek(2), self.peek(3)] {
            [b'/', b'/', next] if next != b'/' => CommentKind::OuterDoc,
            [b'*', b'*', next] if next != b'*' && next != b'/' => CommentKind::OuterDoc,
            [_, b'!', _] => CommentKind::InnerDoc,
            [b'/', b'<', _] => CommentKind::TrailingDoc,
            _ => CommentKind::Plain,
        };
        if self.peek(1) == b'/' { self.line_comment(kind) } else { self.block_comment(kind) }
    }

    fn line_comment(&mut self, kind: CommentKind) {
        let (start, rest) = (self.pos, self.rest());
        let line = &rest[..memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
        let line = line.trim_end_matches('\r');
        // Where lines end in a bare carriage return, the comment would swallow the whole file.
        if line.len() == rest.trim_end_matches('\r').len()
            && let Some(at) = memchr(b'\r', line.as_bytes())
        {
            let range = TextRange::new((start + at) as u32, (start + at + 1) as u32);
            let error = SyntaxError::new(range, "a carriage return alone does not end a line");
            self.errors.push(error.help("save the file with LF or CRLF line ends"));
        }
        self.pos += line.len();
        self.push_comment(kind, start);
    }

    fn block_comment(&mut self, kind: CommentKind) {
        let (start, bytes) = (self.pos, self.text.as_bytes());
        let (mut at, mut depth) = (start + 2, 1usize);
        while depth > 0 {
            let Some(offset) = memchr2(b'*', b'/', &bytes[at..]) else {
                self.unclosed(start, 2, "this block comment is never closed");
                return;
            };
            at += offset;
            (depth, at) = match bytes.get(at..at + 2) {
                Some(b"/*") => (depth + 1, at + 2),
                Some(b"*/") => (depth - 1, at + 2),
                _ => (depth, at + 1),
            };
        }
        self.pos = at;
        self.push_comment(kind, start);
    }

    fn push_comment(&mut self, kind: CommentKind, start: usize) {
        let before = self.tokens.kinds.len() as u32;
        self.tokens.comments.push(Comment { kind, range: self.since(start), before });
    }

    /// A word or white space outside ASCII, or a run of characters that start no token.
    #[cold]
    fn unusual(&mut self) -> Option<TokenKind> {
        let (start, c) = (self.pos, self.rest().chars().next()?);
        self.pos += c.len_utf8();
        if starts_word(c) {
            self.skip_word();
            return Some(Ident);
        }
        if matches!(c, '\u{85}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}') {
            return None;
        }
        self.pos = self.text.len() - self.rest().trim_start_matches(c).len();
        let range = self.since(start);
        let message = format!("unexpected character `{}`", c.escape_debug());
        let error = SyntaxError::new(range, message);
        self.errors.push(match lookalike(c) {
            Some(plain) => error.fix(format!("it looks like `{plain}`"), &[(range, plain)]),
            None => error,
        });
        (!c.is_whitespace()).then_some(Error)
    }
}

/// What word processors and input methods put in place of ASCII.
fn lookalike(c: char) -> Option<&'static str> {
    Some(match c {
        '“' | '”' => "\"",
        '‘' | '’' => "'",
        '−' | '–' | '—' => "-",
        '；' | '\u{37e}' => ";",
        '，' => ",",
        '：' => ":",
        '（' => "(",
        '）' => ")",
        '×' => "*",
        '→' => "->",
        _ if c.is_whitespace() => " ",
        _ => return None,
    })
}

/// The kind and end of the token at `pos`, if it is punctuation or a plain ASCII word.
#[inline]
fn common_token(text: &[u8], pos: usize) -> Option<(TokenKind, usize)> {
    let byte = |pos: usize| text.get(pos).copied().unwrap_or(0);
    if matches!(byte(pos), b'a'..=b'z' | b'A'..=b'Z' | b'_') {
        let (kind, end) = words::ascii_word(text, pos);
        // It may go on outside ASCII, or be the prefix of a literal.
        return (!matches!(byte(end), b'"' | b'#' | b'\'' | 0x80..)).then_some((kind, end));
    }
    let bytes = text[pos..].first_chunk().copied().unwrap_or_else(|| [byte(pos), byte(pos + 1), 0]);
    punctuation(bytes).map(|(kind, length)| (kind, pos + length))
}

#[inline]
fn punctuation(bytes: [u8; 3]) -> Option<(TokenKind, usize)> {
    let or_assign = |plain, assign| if bytes[1] == b'=' { (assign, 2) } else { (plain, 1) };
    Some(match bytes {
        [b'(', ..] => (OpenParen, 1),
        [b')', ..] => (CloseParen, 1),
        [b'[', ..] => (OpenBracket, 1),
        [b']', ..] => (CloseBracket, 1),
        [b'{', ..] => (OpenBrace, 1),
        [b'}', ..] => (CloseBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semi, 1),
        [b':', b':', _] => (PathSep, 2),
        [b':', ..] => (Colon, 1),
        [b'.', b'.', b'='] => (DotDotEq, 3),
        [b'.', b'.', b'.'] => (Ellipsis, 3),
        [b'.', b'.', _] => (DotDot, 2),
        [b'.', ..] => (Dot, 1),
        [b'#', ..] => (Pound, 1),
        [b'$', ..] => (Dollar, 1),
        [b'?', ..] => (Question, 1),
        [b'@', ..] => (At, 1),
        [b'~', ..] => (Tilde, 1),
        [b'>', ..] => (Gt, 1),
        [b'=', b'>', _] => (FatArrow, 2),
        [b'=', ..] => or_assign(Eq, EqEq),
        [b'!', ..] => or_assign(Not, Ne),
        [b'<', b'<', b'='] => (ShlEq, 3),
        [b'<', b'<', _] => (Shl, 2),
        [b'<', ..] => or_assign(Lt, Le),
        [b'&', b'&', _] => (AndAnd, 2),
        [b'&', ..] => or_assign(And, AndEq),
        [b'|', b'|', _] => (OrOr, 2),
        [b'|', ..] => or_assign(Or, OrEq),
        [b'-', b'>', _] => (Arrow, 2),
        [b'-', ..] => or_assign(Minus, MinusEq),
        [b'+', ..] => or_assign(Plus, PlusEq),
        [b'*', ..] => or_assign(Star, StarEq),
        [b'/', b'/' | b'*', _] => return None,
        [b'/', ..] => or_assign(Slash, SlashEq),
        [b'%', ..] => or_assign(Percent, PercentEq),
        [b'^', ..] => or_assign(Caret, CaretEq),
        _ => return None,
    })
}
