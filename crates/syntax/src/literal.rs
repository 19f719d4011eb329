//! The values of literal tokens.

use std::ops::Range;

use riddle_base::{Symbol, TextRange, intern};

use crate::ast::Lit;
use crate::{SyntaxError, TokenKind};

const INTEGER_SUFFIXES: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];

/// The value of the token of this `kind` at `range` of `text`.
pub(crate) fn decode(
    kind: TokenKind,
    text: &str,
    range: TextRange,
) -> Result<Lit, Box<SyntaxError>> {
    let token = Token { kind, text: &text[range.bytes()], range };
    match kind {
        TokenKind::True | TokenKind::False => Ok(Lit::Bool(kind == TokenKind::True)),
        TokenKind::Int | TokenKind::Float => token.number(),
        TokenKind::Char | TokenKind::Byte => token.character(),
        _ => token.string(),
    }
}

/// The bytes of `text` that spell the bytes `part` of the value of the string at `range`.
pub(crate) fn locate(text: &str, range: TextRange, part: Range<usize>) -> TextRange {
    let token = Token { kind: TokenKind::Str, text: &text[range.bytes()], range };
    let (mut length, mut found) = (0, None::<TextRange>);
    let outcome = token.units(|unit, at| {
        if part.contains(&length) {
            found = Some(TextRange::new(found.map_or(at.start, |found| found.start), at.end));
        }
        length += if let Unit::Char(c) = unit { c.len_utf8() } else { 1 };
    });
    outcome.ok().and(found).unwrap_or(range)
}

#[derive(Clone, Copy)]
enum Unit {
    Char(char),
    /// `\x80` and above.
    Byte(u8),
}

struct Token<'a> {
    kind: TokenKind,
    text: &'a str,
    range: TextRange,
}

