//! Chooses the line breaks of a document and writes its text.

use crate::doc::{Doc, Docs, Kind, NEVER_FLAT, add, width};

const MAX_WIDTH: u32 = 100;
const INDENT: u32 = 4;

pub struct Renderer {
    text: String,
    newline: &'static str,
    column: u32,
    /// Line breaks and spaces are held back until text follows, so none is doubled or left trailing.
    pending_breaks: u32,
    pending_space: bool,
    is_empty: bool,
    /// How many lines have been started.
    lines: u32,
    /// The widths that follow each part of the concatenations being written.
    trails: Vec<u32>,
}

impl Renderer {
    pub fn new(source: &str) -> Self {
        let is_crlf = source.find('\n').is_some_and(|end| source[..end].ends_with('\r'));
        let mut text = String::with_capacity(source.len() + source.len() / 8);
        text.extend(source.starts_with('\u{feff}').then_some('\u{feff}'));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        Self {
            text,
            newline,
            column: 0,
            pending_breaks: 0,
            pending_space: false,
            is_empty: true,
            lines: 0,
            trails: Vec::new(),
        }
    }

    pub fn finish(mut self) -> String {
        if !self.is_empty {
            self.text.push_str(self.newline);
        }
        self.text
    }

    fn write(&mut self, text: &str) {
        match text {
            "" => return,
            " " if self.pending_breaks > 0 || self.pending_space => return,
            " " => {
                (self.pending_space, self.column) = (true, self.column + 1);
                return;
            }
            _ => {}
        }
        if self.pending_breaks > 0 && !self.is_empty {
            (0..self.pending_breaks).for_each(|_| self.text.push_str(self.newline));
            self.text.extend(std::iter::repeat_n(' ', self.column as usize));
        } else if self.pending_space && !self.is_empty {
            self.text.push(' ');
        }
        (self.pending_breaks, self.pending_space, self.is_empty) = (0, false, false);
        self.text.push_str(text);
        self.column = match text.bytes().rposition(|byte| byte == b'\n') {
            Some(end) => {
                self.lines += 1;
                width(&text[end + 1..])
            }
            None => add(self.column, width(text)),
        };
    }

    fn line(&mut self, indent: u32) {
        (self.pending_breaks, self.pending_space) = (self.pending_breaks.max(1), false);
        (self.column, self.lines) = (indent, self.lines + 1);
    }

    fn fits(&self, width: u32) -> bool {
        self.column + width <= MAX_WIDTH
    }

    /// Whether the current line holds nothing but closing delimiters.
    fn only_closers(&self) -> bool {
        let rest = self.text.trim_end_matches([')', ']', '}', '?']);
        rest.len() < self.text.len() && rest.trim_end_matches(' ').ends_with('\n')
    }

    fn flat(&mut self, docs: &Docs<'_>, doc: Doc) {
        match docs[doc].kind {
            Kind::Text(text) | Kind::Line(text) | Kind::EndComment(text) => self.write(text),
            Kind::Concat(start, end) => {
                docs.parts(start, end).iter().for_each(|&part| self.flat(docs, part))
            }
            Kind::Wrap => self.write(" "),
            Kind::HardLine | Kind::BlankLine | Kind::FirstLink | Kind::IfBroken(_) => {}
            Kind::Indent(doc)
            | Kind::Group(doc)
            | Kind::Flat(doc)
            | Kind::Hug { vertical: doc, .. } => self.flat(docs, doc),
            Kind::Value { value, .. } => {
                self.write(" ");
                self.flat(docs, value);
            }
            Kind::Header(doc) => {
                self.flat(docs, doc);
                self.write(" ");
            }
            Kind::Chain { root, vertical, .. } => {
                self.flat(docs, root);
                self.flat(docs, vertical);
            }
        }
    }

    /// Writes `doc` within a broken group. `trail` columns follow it before any break is possible.
    pub fn broken(&mut self, docs: &Docs<'_>, doc: Doc, indent: u32, trail: u32) {
        let node = &docs[doc];
        match node.kind {
            Kind::Group(_) | Kind::Hug { .. } | Kind::Value { .. } | Kind::Chain { .. }
                if self.fits(node.flat + trail) =>
            {
                self.flat(docs, doc);
            }
            Kind::Flat(_) if node.flat < NEVER_FLAT => self.flat(docs, doc),
            Kind::Text(text) | Kind::IfBroken(text) => self.write(text),
            Kind::Concat(start, end) => self.concat(docs, docs.parts(start, end), indent, trail),
            Kind::Wrap if self.fits(1 + trail) => self.write(" "),
            Kind::FirstLink
                if self.column <= indent && self.pending_breaks == 0 && !self.only_closers() => {}
            Kind::Line(_) | Kind::HardLine | Kind::Wrap | Kind::FirstLink => self.line(indent),
            Kind::BlankLine => self.pending_breaks *= 1 + u32::from(self.pending_breaks == 1),
            Kind::EndComment(text) => {
                self.write(" ");
                self.write(text);
                self.line(indent);
            }
            Kind::Indent(doc) => self.broken(docs, doc, indent + INDENT, trail),
            Kind::Group(doc) | Kind::Flat(doc) => self.broken(docs, doc, indent, trail),
            Kind::Hug { hugged, vertical } => {
                let choice =
                    if self.fits(docs[hugged].head_with(trail)) { hugged } else { vertical };
                self.broken(docs, choice, indent, trail);
            }
            Kind::Value { value, prefers_this_line } => {
                self.value(docs, value, prefers_this_line, indent, trail)
            }
            Kind::Header(doc) => {
                let first = self.lines;
                self.broken(docs, doc, indent, add(trail, 1));
                if self.lines == first || self.only_closers() {
                    self.write(" ")
                } else {
                    self.line(indent)
                }
            }
            Kind::Chain { root, inline, vertical, last } => {
                let fits_alone = indent + INDENT + last + trail <= MAX_WIDTH;
                if !fits_alone && self.fits(docs[root].flat + docs[inline].head_with(trail)) {
                    self.flat(docs, root);
                    return self.broken(docs, inline, indent, trail);
                }
                let first = self.lines;
                self.broken(docs, root, indent, 0);
                let follows_block = self.lines > first && self.only_closers();
                self.broken(
                    docs,
                    vertical,
                    if follows_block { indent } else { indent + INDENT },
                    trail,
                );
            }
        }
    }

    fn concat(&mut self, docs: &Docs<'_>, parts: &[Doc], indent: u32, mut trail: u32) {
        for &part in parts.iter().rev() {
            self.trails.push(trail);
            trail = docs[part].head_with(trail);
        }
        for &part in parts {
            let trail = self.trails.pop().unwrap_or_default();
            self.broken(docs, part, indent, trail);
        }
    }

    fn value(
        &mut self,
        docs: &Docs<'_>,
        value: Doc,
        prefers_this_line: bool,
        indent: u32,
        trail: u32,
    ) {
        let fits_below = |width: u32| indent + INDENT + width <= MAX_WIDTH;
        let head = docs[value].head_with(trail);
        let moves = match self.fits(1 + head) {
            true => !prefers_this_line && fits_below(docs[value].flat + trail),
            false => fits_below(head) && head > 1,
        };
        let indent = if moves { indent + INDENT } else { indent };
        if moves {
            self.line(indent)
        } else {
            self.write(" ")
        }
        self.broken(docs, value, indent, trail);
    }
}
