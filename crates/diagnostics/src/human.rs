//! Diagnostics for people: labelled excerpts of the source.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Snippet};
use riddle_base::{File, TextRange};

use crate::position::whole_lines;
use crate::{Diagnostic, Fix, Location, NoteKind, Renderer, Severity, line_column};

/// Something to show at some bytes of an excerpt.
type Mark<T> = (Range<usize>, T);

impl<'a> Renderer<'a> {
    pub(crate) fn human(
        &self,
        diagnostic: &Diagnostic,
        style: annotate_snippets::Renderer,
    ) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut title = level.primary_title(&diagnostic.message);
        if let Some(code) = diagnostic.code {
            title = title.id(code.to_string());
        }
        let primary = diagnostic.primary.iter().map(|label| (AnnotationKind::Primary, label));
        let secondary = diagnostic.secondary.iter().map(|label| (AnnotationKind::Context, label));
        let labels =
            primary.chain(secondary).map(|(kind, label)| (label.at, (kind, &*label.message)));
        let mut groups = vec![Group::with_title(title).elements(self.labelled(labels))];
        for note in &diagnostic.notes {
            let level = if note.kind == NoteKind::Help { Level::HELP } else { Level::NOTE };
            let group = match note.at {
                Some(at) => Group::with_title(level.secondary_title(printable(&note.message)))
                    .elements(self.labelled([(at, (AnnotationKind::Primary, ""))])),
                None => {
                    groups.remove(groups.len() - 1).element(level.message(printable(&note.message)))
                }
            };
            groups.push(group);
        }
        groups.extend(diagnostic.fixes.iter().map(|fix| self.suggestion(fix)));
        style.render(&groups)
    }

    fn labelled<'b>(
        &self,
        labels: impl IntoIterator<Item = (Location, (AnnotationKind, &'b str))>,
    ) -> Vec<Snippet<'b, Annotation<'b>>>
    where
        'a: 'b,
    {
        let annotation = |(range, (kind, message)): Mark<(AnnotationKind, &'b str)>| {
            kind.span(range).label(Some(message).filter(|message| !message.is_empty()))
        };
        let excerpts = self.excerpts(labels).into_iter();
        excerpts
            .map(|(snippet, marks)| snippet.annotations(marks.into_iter().map(annotation)))
            .collect()
    }

    fn suggestion<'b>(&self, fix: &'b Fix) -> Group<'b>
    where
        'a: 'b,
    {
        let excerpts = self.excerpts(fix.edits.iter().map(|edit| (edit.at, &edit.replacement)));
        let patched = excerpts.into_iter().map(|(snippet, marks)| {
            snippet.patches(marks.into_iter().map(|(range, text)| Patch::new(range, text)))
        });
        Group::with_title(Level::HELP.secondary_title(printable(&fix.message))).elements(patched)
    }

    /// For each file, the lines that hold its marks. The rest would only slow rendering down.
    fn excerpts<'b, T, S: Clone>(
        &self,
        marks: impl IntoIterator<Item = (Location, T)>,
    ) -> Vec<(Snippet<'b, S>, Vec<Mark<T>>)>
    where
        'a: 'b,
    {
        let mut files: Vec<(File, TextRange, Vec<Mark<T>>)> = Vec::new();
        for (location, value) in marks {
            let (file, range) = self.resolve(location);
            let index = files.iter().position(|known| known.0 == file).unwrap_or_else(|| {
                files.push((file, range, Vec::new()));
                files.len() - 1
            });
            let (_, cover, marks) = &mut files[index];
            *cover = TextRange::new(cover.start.min(range.start), cover.end.max(range.end));
            marks.push((range.bytes(), value));
        }
        let excerpt = |(file, cover, marks): (File, TextRange, Vec<Mark<T>>)| {
            let text: &'a str = file.text(self.db);
            let lines = whole_lines(text, cover);
            let shift = |(range, value): Mark<T>| {
                (range.start - lines.start..range.end - lines.start, value)
            };
            let marks = marks.into_iter().map(shift).collect();
            let first_line = line_column(self.db, file, cover.start).line as usize;
            (Snippet::source(&text[lines]).line_start(first_line).path(self.path(file)), marks)
        };
        files.into_iter().map(excerpt).collect()
    }
}

/// Notes are printed as they are, so text from a program must not bring terminal commands along.
fn printable(message: &str) -> String {
    message.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
