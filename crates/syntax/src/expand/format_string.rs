//! The syntax of format strings: `{argument:fill align sign # 0 width .precision trait}`.

use std::ops::Range;

use crate::lexer::starts_word;

/// Widths and precisions beyond this are refused, as in Rust.
const MAX_COUNT: usize = u16::MAX as usize;

/// Bits of `std::fmt::Spec::flags`. The lowest two hold the alignment.
pub(super) mod flag {
    pub const PLUS: u32 = 4;
    pub const MINUS: u32 = 8;
    pub const ALTERNATE: u32 = 16;
    pub const ZERO: u32 = 32;
    pub const DEBUG_LOWER_HEX: u32 = 64;
    pub const DEBUG_UPPER_HEX: u32 = 128;
    pub const WIDTH: u32 = 256;
    pub const WIDTH_IS_ARGUMENT: u32 = 512;
    pub const PRECISION: u32 = 1024;
    pub const PRECISION_IS_ARGUMENT: u32 = 2048;
}

#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    Index(usize),
    Named(&'a str),
}

#[derive(Clone, Copy)]
pub(super) enum Count<'a> {
    Fixed(usize),
    Argument(Argument<'a>),
}

pub(super) struct Placeholder<'a> {
    pub argument: Argument<'a>,
    /// The constructor of `std::fmt::Argument` for its trait.
    pub constructor: &'static str,
    pub fill: char,
    pub flags: u32,
    pub width: Option<Count<'a>>,
    pub precision: Option<Count<'a>>,
    pub range: Range<usize>,
}

/// One more piece of text than there are placeholders, which lie between them.
pub(super) struct Template<'a> {
    pub pieces: Vec<String>,
    pub placeholders: Vec<Placeholder<'a>>,
}

pub(super) struct Malformed {
    pub message: String,
    pub range: Range<usize>,
}

pub(super) fn parse(text: &str) -> Result<Template<'_>, Malformed> {
    let mut cursor = Cursor { text, pos: 0, next_index: 0 };
    let (mut pieces, mut placeholders, mut piece) = (Vec::new(), Vec::new(), String::new());
    while let Some(length) = cursor.rest().find(['{', '}']) {
        piece.push_str(&cursor.rest()[..length]);
        cursor.pos += length;
        if cursor.eat("{{") || cursor.eat("}}") {
            piece.push_str(&text[cursor.pos - 1..cursor.pos]);
        } else if cursor.rest().starts_with('}') {
            return Err(cursor.error("this `}` closes no placeholder; write `}}` to print one"));
        } else {
            pieces.push(std::mem::take(&mut piece));
            placeholders.push(cursor.placeholder()?);
        }
    }
    pieces.push(piece + cursor.rest());
    Ok(Template { pieces, placeholders })
}

