//! The buffers that the client has open, which hide the files on disk.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use line_index::LineIndex;
use lsp_types::{TextDocumentContentChangeEvent, Url};
use parking_lot::RwLock;
use riddle_base::Reader;
use rustc_hash::FxHashMap;

use crate::position::{Encoding, Positions};

pub struct Buffer {
    pub url: Url,
    pub version: i32,
    pub text: String,
    /// An edit could not be applied, so `text` is not what the user sees.
    pub is_lost: bool,
}

pub type Buffers = Arc<RwLock<FxHashMap<PathBuf, Buffer>>>;

pub fn reader(buffers: Buffers) -> Reader {
    Arc::new(move |path| {
        let open = buffers
            .read()
            .get(path)
            .filter(|_| !path.starts_with(riddle_driver::STD_ROOT))
            .map(|buffer| buffer.text.clone());
        open.map_or_else(|| read_as_shown(path), |text| Ok(text.into()))
    })
}

/// The text on disk as an editor shows it, which is without a byte order mark.
pub fn read_as_shown(path: &Path) -> Result<Cow<'static, str>, String> {
    let text = riddle_driver::read_source(path)?;
    Ok(text.strip_prefix('\u{feff}').map(|rest| rest.to_owned().into()).unwrap_or(text))
}

impl Buffer {
    pub fn apply(&mut self, change: TextDocumentContentChangeEvent, encoding: Encoding) {
        let Some(range) = change.range else {
            (self.text, self.is_lost) = (change.text, false);
            return;
        };
        let positions =
            Positions { text: &self.text, index: &LineIndex::new(&self.text), encoding };
        // Some clients name the start of the line after the last to mean the end.
        let is_just_past =
            range.end.character == 0 && range.end.line == positions.position(u32::MAX).line + 1;
        let end = positions.offset(range.end).or(is_just_past.then_some(self.text.len() as u32));
        match positions.offset(range.start).zip(end) {
            Some((start, end)) if start <= end && !self.is_lost => {
                self.text.replace_range(start as usize..end as usize, &change.text);
            }
            _ => self.is_lost = true,
        }
    }
}
