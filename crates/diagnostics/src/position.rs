//! From locations to bytes, and from bytes to lines and columns.

use line_index::{LineIndex, WideEncoding};
use riddle_base::{Db, File, Site, TextRange};

use crate::Location;

/// Finds the bytes of a site, which takes the parsed file.
pub type Locate = fn(&dyn Db, Site) -> (File, TextRange);

impl Location {
    pub fn resolve(self, db: &dyn Db, locate: Locate) -> (File, TextRange) {
        let narrow = |site, end: fn(TextRange) -> u32| {
            let (file, range) = locate(db, site);
            (file, TextRange::new(end(range), end(range)))
        };
        match self {
            Location::Site(site) => locate(db, site),
            Location::Before(site) => narrow(site, |range| range.start),
            Location::After(site) => narrow(site, |range| range.end),
            Location::Text(file, range) => (file, range),
        }
    }
}

/// Both count from 1. Columns count characters, and a byte order mark is not one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

#[riddle_base::query]
pub fn line_index(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(file.text(db))
}

pub fn line_column(db: &dyn Db, file: File, offset: u32) -> LineColumn {
    let (index, text) = (line_index(db, file), file.text(db));
    let bytes = index.line_col((text.floor_char_boundary(offset as usize) as u32).into());
    let column = index.to_wide(WideEncoding::Utf32, bytes).map_or(bytes.col, |wide| wide.col);
    let mark = u32::from(bytes.line == 0 && text.starts_with('\u{feff}'));
    LineColumn { line: bytes.line + 1, column: column.saturating_sub(mark) + 1 }
}

/// The whole lines that `range` touches, without a byte order mark or the last line ending.
pub(crate) fn whole_lines(text: &str, range: TextRange) -> std::ops::Range<usize> {
    let (start, end) = (range.start as usize, range.end as usize);
    let mark = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let first = text[..start].rfind('\n').map_or(mark.min(start), |newline| newline + 1);
    let rest = text[end..].split('\n').next().unwrap_or_default();
    first..end + rest.trim_end_matches('\r').len()
}