struct Cursor<'a> {
    text: &'a str,
    pos: usize,
    /// The argument that the next `{}` takes.
    next_index: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.pos..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.pos += if found { prefix.len() } else { 0 };
        found
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let taken = &self.rest()[..self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len())];
        self.pos += taken.len();
        taken
    }

    fn error(&self, message: &str) -> Malformed {
        Malformed { message: message.to_owned(), range: self.pos..self.pos + 1 }
    }

    fn next_argument(&mut self) -> Argument<'a> {
        self.next_index += 1;
        Argument::Index(self.next_index - 1)
    }

    fn word(&mut self) -> &'a str {
        if self.rest().starts_with(starts_word) {
            self.take_while(unicode_ident::is_xid_continue)
        } else {
            ""
        }
    }

    fn argument(&mut self) -> Result<Option<Argument<'a>>, Malformed> {
        let start = self.pos;
        let digits = self.take_while(|c| c.is_ascii_digit());
        if digits.is_empty() {
            return Ok(Some(self.word()).filter(|word| !word.is_empty()).map(Argument::Named));
        }
        let number = digits.parse().ok().filter(|&number| number <= MAX_COUNT);
        let message = || format!("a number in a placeholder is at most {MAX_COUNT}");
        let number =
            number.ok_or_else(|| Malformed { message: message(), range: start..self.pos })?;
        Ok(Some(Argument::Index(number)))
    }

    fn count(&mut self) -> Result<Option<Count<'a>>, Malformed> {
        let start = self.pos;
        Ok(match self.argument()? {
            Some(argument) if self.eat("$") => Some(Count::Argument(argument)),
            Some(Argument::Index(count)) => Some(Count::Fixed(count)),
            _ => {
                self.pos = start;
                None
            }
        })
    }

    fn placeholder(&mut self) -> Result<Placeholder<'a>, Malformed> {
        let start = self.pos;
        self.pos += 1;
        let argument = self.argument()?;
        let mut placeholder = Placeholder {
            argument: Argument::Index(0),
            constructor: "fmt::Argument::display",
            fill: ' ',
            flags: 0,
            width: None,
            precision: None,
            range: start..start,
        };
        self.take_while(char::is_whitespace);
        if self.eat(":") {
            self.options(&mut placeholder)?;
            self.take_while(char::is_whitespace);
        }
        if !self.eat("}") {
            return Err(self.unclosed(start, argument.is_some()));
        }
        // After the options, because `.*` takes its argument first.
        let argument = argument.unwrap_or_else(|| self.next_argument());
        Ok(Placeholder { argument, range: start..self.pos, ..placeholder })
    }

    fn unclosed(&self, start: usize, has_argument: bool) -> Malformed {
        match self.rest().chars().next() {
            None => Malformed {
                message: "this `{` is never closed; write `{{` to print one".to_owned(),
                range: start..start + 1,
            },
            Some('.' | '(' | '[') if has_argument => {
                self.error("a placeholder holds only a name; pass this expression as an argument")
            }
            Some(c) => self.error(&format!("expected `}}` in this placeholder, found {c:?}")),
        }
    }

    fn options(&mut self, placeholder: &mut Placeholder<'a>) -> Result<(), Malformed> {
        let mut chars = self.rest().chars();
        if let (Some(fill), Some('<' | '^' | '>')) = (chars.next(), chars.next()) {
            placeholder.fill = fill;
            self.pos += fill.len_utf8();
        }
        let choices: [&[_]; 3] = [
            &[("<", 1), ("^", 2), (">", 3)],
            &[("+", flag::PLUS), ("-", flag::MINUS)],
            &[("#", flag::ALTERNATE)],
        ];
        for choice in choices {
            placeholder.flags |=
                choice.iter().find(|(mark, _)| self.eat(mark)).map_or(0, |found| found.1);
        }
        if !self.rest().starts_with("0$") && self.eat("0") {
            placeholder.flags |= flag::ZERO;
        }
        placeholder.width = self.count()?;
        if self.eat(".*") {
            placeholder.precision = Some(Count::Argument(self.next_argument()));
        } else if self.eat(".") {
            let missing = self.error("expected a precision after `.`");
            placeholder.precision = Some(self.count()?.ok_or(missing)?);
        }
        self.format_trait(placeholder)
    }

    fn format_trait(&mut self, placeholder: &mut Placeholder<'a>) -> Result<(), Malformed> {
        let start = self.pos;
        self.word();
        self.eat("?");
        let (constructor, flags) = match &self.text[start..self.pos] {
            "" => return Ok(()),
            "?" => ("fmt::Argument::debug", 0),
            "x?" => ("fmt::Argument::debug", flag::DEBUG_LOWER_HEX),
            "X?" => ("fmt::Argument::debug", flag::DEBUG_UPPER_HEX),
            "x" => ("fmt::Argument::lower_hex", 0),
            "X" => ("fmt::Argument::upper_hex", 0),
            "o" => ("fmt::Argument::octal", 0),
            "b" => ("fmt::Argument::binary", 0),
            "e" => ("fmt::Argument::lower_exp", 0),
            "E" => ("fmt::Argument::upper_exp", 0),
            "p" => ("fmt::Argument::pointer", 0),
            other => {
                let known = "`?`, `x`, `X`, `o`, `b`, `e`, `E` and `p`";
                let message = format!("unknown format `{other}`; there are {known}");
                return Err(Malformed { message, range: start..self.pos });
            }
        };
        placeholder.constructor = constructor;
        placeholder.flags |= flags;
        Ok(())
    }
}
