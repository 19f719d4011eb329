//! `format_args!`, on which the other formatting macros are built.
//!
//! It becomes `Arguments::new(&[pieces], &[arguments], &[specs])`. There is one piece more than
//! there are placeholders. With no specs, placeholder `i` prints argument `i` plainly.

use std::collections::BTreeMap;
use std::ops::Range;

use riddle_base::{Span, Symbol, TextRange, sym};
use rustc_hash::FxHashMap;

use super::format_string::{self, Argument, Count, Placeholder, Template, flag};
use super::macros::{Call, Expansion, literal_of};
use super::{Builder, index_name};
use crate::ast::*;
use crate::{SyntaxError, literal};

const COUNT: &str = "fmt::Argument::count";

/// A value, by its index among the written and then the captured ones, and how it is used.
type Slot = (usize, &'static str);

pub(super) enum Message {
    /// There was no placeholder.
    Text(String),
    Arguments(ExprId),
}

impl Message {
    pub fn arguments(self, b: &mut Builder) -> ExprId {
        match self {
            Message::Arguments(arguments) => arguments,
            Message::Text(text) => {
                let text = b.string(&text);
                b.call_std("fmt::Arguments::from_str", &[text])
            }
        }
    }
}

/// Expands a format string and its arguments, with plain text before and after them.
pub(super) fn format(
    b: &mut Builder,
    call: &Call,
    args: &[MacroArg],
    [prefix, suffix]: [&str; 2],
) -> Expansion<Message> {
    let Some((first, values)) = args.split_first() else {
        return Err(call.error(call.span, "this macro needs a format string"));
    };
    let span = b.ast[first.value].span;
    let Some(Lit::Str(text)) = literal_of(b.ast, first.value).filter(|_| first.name.is_none())
    else {
        let error = call.error(span, "a format string must be a string literal");
        let before = TextRange::new(error.range.start, error.range.start);
        let format = format!("\"{}\", ", vec!["{}"; args.len()].join(" "));
        return Err(error.fix("pass the value as an argument", &[(before, &format)]).into());
    };
    let is_written = matches!(b.ast[first.value].kind, ExprKind::Lit(_));
    let mut format = Format {
        call,
        span,
        is_written,
        values,
        names: FxHashMap::default(),
        captured: Vec::new(),
    };
    let mut template = format_string::parse(text.as_str())
        .map_err(|malformed| format.error(malformed.range, malformed.message))?;
    template.pieces[0].insert_str(0, prefix);
    template.pieces[template.placeholders.len()].push_str(suffix);
    format.expand(b, template)
}

struct Format<'a> {
    call: &'a Call<'a>,
    /// Of the format string.
    span: Span,
    /// The format string is a literal token, not the result of another macro.
    is_written: bool,
    values: &'a [MacroArg],
    names: FxHashMap<&'static str, usize>,
    captured: Vec<Symbol>,
}

