//! Lays out elements between delimiters: on one line, one to a line, or filling each line.

use riddle_syntax::TokenKind as T;

use super::Builder;
use crate::doc::{Doc, Kind, NEVER_FLAT};

#[derive(Clone, Copy, Default)]
pub(super) struct ListStyle {
    /// On one line, there is a space inside each delimiter.
    pub is_padded: bool,
    /// It is never on one line, unless it is empty.
    pub is_tall: bool,
    /// Broken, each line takes as many elements as fit.
    pub fills: bool,
    /// The last element may break inside while the others stay on the first line.
    pub hugs: bool,
    /// Its line breaks are those of the group around it.
    pub is_ungrouped: bool,
    /// The position of a format string. The elements before it share a line, as do those after it.
    pub format_string: Option<usize>,
    pub comma: LastComma,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum LastComma {
    #[default]
    IfBroken,
    /// After a lone element it makes a tuple, so it stays as it is.
    MakesTuple,
    /// A lone element gets none.
    IfSeveral,
    IfWritten,
    Never,
}

impl Builder<'_> {
    /// Whether the cursor is at the end of a list.
    fn at_close(&self, close: T) -> bool {
        self.at(close) || self.at(T::Eof)
    }

    /// Writes the list whose opening delimiter is at the cursor.
    pub(super) fn list(&mut self, style: ListStyle, element: impl FnMut(&mut Self)) {
        let close = match self.kind_at(self.position) {
            T::Lt => T::Gt,
            _ => self.kind_at(self.partner()),
        };
        let open = self.collect(Self::token);
        if self.at_close(close) && !self.has_line_comments() {
            self.parts.push(open);
            return self.empty_contents();
        }
        let edge = match style {
            ListStyle { is_tall: true, .. } => Kind::HardLine,
            ListStyle { is_padded, .. } => Kind::Line(if is_padded { " " } else { "" }),
        };
        let (inside, hugged) = self.elements(style, close, edge, element);
        let close = self.collect(Self::token);
        let parts = [open, self.docs.make(Kind::Indent(inside)), self.docs.make(edge), close];
        let vertical = self.docs.concat(&parts);
        match hugged {
            Some(inside) => {
                let hugged = self.docs.concat(&[open, inside, close]);
                self.push(Kind::Hug { hugged, vertical });
            }
            None if style.is_ungrouped => self.parts.push(vertical),
            None => self.push(Kind::Group(vertical)),
        }
    }

    /// Closes delimiters that hold at most some comments on their own line.
    pub(super) fn empty_contents(&mut self) {
        if self.has_comments() && self.previous() == T::OpenBrace {
            self.comments_after_element();
            self.space();
        }
        self.token();
    }

    /// The elements and separators, and also their hugged form if they have one.
    fn elements(
        &mut self,
        style: ListStyle,
        close: T,
        edge: Kind<'static>,
        mut element: impl FnMut(&mut Self),
    ) -> (Doc, Option<Doc>) {
        let start = self.parts.len();
        let between = if style.fills { Kind::Wrap } else { Kind::Line(" ") };
        let (mut count, mut last, mut has_comments) = (0, start, false);
        while !self.at_close(close) {
            has_comments |= self.has_line_comments();
            let line = if count == 0 { edge } else { between };
            if style.is_padded {
                self.line_keeping_blank(line)
            } else {
                self.line(line)
            }
            let before = self.position;
            last = self.parts.len();
            self.wrap(
                |doc| if style.fills { Kind::Flat(doc) } else { Kind::Group(doc) },
                &mut element,
            );
            if self.position == before {
                self.token();
            }
            count += 1;
            has_comments |= self.has_comments();
            self.separator(style.comma, close, count);
        }
        has_comments |= self.has_comments();
        let hugged = (style.hugs && !has_comments).then(|| self.hugged(start + 1, last)).flatten();
        if let Some(position) = style.format_string.filter(|_| !has_comments) {
            self.group_around(start, position);
        }
        self.last_comments();
        (self.take(start), hugged)
    }

    /// Makes a group of the elements after the one at `position`, and one of those before it. The
    /// parts from `start` on are a line break, an element and a comma in turn.
    fn group_around(&mut self, start: usize, position: usize) {
        let last = start + (self.parts.len() - start - 2) / 3 * 3 + 1;
        let middle = start + 3 * position + 1;
        for range in [middle + 3..last + 1, start + 1..middle.saturating_sub(2)] {
            if range.len() > 1 {
                let run = self.docs.concat(&self.parts[range.clone()]);
                self.parts.splice(range, [self.docs.make(Kind::Group(run))]);
            }
        }
    }

    /// The parts from `first` on one line, and then the element at `last`.
    fn hugged(&mut self, first: usize, last: usize) -> Option<Doc> {
        let others = self.docs.concat(self.parts.get(first..last)?);
        let parts = [self.docs.make(Kind::Flat(others)), self.parts[last]];
        (self.docs[others].flat < NEVER_FLAT).then(|| self.docs.concat(&parts))
    }

    fn separator(&mut self, comma: LastComma, close: T, count: usize) {
        if self.pending_stays_inline() {
            self.comments_after_element();
        }
        let is_rest = matches!(self.previous(), T::DotDot | T::Ellipsis) && close == T::CloseBrace
            || self.previous() == T::Ellipsis;
        let is_written = self.at(T::Comma);
        self.position += u32::from(is_written);
        match comma {
            _ if !self.at_close(close) => self.push(Kind::Text(if is_written { "," } else { "" })),
            LastComma::MakesTuple if count == 1 => {
                self.push(Kind::Text(if is_written { "," } else { "" }))
            }
            LastComma::IfSeveral if count == 1 => {}
            LastComma::IfWritten if !is_written => {}
            LastComma::Never => {}
            _ if is_rest => {}
            _ => self.push(Kind::IfBroken(",")),
        }
    }

    fn pending_stays_inline(&self) -> bool {
        self.has_comments() && !self.has_line_comments()
    }

    /// Writes the braces at the cursor, with `next` writing each statement, arm or item in turn.
    pub(super) fn braces(
        &mut self,
        line: Kind<'static>,
        mut next: impl FnMut(&mut Self) -> Option<()>,
    ) {
        let close = self.partner();
        self.token();
        if self.position == close && !self.has_line_comments() {
            return self.empty_contents();
        }
        self.indent(|this| {
            while this.position < close {
                this.member_after(line, &mut next);
            }
            this.last_comments();
        });
        self.push(line);
        self.token();
    }

    /// Writes the next attribute, or else what `next` does, on a line of its own.
    pub(super) fn member(&mut self, next: impl FnOnce(&mut Self) -> Option<()>) {
        self.member_after(Kind::HardLine, next);
    }

    fn member_after(&mut self, line: Kind<'static>, next: impl FnOnce(&mut Self) -> Option<()>) {
        if self.at(T::Semi) && !self.previous().is_opening() {
            return self.token();
        }
        let is_attribute = self.at(T::Pound);
        self.line_keeping_blank(if is_attribute { Kind::HardLine } else { line });
        if is_attribute {
            self.attribute();
        } else if self.at(T::Semi) || next(self).is_none() {
            self.token();
        }
    }
}
