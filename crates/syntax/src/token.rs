//! Tokens and comments.

use riddle_base::{Span, TextRange};

macro_rules! token_kinds {
    (
        words { $($word:ident $description:literal)* }
        keywords { $($keyword:ident $spelling:literal)* }
        punctuation { $($mark:ident $text:literal)* }
    ) => {
        /// `>` is always a token of its own: see [`Tokens::is_joint`]. Words such as `fn`, `static`,
        /// `ref` and `safe` are identifiers, which mean more only where they start a construct.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $($word,)* $($keyword,)* $($mark,)*
        }

        impl TokenKind {
            pub const KEYWORDS: &[&str] = &[$($spelling),*];
            pub(crate) const KEYWORD_KINDS: &[TokenKind] = &[$(TokenKind::$keyword),*];

            #[inline]
            pub fn keyword(word: &str) -> Option<TokenKind> {
                match word {
                    $($spelling => Some(TokenKind::$keyword),)*
                    _ => None,
                }
            }

            pub fn is_keyword(self) -> bool {
                matches!(self, $(TokenKind::$keyword)|*)
            }

            /// How a message names it.
            pub fn describe(self) -> &'static str {
                match self {
                    $(TokenKind::$word => $description,)*
                    $(TokenKind::$keyword => concat!("`", $spelling, "`"),)*
                    $(TokenKind::$mark => concat!("`", $text, "`"),)*
                }
            }
        }
    };
}

token_kinds! {
    words {
        Ident "a name" Label "a label" Int "an integer" Float "a number" Char "a character"
        Byte "a byte" Str "a string" ByteStr "a byte string" CStr "a C string"
        Error "a malformed token" Eof "the end of the file"
    }
    keywords {
        As "as" Break "break" Const "const" Continue "continue" Crate "crate" Dyn "dyn" Else "else"
        Enum "enum" Extern "extern" False "false" For "for" Fun "fun" If "if" Impl "impl" In "in"
        Let "let" Loop "loop" Match "match" Mod "mod" Move "move" Mut "mut" Pub "pub"
        Return "return" SelfValue "self" SelfType "Self" Struct "struct" Super "super"
        Trait "trait" True "true" Type "type" Unsafe "unsafe" Use "use" Where "where" While "while"
        Underscore "_"
    }
    punctuation {
        OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
        Comma "," Semi ";" Colon ":" PathSep "::" Dot "." DotDot ".." DotDotEq "..=" Ellipsis "..."
        Arrow "->" FatArrow "=>" Pound "#" Dollar "$" Question "?" At "@" Tilde "~"
        Eq "=" EqEq "==" Ne "!=" Lt "<" Le "<=" Gt ">" Not "!" AndAnd "&&" OrOr "||"
        Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Caret "^" And "&" Or "|" Shl "<<"
        PlusEq "+=" MinusEq "-=" StarEq "*=" SlashEq "/=" PercentEq "%=" CaretEq "^=" AndEq "&="
        OrEq "|=" ShlEq "<<="
    }
}

impl TokenKind {
    #[inline]
    pub fn is_opening(self) -> bool {
        matches!(self, TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace)
    }

    #[inline]
    pub fn is_closing(self) -> bool {
        matches!(self, TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace)
    }

    #[inline]
    pub fn is_literal(self) -> bool {
        use TokenKind::*;
        matches!(self, Int | Float | Char | Byte | Str | ByteStr | CStr | True | False)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    Plain,
    /// `///` or `/** */`
    OuterDoc,
    /// `//!` or `/*! */`
    InnerDoc,
    /// `//<`
    TrailingDoc,
    /// A `#!` first line.
    Shebang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comment {
    pub kind: CommentKind,
    /// Without the line ending.
    pub range: TextRange,
    /// The index of the token that follows it.
    pub before: u32,
}

/// The tokens of a file, which end with `Eof`.
///
/// Delimiters always balance: after reporting an error, the lexer drops a stray closing one, and
/// supplies a missing one with an empty range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub kinds: Vec<TokenKind>,
    pub ranges: Vec<TextRange>,
    /// For a delimiter, the index of the other one of its pair.
    pub partners: Vec<u32>,
    pub comments: Vec<Comment>,
    /// The tokens, in order, at which delimiters had to be repaired.
    pub repairs: Vec<u32>,
}

impl Tokens {
    /// The bytes of `span`. An empty span lies just after the token before it.
    pub fn range(&self, span: Span) -> TextRange {
        let at = |index: u32| self.ranges[(index as usize).min(self.ranges.len() - 1)];
        if span.lo < span.hi {
            return TextRange::new(at(span.lo).start, at(span.hi - 1).end);
        }
        let offset = span.lo.checked_sub(1).map_or(at(0).start, |before| at(before).end);
        TextRange::new(offset, offset)
    }

    /// Whether the next token starts where this one ends, as in `>>` and `>=`.
    pub fn is_joint(&self, index: u32) -> bool {
        let index = index as usize;
        self.ranges.get(index + 1).is_some_and(|next| next.start == self.ranges[index].end)
    }

    /// The first token that ends after `offset`, or else `Eof`.
    pub fn at_offset(&self, offset: u32) -> u32 {
        self.ranges.partition_point(|range| range.end <= offset).min(self.ranges.len() - 1) as u32
    }

    /// The comments between token `index` and the one before it.
    pub fn comments_before(&self, index: u32) -> &[Comment] {
        let rest = &self.comments[self.comments.partition_point(|c| c.before < index)..];
        &rest[..rest.partition_point(|comment| comment.before == index)]
    }
}
