//! What each macro expands to.

use riddle_base::{Span, Symbol, sym};
use riddle_diagnostics::did_you_mean;

use super::Builder;
use super::format::{Message, format, pretty_debug};
use crate::ast::*;
use crate::{Host, SyntaxError, Tokens, literal};

/// The names of the built-in macros, in alphabetical order.
pub const MACROS: &[&str] = &[
    "addr_of",
    "addr_of_mut",
    "assert",
    "assert_eq",
    "assert_ne",
    "cfg",
    "column",
    "compile_error",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "file",
    "format",
    "format_args",
    "include_bytes",
    "include_str",
    "line",
    "matches",
    "module_path",
    "panic",
    "print",
    "println",
    "stringify",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

pub(super) type Expansion<T = ExprId> = Result<T, Box<SyntaxError>>;

/// A macro call whose arguments have been parsed.
pub(crate) struct Call<'a> {
    pub text: &'a str,
    pub tokens: &'a Tokens,
    pub host: &'a dyn Host,
    pub path: PathId,
    pub args: MacroArgs,
    pub span: Span,
    pub group: Span,
    /// For `cfg!`, whether its condition holds.
    pub holds: bool,
}

/// The built-in macro that `path` names, such as `println` or `std::println`.
pub(crate) fn macro_name(ast: &Ast, path: PathId) -> Option<&'static str> {
    let (last, modules) = ast[ast[path].segments].split_last()?;
    let in_std =
        modules.iter().all(|module| matches!(module.name.symbol.as_str(), "crate" | "std" | "ptr"));
    Some(last.name.symbol.as_str()).filter(|name| in_std && MACROS.binary_search(name).is_ok())
}

/// The literal that `expr` is, or that it expands to.
pub(super) fn literal_of(ast: &Ast, expr: ExprId) -> Option<Lit> {
    match ast[expr].kind {
        ExprKind::Lit(lit) => Some(ast[lit]),
        ExprKind::Macro(call) => literal_of(ast, ast[call].expansion?),
        _ => None,
    }
}

/// Stands for a call that could not be expanded, and keeps its arguments in use.
pub(crate) fn failed_macro(ast: &mut Ast, call: &Call) -> ExprId {
    let args = if let MacroArgs::List(args) = call.args { ast[args].to_vec() } else { Vec::new() };
    let b = &mut Builder::new(ast, call.span);
    let uses: Vec<_> = args.iter().map(|arg| b.borrow(arg.value)).collect();
    let error = b.expr(ExprKind::Error);
    b.block(&uses, Some(error))
}

/// The type and the value of a static in `thread_local!`, given those that are written.
pub(crate) fn local_key(ast: &mut Ast, ty: TypeId, value: ExprId) -> (TypeId, ExprId) {
    let span = ast[value].span;
    let b = &mut Builder::new(ast, span);
    let start = b.expr(ExprKind::Lambda { is_move: false, params: List::EMPTY, body: value });
    let value = b.call_std("thread::LocalKey::new", &[start]);
    b.span = b.ast[ty].span;
    let key = b.std_path("thread::LocalKey");
    (super::derive::applied(b, key, &[ty]), value)
}

pub(crate) fn expand_macro(ast: &mut Ast, call: &Call) -> Expansion {
    let name = macro_name(ast, call.path).ok_or_else(|| call.unknown(ast))?;
    let b = &mut Builder::new(ast, call.span);
    match call.args {
        MacroArgs::List(args) => {
            let args = b.ast[args].to_vec();
            call.expand(b, name, &args)
        }
        MacroArgs::Repeat { value, count } => {
            Ok(b.call_std("vector::Vector::from_elem", &[value, count]))
        }
        MacroArgs::Matches { value, pat, guard } => {
            let (yes, no) = (b.lit(Lit::Bool(true)), b.lit(Lit::Bool(false)));
            let arms = [Arm { guard, ..b.arm(pat, yes) }, b.otherwise(no)];
            Ok(b.match_on(value, &arms))
        }
        MacroArgs::Tokens if name == "cfg" => Ok(b.lit(Lit::Bool(call.holds))),
        MacroArgs::Tokens => {
            Ok(b.string(&call.stringify(Span::new(call.group.lo + 1, call.group.hi - 1))))
        }
    }
}

