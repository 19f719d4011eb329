//! The data behind `std::panic::Location`.
//!
//! An entry is four `u32`s: line, column, how far on from the entry its file's name lies, and that
//! name's length. So a table needs no relocations, and costs nothing when the program starts.

use riddle_base::{Db, File};
use riddle_diagnostics::line_column;
use riddle_lir::Data;

use crate::global::{LocationTable, read_only};

pub(crate) const ENTRY_BYTES: u32 = 16;

impl LocationTable {
    pub fn resolve(&self, db: &dyn Db) -> Data {
        let entries_len = self.sites.len() * ENTRY_BYTES as usize;
        let (mut bytes, mut names) = (Vec::with_capacity(entries_len), Vec::new());
        let mut latest: Option<(File, usize)> = None;
        for &site in &self.sites {
            let (file, range) = riddle_hir::locate(db, site);
            let start =
                latest.filter(|latest| latest.0 == file).map_or(names.len(), |latest| latest.1);
            if start == names.len() {
                names.extend(file.path(db).to_string_lossy().bytes());
                latest = Some((file, start));
            }
            let start_of_site = line_column(db, file, range.start);
            let name =
                [entries_len + start - bytes.len(), names.len() - start].map(|field| field as u32);
            bytes.extend(
                [start_of_site.line, start_of_site.column, name[0], name[1]]
                    .into_iter()
                    .flat_map(u32::to_le_bytes),
            );
        }
        bytes.append(&mut names);
        read_only(self.symbol, bytes, 4, Vec::new())
    }
}
