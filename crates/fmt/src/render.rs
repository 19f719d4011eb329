//! Chooses the line breaks of a document and writes its text.

use crate::doc::{Chain, Doc, Docs, Kind, NEVER_FLAT, add, width};

const MAX_WIDTH: u32 = 100;
const INDENT: u32 = 4;
/// From this many lines on, the last call of a chain opens on the chain's first line.
const TALL_CALL: u32 = 5;
/// Layouts of anything wider are not compared.
const MAX_TRIAL_WIDTH: u32 = 600;

/// How a document came out in a trial.
struct Shape {
    lines: u32,
    /// Its first line ends with an opening delimiter.
    opens: bool,
    fits: bool,
}

/// A comment after an element of a list.
struct Remark {
    /// Where the code before it ends in the text.
    offset: usize,
    column: u32,
    width: u32,
    line: u32,
}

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
    /// How many line breaks have been written between pieces of text.
    written_lines: u32,
    /// The widths that follow each part of the concatenations being written.
    trails: Vec<u32>,
    remarks: Vec<Remark>,
    is_trial: bool,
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
            written_lines: 0,
            trails: Vec::new(),
            remarks: Vec::new(),
            is_trial: false,
        }
    }

    pub fn finish(mut self) -> String {
        if !self.is_empty {
            self.text.push_str(self.newline);
        }
        if self.remarks.is_empty() { self.text } else { self.aligned() }
    }

    /// The text, with the remarks on neighbouring lines in one column as far as they fit.
    fn aligned(&self) -> String {
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for run in self.remarks.chunk_by(|above, below| above.line + 1 == below.line) {
            let column = run.iter().map(|remark| remark.column).max().unwrap_or(0);
            for remark in run.iter().filter(|remark| column + 1 + remark.width <= MAX_WIDTH) {
                text += &self.text[done..remark.offset];
                text.extend(std::iter::repeat_n(' ', (column - remark.column) as usize));
                done = remark.offset;
            }
        }
        text + &self.text[done..]
    }

    fn end_comment(&mut self, text: &str, indent: u32) {
        if self.pending_breaks == 0 && self.text.ends_with(',') {
            let column = self.column - u32::from(self.pending_space);
            let (offset, line) = (self.text.len(), self.written_lines);
            self.remarks.push(Remark { offset, column, width: width(text), line });
        }
        self.write(" ");
        self.write(text);
        self.line(indent);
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
            self.written_lines += self.pending_breaks;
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
            Kind::HardLine | Kind::BlankLine | Kind::IfBroken(_) => {}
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
            Kind::Chain(Chain { root, first, rest, .. }) => {
                [root, first, rest].into_iter().for_each(|part| self.flat(docs, part))
            }
        }
    }

    /// Writes `doc` within a broken group. `trail` columns follow it before any break is possible.
    pub fn broken(&mut self, docs: &Docs<'_>, doc: Doc, indent: u32, trail: u32) {
        let node = &docs[doc];
        match node.kind {
            Kind::Group(_) | Kind::Hug { .. } | Kind::Value { .. } | Kind::Chain(_)
                if self.fits(node.flat + trail) =>
            {
                self.flat(docs, doc);
            }
            Kind::Flat(_) if node.flat < NEVER_FLAT => self.flat(docs, doc),
            Kind::Text(text) | Kind::IfBroken(text) => self.write(text),
            Kind::Concat(start, end) => self.concat(docs, docs.parts(start, end), indent, trail),
            Kind::Wrap if self.fits(1 + trail) => self.write(" "),
            Kind::Line(_) | Kind::HardLine | Kind::Wrap => self.line(indent),
            Kind::BlankLine => self.pending_breaks *= 1 + u32::from(self.pending_breaks == 1),
            Kind::EndComment(text) => self.end_comment(text, indent),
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
            Kind::Header(doc) => self.header(docs, doc, indent, trail),
            Kind::Chain(chain) => self.chain(docs, chain, indent, trail),
        }
    }

    /// What `doc` would look like from `column` on. Within a trial nothing else is tried, so that
    /// nesting costs no more than its depth.
    fn trial(
        &self,
        docs: &Docs<'_>,
        doc: Doc,
        column: u32,
        indent: u32,
        trail: u32,
    ) -> Option<Shape> {
        if self.is_trial || docs[doc].flat > MAX_TRIAL_WIDTH {
            return None;
        }
        let mut scratch = Self { column, is_empty: false, is_trial: true, ..Self::new("") };
        scratch.broken(docs, doc, indent, trail);
        let mut lines = scratch.text.lines();
        let first = lines.next().unwrap_or_default();
        Some(Shape {
            opens: first.ends_with(['(', '[', '{']),
            fits: column + width(first) <= MAX_WIDTH && lines.all(|line| width(line) <= MAX_WIDTH),
            lines: scratch.lines + 1,
        })
    }

    fn header(&mut self, docs: &Docs<'_>, doc: Doc, indent: u32, trail: u32) {
        if self.fits(docs[doc].flat) && !self.fits(docs[doc].flat + 1 + trail) {
            self.flat(docs, doc);
            return self.line(indent);
        }
        let first = self.lines;
        self.broken(docs, doc, indent, add(trail, 1));
        if self.lines == first || self.only_closers() { self.write(" ") } else { self.line(indent) }
    }

    fn chain(&mut self, docs: &Docs<'_>, chain: Chain, indent: u32, trail: u32) {
        let Chain { root, inline, first, rest, last } = chain;
        let is_tall = || {
            let shape = self.trial(docs, inline, self.column + docs[root].flat, indent, trail);
            shape.is_some_and(|shape| shape.lines >= TALL_CALL)
        };
        if self.fits(docs[root].flat + docs[inline].head_with(trail))
            && (indent + INDENT + last + trail > MAX_WIDTH || is_tall())
        {
            self.flat(docs, root);
            return self.broken(docs, inline, indent, trail);
        }
        let (start, first_trail) = (self.lines, docs[rest].head_with(trail));
        self.broken(docs, root, indent, 0);
        let is_beside =
            self.column <= indent + INDENT && self.pending_breaks == 0 && !self.only_closers();
        if is_beside {
            self.broken(docs, first, indent, first_trail);
        }
        let follows_block = self.lines > start && self.only_closers();
        let indent = if follows_block { indent } else { indent + INDENT };
        if !is_beside && docs[first].flat > 0 {
            self.line(indent);
            self.broken(docs, first, indent, first_trail);
        }
        self.broken(docs, rest, indent, trail);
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
        let is_neater_below = || {
            let here = self.trial(docs, value, self.column + 1, indent, trail)?;
            let below = self.trial(docs, value, indent + INDENT, indent + INDENT, trail)?;
            Some(below.fits && (here.lines > below.lines + 1 || here.opens && !below.opens))
        };
        let moves = match self.fits(1 + head) {
            true if prefers_this_line => false,
            true => fits_below(docs[value].flat + trail) || is_neater_below() == Some(true),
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