impl Token<'_> {
    fn number(&self) -> Result<Lit, Box<SyntaxError>> {
        let (radix, body) = match self.text.split_at_checked(2) {
            Some(("0x", body)) => (16, body),
            Some(("0o", body)) => (8, body),
            Some(("0b", body)) => (2, body),
            _ => (10, self.text),
        };
        let (digits, suffix) = body.split_at(suffix_start(body, radix));
        let float_suffix = radix == 10 && matches!(suffix, "f32" | "f64");
        let is_float = self.kind == TokenKind::Float || float_suffix;
        if !(suffix.is_empty() || float_suffix || !is_float && INTEGER_SUFFIXES.contains(&suffix)) {
            let error =
                SyntaxError::new(self.range, format!("unknown suffix `{suffix}` on a number"));
            let help = if is_float { "`f32` or `f64`" } else { "a number type, such as `u32`" };
            return Err(error.code(11).help(format!("a suffix is {help}")).into());
        }
        let suffix = (!suffix.is_empty()).then(|| Symbol::new(suffix));
        if is_float {
            return Ok(Lit::Float { digits: Symbol::new(&digits.replace('_', "")), suffix });
        }
        Ok(Lit::Int { value: self.integer(digits, radix)?, suffix })
    }

    fn integer(&self, digits: &str, radix: u32) -> Result<u128, Box<SyntaxError>> {
        let error = |message: String| SyntaxError::new(self.range, message);
        let mut value = None;
        for c in digits.chars().filter(|&c| c != '_') {
            let digit = c.to_digit(radix);
            let digit =
                digit.ok_or_else(|| error(format!("`{c}` is not a digit in base {radix}")))?;
            let next = u128::checked_mul(value.unwrap_or(0), radix.into())
                .and_then(|value| value.checked_add(digit.into()));
            let too_large = || error("this integer does not fit in 128 bits".into()).code(40);
            value = Some(next.ok_or_else(too_large)?);
        }
        Ok(value.ok_or_else(|| error("this number has no digits".into()))?)
    }

    fn character(&self) -> Result<Lit, Box<SyntaxError>> {
        let (mut last, mut count) = (None, 0);
        self.units(|unit, _| (last, count) = (Some(unit), count + 1))?;
        let error =
            || SyntaxError::new(self.range, "a character literal holds exactly one character");
        match last {
            None => Err(error().into()),
            Some(_) if count > 1 => {
                let string = self.text.replace('"', "\\\"").replacen('\'', "\"", 1);
                let string = format!("{}\"", &string[..string.len() - 1]);
                Err(error().fix("a string takes double quotes", &[(self.range, &string)]).into())
            }
            Some(Unit::Byte(byte)) => Ok(Lit::Byte(byte)),
            Some(Unit::Char(c)) if self.kind == TokenKind::Byte => Ok(Lit::Byte(c as u8)),
            Some(Unit::Char(c)) => Ok(Lit::Char(c)),
        }
    }

    fn string(&self) -> Result<Lit, Box<SyntaxError>> {
        if self.text.starts_with('"')
            && memchr::memchr2(b'\\', b'\r', self.text.as_bytes()).is_none()
        {
            return Ok(Lit::Str(Symbol::new(&self.text[1..self.text.len() - 1])));
        }
        let mut bytes = Vec::with_capacity(self.text.len());
        self.units(|unit, _| match unit {
            Unit::Char(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            Unit::Byte(byte) => bytes.push(byte),
        })?;
        Ok(match self.kind {
            TokenKind::CStr if bytes.contains(&0) => {
                return Err(SyntaxError::new(self.range, "a C string cannot hold a NUL").into());
            }
            TokenKind::CStr => Lit::CStr(intern_bytes(&bytes)),
            TokenKind::ByteStr => Lit::ByteStr(intern_bytes(&bytes)),
            _ => Lit::Str(Symbol::new(&String::from_utf8_lossy(&bytes))),
        })
    }

    /// Passes each character between the quotes to `visit`, with the bytes that spell it.
    fn units(&self, mut visit: impl FnMut(Unit, TextRange)) -> Result<(), Box<SyntaxError>> {
        let prefix = &self.text[..self.text.find(['"', '\'']).unwrap_or(0)];
        let end = self.text.len() - 1 - prefix.matches('#').count();
        let (raw, ascii_only) = (prefix.contains('r'), prefix.starts_with('b'));
        let mut chars = self.text[prefix.len() + 1..end].chars();
        let offset =
            |chars: &std::str::Chars| self.range.start + (end - chars.as_str().len()) as u32;
        loop {
            let start = offset(&chars);
            let unit = match chars.next() {
                None => return Ok(()),
                Some('\r') if chars.as_str().starts_with('\n') => continue,
                Some('\\') if !raw && chars.as_str().starts_with(['\n', '\r']) => {
                    chars = chars.as_str().trim_start_matches([' ', '\t', '\n', '\r']).chars();
                    continue;
                }
                Some('\\') if !raw => self.escape(&mut chars),
                Some(c) if ascii_only && !c.is_ascii() => {
                    Err("a byte literal holds only ASCII; write other bytes as `\\xNN`")
                }
                Some(c) => Ok(Unit::Char(c)),
            };
            let range = TextRange::new(start, offset(&chars));
            visit(unit.map_err(|message| SyntaxError::new(range, message))?, range);
        }
    }

    fn escape(&self, chars: &mut std::str::Chars) -> Result<Unit, &'static str> {
        let is_bytes = matches!(self.kind, TokenKind::Byte | TokenKind::ByteStr);
        Ok(Unit::Char(match chars.next() {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('0') => '\0',
            Some(c @ ('\\' | '\'' | '"')) => c,
            Some('x') => {
                let mut digit = || chars.next().and_then(|c| c.to_digit(16));
                let (high, low) =
                    digit().zip(digit()).ok_or("`\\x` takes two hexadecimal digits")?;
                match (high * 16 + low) as u8 {
                    byte if byte.is_ascii() => char::from(byte),
                    byte if is_bytes || self.kind == TokenKind::CStr => {
                        return Ok(Unit::Byte(byte));
                    }
                    _ => {
                        return Err(
                            "`\\x` goes up to `\\x7f`; write other characters as `\\u{..}`",
                        );
                    }
                }
            }
            Some('u') if is_bytes => return Err("a byte literal cannot hold a `\\u` escape"),
            Some('u') => {
                let (digits, rest) = (chars.as_str().strip_prefix('{'))
                    .and_then(|rest| rest.split_once('}'))
                    .ok_or("a Unicode escape is written `\\u{1F600}`")?;
                *chars = rest.chars();
                let digits = digits.replace('_', "");
                let value = u32::from_str_radix(&digits, 16).ok();
                (value.filter(|_| digits.len() <= 6 && !digits.starts_with('+')))
                    .and_then(char::from_u32)
                    .ok_or("this escape is not a Unicode scalar value")?
            }
            _ => return Err("unknown escape; write a backslash as `\\\\`"),
        }))
    }
}

fn suffix_start(body: &str, radix: u32) -> usize {
    let bytes = body.as_bytes();
    let in_number = |index: usize| match bytes[index] {
        b'0'..=b'9' | b'_' | b'.' | b'+' | b'-' => true,
        byte if radix == 16 => byte.is_ascii_hexdigit(),
        b'e' | b'E' => {
            !bytes[..index].iter().any(u8::is_ascii_alphabetic)
                && matches!(bytes.get(index + 1), Some(b'0'..=b'9' | b'+' | b'-'))
        }
        _ => false,
    };
    (0..bytes.len()).find(|&index| !in_number(index)).unwrap_or(bytes.len())
}

pub(crate) fn intern_bytes(bytes: &[u8]) -> &'static [u8] {
    static BYTES: intern::Interner<[u8]> = intern::Interner::new();
    BYTES.intern_slice(bytes)
}