impl Format<'_> {
    fn error(&self, part: Range<usize>, message: String) -> Box<SyntaxError> {
        let mut error = self.call.error(self.span, message);
        if self.is_written {
            error.range = literal::locate(self.call.text, error.range, part);
        }
        error
    }

    fn expand(&mut self, b: &mut Builder, mut template: Template<'static>) -> Expansion<Message> {
        self.collect_names(b.ast)?;
        let uses: Vec<_> =
            template.placeholders.iter().map(|p| self.uses(p)).collect::<Result<_, _>>()?;
        // Ordered by value, which is the order of evaluation.
        let mut slots: BTreeMap<Slot, usize> =
            uses.iter().flatten().flatten().map(|&slot| (slot, 0)).collect();
        slots.values_mut().enumerate().for_each(|(index, place)| *place = index);
        let is_used = |index: usize| slots.range((index, "")..(index + 1, "")).next().is_some();
        if let Some(unused) = (0..self.values.len()).find(|&index| !is_used(index)) {
            let error = self
                .call
                .error(b.ast[self.values[unused].value].span, "this argument is never used");
            let string = self.call.tokens.range(self.span);
            return Err(error.secondary(string, "no placeholder here takes it").into());
        }
        if uses.is_empty() {
            return Ok(Message::Text(template.pieces.remove(0)));
        }
        let places: Vec<_> =
            uses.iter().map(|used| used.map(|slot| slot.map(|slot| slots[&slot]))).collect();
        let placeholders = || template.placeholders.iter().zip(&places);
        let is_plain = placeholders().enumerate().all(|(index, (p, places))| {
            p.flags == 0 && p.width.or(p.precision).is_none() && places[0] == Some(index)
        });
        let specs: Vec<_> =
            placeholders().filter(|_| !is_plain).map(|(p, &places)| spec(b, p, places)).collect();
        let pieces: Vec<_> = template.pieces.iter().map(|piece| b.string(piece)).collect();
        let arguments = self.arguments(b, &slots.into_keys().collect::<Vec<_>>());
        let parts = [b.slice(&pieces), b.borrow(arguments), b.slice(&specs)];
        Ok(Message::Arguments(b.call_std("fmt::Arguments::new", &parts)))
    }

    fn collect_names(&mut self, ast: &Ast) -> Expansion<()> {
        for (index, arg) in self.values.iter().enumerate() {
            match arg.name {
                Some(name) if self.names.insert(name.symbol.as_str(), index).is_some() => {
                    let message = format!("there are two arguments named `{}`", name.symbol);
                    return Err(self.call.error(name.span, message));
                }
                None if !self.names.is_empty() => {
                    let message = "a positional argument cannot follow a named one";
                    return Err(self.call.error(ast[arg.value].span, message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The slots of a placeholder's value, width and precision.
    fn uses(&mut self, placeholder: &Placeholder<'static>) -> Expansion<[Option<Slot>; 3]> {
        let value = (self.resolve(placeholder.argument, placeholder)?, placeholder.constructor);
        let mut count = |count| match count {
            Some(Count::Argument(argument)) => {
                self.resolve(argument, placeholder).map(|i| Some((i, COUNT)))
            }
            _ => Ok(None),
        };
        Ok([Some(value), count(placeholder.width)?, count(placeholder.precision)?])
    }

    fn resolve(
        &mut self,
        argument: Argument<'static>,
        placeholder: &Placeholder,
    ) -> Expansion<usize> {
        match argument {
            Argument::Index(index) if index < self.values.len() => Ok(index),
            Argument::Index(_) => {
                let given = match self.values.len() {
                    0 => "none is given".to_owned(),
                    1 => "only 1 is given".to_owned(),
                    count => format!("only {count} are given"),
                };
                let message = format!("this placeholder has no argument: {given}");
                Err(self.error(placeholder.range.clone(), message))
            }
            Argument::Named(name) => Ok(*self.names.entry(name).or_insert_with(|| {
                self.captured.push(Symbol::new(name));
                self.values.len() + self.captured.len() - 1
            })),
        }
    }

    /// The array of `std::fmt::Argument`. Each written value is evaluated once.
    fn arguments(&self, b: &mut Builder, slots: &[Slot]) -> ExprId {
        let written = self.values.len();
        let shares_value = slots.iter().filter(|slot| slot.0 < written).count() > written;
        let mut argument = |&(index, constructor): &Slot| {
            let span = self.values.get(index).map_or(self.span, |arg| b.ast[arg.value].span);
            let b = &mut b.at(span);
            let reference = if index >= written {
                let variable = b.variable(self.captured[index - written]);
                b.borrow(variable)
            } else if shares_value {
                let values = b.variable(sym!("$values"));
                b.expr(ExprKind::Field(values, index_name(index, span)))
            } else {
                b.borrow(self.values[index].value)
            };
            b.call_std(constructor, &[reference])
        };
        let arguments: Vec<_> = slots.iter().map(&mut argument).collect();
        let array = b.array(&arguments);
        if !shares_value {
            return array;
        }
        let references: Vec<_> = self.values.iter().map(|arg| b.borrow(arg.value)).collect();
        let values = b.tuple(&references);
        b.bind(sym!("$values"), values, array)
    }
}

/// A `std::fmt::Spec`, given where the placeholder's value, width and precision are.
fn spec(b: &mut Builder, placeholder: &Placeholder, places: [Option<usize>; 3]) -> ExprId {
    let mut flags = placeholder.flags;
    let mut count = |count, place: Option<usize>, present, indirect| {
        let (bits, value) = match count {
            None => (0, 0),
            Some(Count::Fixed(value)) => (present, value),
            Some(Count::Argument(_)) => (present | indirect, place.unwrap_or(0)),
        };
        flags |= bits;
        value
    };
    let width = count(placeholder.width, places[1], flag::WIDTH, flag::WIDTH_IS_ARGUMENT);
    let precision =
        count(placeholder.precision, places[2], flag::PRECISION, flag::PRECISION_IS_ARGUMENT);
    let fields = [
        (sym!("argument"), b.number(places[0].unwrap_or(0), sym!("usize"))),
        (sym!("fill"), b.lit(Lit::Char(placeholder.fill))),
        (sym!("flags"), b.number(flags as usize, sym!("u32"))),
        (sym!("width"), b.number(width, sym!("usize"))),
        (sym!("precision"), b.number(precision, sym!("usize"))),
    ];
    let path = b.std_path("fmt::Spec");
    b.struct_literal(path, &fields)
}

/// The arguments for `"{prefix}{value:#?}\n"`.
pub(super) fn pretty_debug(b: &mut Builder, prefix: &str, value: ExprId) -> ExprId {
    let placeholder = Placeholder {
        argument: Argument::Index(0),
        constructor: "fmt::Argument::debug",
        fill: ' ',
        flags: flag::ALTERNATE,
        width: None,
        precision: None,
        range: 0..0,
    };
    let pieces = [b.string(prefix), b.string("\n")];
    let reference = b.borrow(value);
    let argument = b.call_std(placeholder.constructor, &[reference]);
    let spec = spec(b, &placeholder, [Some(0), None, None]);
    let parts = [b.slice(&pieces), b.slice(&[argument]), b.slice(&[spec])];
    b.call_std("fmt::Arguments::new", &parts)
}
