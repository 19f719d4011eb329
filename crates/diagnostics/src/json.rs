//! Diagnostics for programs, in the schema of `rustc --error-format json`.

use serde_json::{Value, json};

use crate::position::whole_lines;
use crate::{Diagnostic, Label, Location, Renderer, line_column};

impl Renderer<'_> {
    pub fn json(&self, diagnostic: &Diagnostic) -> Value {
        let labelled =
            |label: &Label, is_primary| self.span(label.at, is_primary, &label.message, None);
        let primary = diagnostic.primary.iter().map(|label| labelled(label, true));
        let spans = primary.chain(diagnostic.secondary.iter().map(|label| labelled(label, false)));
        let notes = diagnostic.notes.iter().map(|note| {
            let spans = note.at.iter().map(|&at| self.span(at, true, "", None));
            child(note.kind.as_str(), &note.message, spans.collect())
        });
        let fixes = diagnostic.fixes.iter().map(|fix| {
            let spans =
                fix.edits.iter().map(|edit| self.span(edit.at, true, "", Some(&edit.replacement)));
            child("help", &fix.message, spans.collect())
        });
        let code =
            diagnostic.code.map(|code| code.to_string()).or(diagnostic.lint.map(str::to_owned));
        json!({
            "$message_type": "diagnostic",
            "message": diagnostic.message,
            "code": code.map(|code| json!({ "code": code, "explanation": null })),
            "level": diagnostic.severity.as_str(),
            "spans": spans.collect::<Value>(),
            "children": notes.chain(fixes).collect::<Value>(),
            "rendered": self.human(diagnostic, annotate_snippets::Renderer::plain()) + "\n\n",
        })
    }

    fn span(
        &self,
        at: Location,
        is_primary: bool,
        label: &str,
        replacement: Option<&str>,
    ) -> Value {
        let (file, range) = self.resolve(at);
        let [start, end] =
            [range.start, range.end].map(|offset| line_column(self.db, file, offset));
        let text = file.text(self.db);
        let lines =
            (start.line..).zip(text[whole_lines(text, range)].lines()).map(|(number, line)| {
                let line_end = line.chars().count() as u32 + 1;
                json!({
                    "text": line,
                    "highlight_start": if number == start.line { start.column } else { 1 },
                    "highlight_end": if number == end.line { end.column } else { line_end },
                })
            });
        json!({
            "file_name": self.path(file),
            "byte_start": range.start,
            "byte_end": range.end,
            "line_start": start.line,
            "line_end": end.line,
            "column_start": start.column,
            "column_end": end.column,
            "is_primary": is_primary,
            "text": lines.collect::<Value>(),
            "label": (!label.is_empty()).then_some(label),
            "suggested_replacement": replacement,
            "suggestion_applicability": replacement.map(|_| "MachineApplicable"),
            "expansion": null,
        })
    }
}

fn child(level: &str, message: &str, spans: Value) -> Value {
    json!({
        "message": message,
        "code": null,
        "level": level,
        "spans": spans,
        "children": [],
        "rendered": null,
    })
}