impl Call<'_> {
    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> Box<SyntaxError> {
        SyntaxError::new(self.tokens.range(span), message).code(400).into()
    }

    fn unknown(&self, ast: &Ast) -> Box<SyntaxError> {
        let span = ast[self.path].span;
        let name = self.stringify(span);
        let error = self.error(span, format!("there is no macro `{name}!`"));
        let range = error.range;
        Box::new(match did_you_mean(&name, MACROS.iter().copied()) {
            _ if matches!(name.trim_start_matches("std::"), "env" | "option_env") => error.help(
                "a build never depends on the environment: read it when the program runs, with \
             `std::env::var`, or keep the text in a file for `include_str!`",
            ),
            Some(near) => error.fix(format!("did you mean `{near}!`?"), &[(range, near)]),
            None => error.help("Riddle has only its built-in macros"),
        })
    }

    /// The tokens of `span`, with one space wherever the source has a gap.
    fn stringify(&self, span: Span) -> String {
        let mut text = String::new();
        for index in span.lo..span.hi {
            text.push_str(&self.text[self.tokens.ranges[index as usize].bytes()]);
            if index + 1 < span.hi && !self.tokens.is_joint(index) {
                text.push(' ');
            }
        }
        text.replace("\r\n", "\n")
    }

    /// The line and column of the call, from 1.
    fn position(&self) -> (usize, usize) {
        let before =
            self.text[..self.tokens.range(self.span).start as usize].trim_start_matches('\u{feff}');
        let line = before.rsplit('\n').next().unwrap_or_default();
        (memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1, line.chars().count() + 1)
    }

    /// The first `N` arguments, which have no names, and the others.
    fn leading<'a, const N: usize>(
        &self,
        args: &'a [MacroArg],
        what: &str,
    ) -> Expansion<([ExprId; N], &'a [MacroArg])> {
        match args.split_first_chunk::<N>() {
            Some((first, rest)) if first.iter().all(|arg| arg.name.is_none()) => {
                Ok((first.map(|arg| arg.value), rest))
            }
            _ => Err(self.error(self.span, format!("this macro takes {what}"))),
        }
    }

    fn exactly<const N: usize>(&self, args: &[MacroArg], what: &str) -> Expansion<[ExprId; N]> {
        match self.leading(args, what)? {
            (values, []) => Ok(values),
            _ => Err(self.error(self.span, format!("this macro takes only {what}"))),
        }
    }

    fn one_string(&self, ast: &Ast, args: &[MacroArg]) -> Expansion<Symbol> {
        let [value] = self.exactly(args, "one string literal")?;
        match literal_of(ast, value) {
            Some(Lit::Str(text)) => Ok(text),
            _ => Err(self.error(ast[value].span, "expected a string literal")),
        }
    }

    fn expand(&self, b: &mut Builder, name: &str, args: &[MacroArg]) -> Expansion {
        Ok(match name {
            "format_args" => format(b, self, args, ["", ""])?.arguments(b),
            "format" => {
                let arguments = self.expand(b, "format_args", args)?;
                let string = b.call_std("fmt::format", &[arguments]);
                b.block(&[], Some(string))
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let arguments = self.line(b, name, args)?;
                let function = if name.starts_with('e') { "io::_eprint" } else { "io::_print" };
                let print = b.call_std(function, &[arguments]);
                b.block(&[print], None)
            }
            "write" | "writeln" => {
                let ([receiver], args) = self.leading(args, "a destination first")?;
                let arguments = self.line(b, name, args)?;
                let method = Segment { name: b.name(sym!("write_fmt")), args: None };
                let args = b.ast.list(&[arguments]);
                b.expr(ExprKind::MethodCall { receiver, method, args, trailing: false })
            }
            "panic" => self.panic(b, args, "explicit panic", "")?,
            "todo" => self.panic_because(b, args, "not yet implemented")?,
            "unimplemented" => self.panic_because(b, args, "not implemented")?,
            "unreachable" => {
                self.panic_because(b, args, "internal error: entered unreachable code")?
            }
            "assert" => {
                let ([condition], message) = self.leading(args, "a condition")?;
                let default =
                    format!("assertion failed: {}", self.stringify(b.ast[condition].span));
                let panic = self.panic(b, message, &default, "")?;
                b.branch(condition, &[], &[panic])
            }
            "assert_eq" => self.assert_compares(b, BinaryOp::Eq, args)?,
            "assert_ne" => self.assert_compares(b, BinaryOp::Ne, args)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.expand(b, name.trim_start_matches("debug_"), args)?;
                let enabled = self.host.cfg().contains(&(sym!("debug_assertions"), None));
                let enabled = b.lit(Lit::Bool(enabled));
                b.branch(enabled, &[assertion], &[])
            }
            "vec" if args.is_empty() => b.call_std("vector::Vector::new", &[]),
            "vec" => {
                let array = b.array(&args.iter().map(|arg| arg.value).collect::<Vec<_>>());
                b.call_std("vector::Vector::from_array", &[array])
            }
            "dbg" => self.dbg(b, args),
            "addr_of" | "addr_of_mut" => {
                let [value] = self.exactly(args, "one place")?;
                b.expr(ExprKind::Borrow { raw: true, mutable: name.ends_with("mut"), value })
            }
            _ => {
                let lit = self.constant(b.ast, name, args)?;
                b.lit(lit)
            }
        })
    }

    /// The arguments to print, with a newline if the macro's name asks for one.
    fn line(&self, b: &mut Builder, name: &str, args: &[MacroArg]) -> Expansion {
        let message = match name.ends_with("ln") {
            true if args.is_empty() => Message::Text("\n".to_owned()),
            newline => format(b, self, args, ["", if newline { "\n" } else { "" }])?,
        };
        Ok(message.arguments(b))
    }

    fn panic_because(&self, b: &mut Builder, args: &[MacroArg], reason: &str) -> Expansion {
        self.panic(b, args, reason, &format!("{reason}: "))
    }

    fn panic(&self, b: &mut Builder, args: &[MacroArg], default: &str, prefix: &str) -> Expansion {
        let message = match args {
            [] => Message::Text(default.to_owned()),
            _ => format(b, self, args, [prefix, ""])?,
        };
        let (function, argument) = match message {
            Message::Text(text) => ("panic::panic_str", b.string(&text)),
            Message::Arguments(arguments) => ("panic::panic_fmt", arguments),
        };
        Ok(b.call_std(function, &[argument]))
    }

    fn assert_compares(&self, b: &mut Builder, op: BinaryOp, args: &[MacroArg]) -> Expansion {
        let (values, message) = self.leading::<2>(args, "two values to compare")?;
        let message = if message.is_empty() {
            b.std_value("option::Option::None")
        } else {
            let arguments = self.expand(b, "format_args", message)?;
            b.call_std("option::Option::Some", &[arguments])
        };
        let sides = [(sym!("$left"), values[0]), (sym!("$right"), values[1])];
        let [left, right] = sides.map(|(name, value)| {
            let span = b.ast[value].span;
            let b = &mut b.at(span);
            let (compared, shown) = (b.variable(name), b.variable(name));
            // The value may be unsized, as `text[..]` is.
            let shown = b.borrow(shown);
            (
                b.borrow(value),
                b.binding(name),
                b.deref(compared),
                b.call_std("fmt::Argument::debug", &[shown]),
            )
        });
        let holds = b.expr(ExprKind::Binary(InfixOp::Binary(op), left.2, right.2));
        let operator = b.string(op.as_str());
        let failure = b.call_std("panic::assert_failed", &[operator, left.3, right.3, message]);
        let check = b.branch(holds, &[], &[failure]);
        let (references, pat) = (b.tuple(&[left.0, right.0]), b.tuple_pat(&[left.1, right.1]));
        Ok(b.match_on(references, &[b.arm(pat, check)]))
    }

    fn dbg(&self, b: &mut Builder, args: &[MacroArg]) -> ExprId {
        let (line, column) = self.position();
        let place = format!("[{}:{line}:{column}]", self.host.path().display());
        if args.is_empty() {
            let arguments = Message::Text(format!("{place}\n")).arguments(b);
            return b.call_std("io::_eprint", &[arguments]);
        }
        let show = |arg: &MacroArg| {
            let span = b.ast[arg.value].span;
            let (shown, result) = (b.at(span).variable(sym!("$value")), b.variable(sym!("$value")));
            let arguments = pretty_debug(b, &format!("{place} {} = ", self.stringify(span)), shown);
            let print = b.call_std("io::_eprint", &[arguments]);
            let body = b.block(&[print], Some(result));
            b.bind(sym!("$value"), arg.value, body)
        };
        match args.iter().map(show).collect::<Vec<_>>()[..] {
            [value] => value,
            ref values => b.tuple(values),
        }
    }

    /// The macros that give a literal.
    fn constant(&self, ast: &Ast, name: &str, args: &[MacroArg]) -> Expansion<Lit> {
        let string = |text: &str| Lit::Str(Symbol::new(text));
        Ok(match name {
            "concat" => {
                let parts = args.iter().map(|arg| self.literal_text(ast, arg.value));
                string(&parts.collect::<Result<String, _>>()?)
            }
            "compile_error" => {
                return Err(self.error(self.span, self.one_string(ast, args)?.as_str()));
            }
            "include_str" | "include_bytes" => {
                let path =
                    self.host.path().with_file_name("").join(self.one_string(ast, args)?.as_str());
                let text = self.host.read(&path).map_err(|reason| {
                    self.error(self.span, format!("cannot read `{}`: {reason}", path.display()))
                })?;
                if name == "include_str" {
                    string(text)
                } else {
                    Lit::ByteStr(literal::intern_bytes(text.as_bytes()))
                }
            }
            _ if !args.is_empty() => {
                return Err(self.error(self.span, "this macro takes no arguments"));
            }
            "module_path" => Lit::ModulePath,
            "file" => string(&self.host.path().to_string_lossy()),
            _ => {
                let (line, column) = self.position();
                let value = if name == "line" { line } else { column };
                Lit::Int { value: value as u128, suffix: Some(sym!("u32")) }
            }
        })
    }

    fn literal_text(&self, ast: &Ast, expr: ExprId) -> Expansion<String> {
        Ok(match (ast[expr].kind, literal_of(ast, expr)) {
            (ExprKind::Unary(UnaryOp::Neg, operand), _) => {
                format!("-{}", self.literal_text(ast, operand)?)
            }
            (_, Some(Lit::Str(text) | Lit::Float { digits: text, .. })) => text.to_string(),
            (_, Some(Lit::Int { value, .. })) => value.to_string(),
            (_, Some(Lit::Char(value))) => value.to_string(),
            (_, Some(Lit::Bool(value))) => value.to_string(),
            _ => return Err(self.error(ast[expr].span, "`concat!` joins only literals")),
        })
    }
}
