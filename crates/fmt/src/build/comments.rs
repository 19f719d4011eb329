//! Places comments and keeps blank lines.
//!
//! A comment that ends its line still does afterwards, and one that has a line to itself keeps it.
//! Any other stays beside the token that follows it.

use riddle_syntax::TokenKind as T;

use super::Builder;
use crate::doc::Kind;

#[derive(Clone, Copy)]
struct Comment<'a> {
    text: &'a str,
    breaks_before: usize,
    /// No token follows it on its line.
    ends_line: bool,
    /// Nothing at all does.
    is_last: bool,
}

/// How many line breaks the white space at the start of `bytes` holds.
fn line_breaks<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| byte.is_ascii_whitespace()).filter(|&&byte| byte == b'\n').count()
}

impl<'a> Builder<'a> {
    fn breaks_before(&self, offset: u32) -> usize {
        line_breaks(self.text.as_bytes()[..offset as usize].iter().rev())
    }

    /// The next comment, if it comes before the next token.
    fn pending_comment(&self) -> Option<Comment<'a>> {
        let comment = self
            .tokens
            .comments
            .get(self.next_comment)
            .filter(|each| each.before <= self.position)?;
        let rest = &self.text.as_bytes()[comment.range.end as usize..];
        let is_at_end = self.kind_at(comment.before) == T::Eof;
        let to_token =
            (self.tokens.ranges[comment.before as usize].start - comment.range.end) as usize;
        Some(Comment {
            text: &self.text[comment.range.bytes()],
            breaks_before: self.breaks_before(comment.range.start),
            ends_line: is_at_end || rest[..to_token].contains(&b'\n'),
            is_last: line_breaks(rest.iter()) > 0,
        })
    }

    pub(super) fn has_comments(&self) -> bool {
        self.pending_comment().is_some()
    }

    /// Whether a comment before the next token forces a line break.
    pub(super) fn has_line_comments(&self) -> bool {
        self.pending_comment().is_some_and(|comment| comment.ends_line)
    }

    /// Writes a comment that ends its line, or is followed there only by others.
    fn end_comment(&mut self, comment: Comment<'a>) {
        self.next_comment += 1;
        if comment.is_last {
            return self.push(Kind::EndComment(comment.text));
        }
        self.space();
        self.push(Kind::Text(comment.text));
    }

    /// Writes the comments that end the line of the previous token.
    fn trailing_comments(&mut self) {
        while let Some(comment) =
            self.pending_comment().filter(|each| each.ends_line && each.breaks_before == 0)
        {
            self.end_comment(comment);
        }
    }

    /// Writes the comments that have lines to themselves.
    fn own_line_comments(&mut self, mut keeps_blank: bool) -> bool {
        while let Some(comment) = self.pending_comment().filter(|each| each.ends_line) {
            if comment.breaks_before > 0 {
                self.push(Kind::HardLine);
            }
            if keeps_blank && comment.breaks_before > 1 {
                self.push(Kind::BlankLine);
            }
            self.end_comment(comment);
            keeps_blank = true;
        }
        keeps_blank
    }

    /// Writes the comments that are followed on their line by a separator or a closing delimiter.
    pub(super) fn comments_after_element(&mut self) {
        while let Some(comment) = self.pending_comment().filter(|each| !each.ends_line) {
            self.next_comment += 1;
            if !self.previous().is_opening() || self.previous() == T::OpenBrace {
                self.space();
            }
            self.push(Kind::Text(comment.text));
        }
    }

    /// Writes the comments before a token at which the layout offers no line break.
    pub(super) fn comments_in_passing(&mut self) {
        if !self.has_comments() {
            return;
        }
        self.own_line_comments(false);
        let is_glued = matches!(
            self.kind_at(self.position),
            T::Comma | T::Semi | T::CloseParen | T::CloseBracket
        );
        let has_more = self.has_comments();
        self.comments_after_element();
        if has_more && !is_glued {
            self.space();
        }
    }

    /// A possible line break, with the comments around it.
    pub(super) fn line(&mut self, line: Kind<'a>) {
        self.trailing_comments();
        self.push(line);
        self.own_line_comments(false);
    }

    /// Like `line`, but a blank line stays, unless it would be the first thing in its delimiters.
    pub(super) fn line_keeping_blank(&mut self, line: Kind<'a>) {
        self.trailing_comments();
        self.push(line);
        if self.own_line_comments(!self.previous().is_opening()) {
            let breaks = match self.pending_comment() {
                Some(comment) => comment.breaks_before,
                None => self.breaks_before(self.tokens.ranges[self.position as usize].start),
            };
            if breaks > 1 {
                self.push(Kind::BlankLine);
            }
        }
    }

    /// Writes the comments before a closing delimiter or the end of the file.
    pub(super) fn last_comments(&mut self) {
        self.trailing_comments();
        self.own_line_comments(!self.previous().is_opening());
        if self.pending_comment().is_some_and(|comment| comment.breaks_before > 0) {
            self.push(Kind::HardLine);
        }
        self.comments_after_element();
    }
}
