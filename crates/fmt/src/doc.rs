//! Documents: text with the places where it may break. Each knows its widths as soon as it is made,
//! so choosing a layout never looks ahead, and formatting takes linear time.

use unicode_width::UnicodeWidthStr;

/// The width of what cannot stand on one line. Sums of widths stop here.
pub const NEVER_FLAT: u32 = 1 << 24;

#[derive(Clone, Copy)]
pub struct Doc(u32);

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Text(&'a str),
    /// A range of [`Docs::parts`].
    Concat(u32, u32),
    /// A line break if its group is broken, and else this text.
    Line(&'static str),
    /// A line break, and its groups are broken.
    HardLine,
    /// Turns the line break before it into an empty line.
    BlankLine,
    /// A space if what follows fits, and else a line break.
    Wrap,
    /// Text that appears only if its group is broken.
    IfBroken(&'static str),
    /// A comment that ends its line and takes no room from the code.
    EndComment(&'a str),
    Indent(Doc),
    /// On one line if it fits, and else with each of its own `Line`s broken.
    Group(Doc),
    /// On one line even if it does not fit.
    Flat(Doc),
    /// A list: `hugged`, whose last element breaks inside, if its first line fits.
    Hug {
        hugged: Doc,
        vertical: Doc,
    },
    /// What follows `=` or `=>`: on this line or the next.
    Value {
        value: Doc,
        prefers_this_line: bool,
    },
    /// What precedes a `{`: then a space, or a line break if it took several lines.
    Header(Doc),
    Chain(Chain),
}

/// An expression and the calls that follow it.
#[derive(Clone, Copy)]
pub struct Chain {
    pub root: Doc,
    /// All the links, with none but the last free to break.
    pub inline: Doc,
    /// The first link, which stays beside a short root. A comment before it puts it in `rest`.
    pub first: Doc,
    /// The other links, each after a line break.
    pub rest: Doc,
    /// The width of the last link on a line of its own.
    pub last: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub kind: Kind<'a>,
    /// The width on one line.
    pub flat: u32,
    /// The width up to the first possible break.
    pub head: u32,
    pub can_break: bool,
}

impl Node<'_> {
    /// The width up to the first possible break, when `trail` columns of text follow.
    pub fn head_with(&self, trail: u32) -> u32 {
        if self.can_break { self.head } else { add(self.head, trail) }
    }
}

pub fn add(a: u32, b: u32) -> u32 {
    (a + b).min(NEVER_FLAT)
}

pub fn width(text: &str) -> u32 {
    (if text.is_ascii() { text.len() } else { text.width() }).min(NEVER_FLAT as usize) as u32
}

#[derive(Default)]
pub struct Docs<'a> {
    nodes: Vec<Node<'a>>,
    parts: Vec<Doc>,
}

impl<'a> std::ops::Index<Doc> for Docs<'a> {
    type Output = Node<'a>;

    fn index(&self, doc: Doc) -> &Node<'a> {
        &self.nodes[doc.0 as usize]
    }
}

impl<'a> Docs<'a> {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.parts.clear();
    }

    pub fn parts(&self, start: u32, end: u32) -> &[Doc] {
        &self.parts[start as usize..end as usize]
    }

    pub fn concat(&mut self, parts: &[Doc]) -> Doc {
        if let [only] = parts {
            return *only;
        }
        let start = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        self.make(Kind::Concat(start, self.parts.len() as u32))
    }

    pub fn make(&mut self, kind: Kind<'a>) -> Doc {
        let (flat, head, can_break) = self.measure(kind);
        self.nodes.push(Node { kind, flat, head, can_break });
        Doc(self.nodes.len() as u32 - 1)
    }

    fn measure(&self, kind: Kind<'a>) -> (u32, u32, bool) {
        let of = |doc: Doc| (self[doc].flat, self[doc].head, self[doc].can_break);
        match kind {
            Kind::Text(text) => match text.bytes().position(|byte| byte == b'\n') {
                Some(end) => (NEVER_FLAT, width(&text[..end]), true),
                None => (width(text), width(text), false),
            },
            Kind::Concat(start, end) => {
                self.parts(start, end).iter().fold((0, 0, false), |sum, &part| {
                    let (flat, head, can_break) = of(part);
                    (
                        add(sum.0, flat),
                        if sum.2 { sum.1 } else { add(sum.1, head) },
                        sum.2 || can_break,
                    )
                })
            }
            Kind::Line(text) => (width(text), 0, true),
            Kind::HardLine | Kind::EndComment(_) => (NEVER_FLAT, 0, true),
            Kind::BlankLine => (0, 0, true),
            Kind::Wrap => (1, 0, true),
            Kind::IfBroken(text) => (0, width(text), false),
            Kind::Indent(doc) | Kind::Group(doc) => of(doc),
            Kind::Flat(doc) if self[doc].flat == NEVER_FLAT => of(doc),
            Kind::Flat(doc) => (self[doc].flat, self[doc].flat, false),
            // A list that must break is meant to be hugged, so that is the room that it asks for.
            Kind::Hug { hugged, .. } if self[hugged].flat == NEVER_FLAT => of(hugged),
            Kind::Hug { vertical, .. } => of(vertical),
            Kind::Value { value, .. } => {
                (add(self[value].flat, 1), if self[value].head <= 1 { 2 } else { 0 }, true)
            }
            Kind::Header(doc) => (
                add(self[doc].flat, 1),
                add(self[doc].head, u32::from(!self[doc].can_break)),
                self[doc].can_break,
            ),
            Kind::Chain(Chain { root, first, rest, .. }) => (
                add(self[root].flat, add(self[first].flat, self[rest].flat)),
                self[root].head,
                true,
            ),
        }
    }
}
