//! Line tables, as LLVM's debug metadata.

use std::fmt::{self, Write};

use indexmap::IndexSet;
use riddle_base::Symbol;
use rustc_hash::FxBuildHasher;

use super::quoted;
use crate::lines::{Line, Lines, Location};

/// The text of each node; equal texts are one node, which prints as `!` and its index.
#[derive(Default)]
pub(super) struct Metadata {
    nodes: IndexSet<String, FxBuildHasher>,
    unit: Option<usize>,
}

impl Metadata {
    fn node(&mut self, text: String) -> usize {
        self.nodes.insert_full(text).0
    }

    fn file(&mut self, path: Symbol) -> usize {
        let path = quoted(path.as_str().as_bytes());
        self.node(format!("!DIFile(filename: {path}, directory: \"\")"))
    }

    /// The scope of the function `symbol`, or without one, of inlined copies.
    pub fn subprogram(&mut self, at: Location, symbol: Option<Symbol>) -> usize {
        let file = self.file(at.file);
        let unit = self.unit.unwrap_or_else(|| {
            self.node(format!(
                "distinct !DICompileUnit(language: DW_LANG_Rust, file: !{file}, \
                 producer: \"riddlec\", emissionKind: FullDebug)"
            ))
        });
        self.unit = Some(unit);
        let name = quoted(at.function.as_str().as_bytes());
        // Without a linkage name, `addr2line` names an inlined copy after the function around it.
        let own = symbol.map_or(format!("linkageName: {name}, "), |symbol| {
            let (symbol, line) = (quoted(symbol.as_str().as_bytes()), at.line);
            format!("linkageName: {symbol}, line: {line}, scopeLine: {line}, ")
        });
        self.node(format!(
            "distinct !DISubprogram(name: {name}, {own}scope: !{file}, file: !{file}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{unit})",
        ))
    }

    /// The location of `line`, in the function whose scope is `subprogram`.
    pub fn location(&mut self, line: Line, lines: &Lines, subprogram: usize) -> usize {
        let number = line.location.line;
        let text = match line.inlined_at.and_then(|call| lines.get(call)) {
            None => format!("!DILocation(line: {number}, scope: !{subprogram})"),
            Some(call) => {
                let call = self.location(call, lines, subprogram);
                let scope = self.subprogram(line.location, None);
                format!("!DILocation(line: {number}, scope: !{scope}, inlinedAt: !{call})")
            }
        };
        self.node(text)
    }

    pub fn write(&mut self, out: &mut String) -> fmt::Result {
        let mut flags = vec![r#"!{i32 7, !"PIC Level", i32 2}"#];
        if let Some(unit) = self.unit {
            writeln!(out, "!llvm.dbg.cu = !{{!{unit}}}")?;
            flags.push(r#"!{i32 7, !"Dwarf Version", i32 4}"#);
            flags.push(r#"!{i32 2, !"Debug Info Version", i32 3}"#);
        }
        let flags: Vec<_> =
            flags.iter().map(|&flag| format!("!{}", self.node(flag.into()))).collect();
        writeln!(out, "!llvm.module.flags = !{{{}}}", flags.join(", "))?;
        self.nodes
            .iter()
            .enumerate()
            .try_for_each(|(index, text)| writeln!(out, "!{index} = {text}"))
    }
}
