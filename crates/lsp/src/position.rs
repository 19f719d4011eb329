//! Between byte offsets and the client's lines and columns.

use line_index::{LineCol, LineIndex, TextSize, WideEncoding, WideLineCol};
use lsp_types::{Position, Range};
use riddle_base::TextRange;

/// What a column counts; `None` is bytes.
pub type Encoding = Option<WideEncoding>;

#[derive(Clone, Copy)]
pub struct Positions<'a> {
    pub text: &'a str,
    pub index: &'a LineIndex,
    pub encoding: Encoding,
}

impl Positions<'_> {
    pub fn position(self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        let at = self.index.line_col(TextSize::new(offset as u32));
        let wide = self.encoding.and_then(|encoding| self.index.to_wide(encoding, at));
        Position::new(at.line, wide.map_or(at.col, |wide| wide.col))
    }

    pub fn range(self, range: TextRange) -> Range {
        Range::new(self.position(range.start), self.position(range.end))
    }

    /// `None` if there is no such line. A column past the end of its line means that end.
    pub fn offset(self, position: Position) -> Option<u32> {
        let Position { line, character } = position;
        let start = usize::from(self.index.offset(LineCol { line, col: 0 })?);
        let text = self.text[start..].lines().next().unwrap_or_default();
        let col = character.min(text.len() as u32);
        let col = match self.encoding {
            Some(encoding) => self.index.to_utf8(encoding, WideLineCol { line, col })?.col,
            None => col,
        };
        Some((start + text.floor_char_boundary(col as usize)) as u32)
    }

    /// Like `offset`, but a line past the last means the end of the text.
    pub fn nearest_offset(self, position: Position) -> u32 {
        self.offset(position).unwrap_or(self.text.len() as u32)
    }

    pub fn text_range(self, range: Range) -> TextRange {
        TextRange::new(self.nearest_offset(range.start), self.nearest_offset(range.end))
    }
}
