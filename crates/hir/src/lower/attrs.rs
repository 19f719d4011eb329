//! Reads and checks attributes.

use riddle_base::{DefKind, Span, Symbol};
use riddle_diagnostics::{Diagnostic, Location};
use riddle_syntax::ast::{self, List, Meta, MetaKind};

use super::Lower;
use crate::source::string_value;
use crate::*;

/// Where an attribute may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Any,
    On(DefKind),
    /// In `std` alone.
    Std,
}

const FUNCTION: Place = Place::On(DefKind::Function);
const NONE: AttrFlags = AttrFlags::empty();

const KNOWN: &[(&str, AttrFlags, Place)] = &[
    ("inline", AttrFlags::INLINE, FUNCTION),
    ("cold", AttrFlags::COLD, FUNCTION),
    ("track_caller", AttrFlags::TRACK_CALLER, FUNCTION),
    ("flow", NONE, FUNCTION),
    ("c_export", AttrFlags::C_EXPORT, FUNCTION),
    ("test", AttrFlags::TEST, FUNCTION),
    ("ignore", AttrFlags::IGNORE, FUNCTION),
    ("should_panic", AttrFlags::SHOULD_PANIC, FUNCTION),
    ("path", NONE, Place::On(DefKind::Module)),
    ("must_use", AttrFlags::MUST_USE, Place::Any),
    ("no_mangle", AttrFlags::NO_MANGLE, Place::Any),
    ("lang", NONE, Place::Std),
    ("fundamental", AttrFlags::FUNDAMENTAL, Place::Std),
    ("closed", AttrFlags::CLOSED, Place::Std),
    ("auto", AttrFlags::AUTO, Place::Std),
    ("fallback", AttrFlags::FALLBACK, Place::Std),
    ("container", AttrFlags::CONTAINER, Place::Std),
    ("intrinsic", AttrFlags::INTRINSIC, Place::Std),
    ("thread_local", AttrFlags::THREAD_LOCAL, Place::Std),
];

/// Those that set no flag, or that another stage reads.
const OTHERS: &[&str] = &[
    "derive",
    "repr",
    "allow",
    "warn",
    "deny",
    "forbid",
    "expect",
    "cfg",
    "cfg_attr",
    "default",
    "detached",
    "doc",
    "link",
    "link_name",
    "export_name",
    "unsafe",
    "non_exhaustive",
    "deprecated",
    "rustfmt::skip",
];

fn unknown(name: Symbol, at: Location) -> Option<Diagnostic> {
    let names = || KNOWN.iter().map(|&(name, ..)| name).chain(OTHERS.iter().copied());
    if name == "" || names().any(|known| name == known) {
        return None;
    }
    let warning = Diagnostic::warning("unknown_attributes", format!("unknown attribute `{name}`"));
    let warning = warning.primary(at, "this has no effect");
    Some(match closest_name(name, names().map(Symbol::new)) {
        Some(close) => warning.fix(format!("did you mean `{close}`?"), at, close.as_str()),
        None => warning,
    })
}

/// Warns of the unknown inner attributes of a file.
pub(crate) fn check_file_attrs(source: &FileSource) -> impl Iterator<Item = Diagnostic> {
    source.syntax.ast[source.syntax.attrs].iter().filter_map(|attr| {
        let name = attr.meta.name;
        unknown(name.symbol, Location::Text(source.file, source.syntax.tokens.range(name.span)))
    })
}

impl<'a> Lower<'a> {
    pub(super) fn check_attr_names(&mut self, attrs: List<ast::Attr>) {
        for attr in &self.ast[attrs] {
            let name = self.name(attr.meta.name);
            self.findings.report(unknown(name.symbol, self.site(name.span).into()));
        }
    }

    pub(super) fn item_attrs(&mut self) -> Attrs {
        let ast = self.ast;
        let mut attrs = Attrs::default();
        attrs.flags.set(AttrFlags::DERIVED, self.syntax.derived);
        self.check_attr_names(self.syntax.attrs);
        for attr in &ast[self.syntax.attrs] {
            self.attr(&attr.meta, &mut attrs);
        }
        attrs
    }

    fn arguments(&self, meta: &Meta) -> &'a [Meta] {
        let ast = self.ast;
        if let MetaKind::List(list) = meta.kind { &ast[list] } else { &[] }
    }

    fn attr(&mut self, meta: &Meta, attrs: &mut Attrs) {
        let (name, span) = (meta.name.symbol, self.span(meta.span));
        if let Some(&(_, flag, place)) = KNOWN.iter().find(|(known, ..)| name == *known) {
            if !self.is_in_place(name, place, span) {
                return;
            }
            attrs.flags |= flag;
        }
        let (ast, arguments) = (self.ast, self.arguments(meta));
        let has = |word: &str| arguments.iter().any(|each| each.name.symbol == word);
        match name.as_str() {
            "inline" if has("always") => attrs.flags |= AttrFlags::INLINE_ALWAYS,
            "inline" if has("never") => attrs.flags ^= AttrFlags::INLINE | AttrFlags::INLINE_NEVER,
            "doc" if has("hidden") => attrs.flags |= AttrFlags::DOC_HIDDEN,
            "lang" => attrs.lang = self.lang(string_value(ast, meta), span),
            "flow" => attrs.flow = Some(self.flow_contract(arguments, span)),
            "repr" => arguments.iter().for_each(|each| self.repr(each, attrs)),
            "unsafe" => arguments.iter().for_each(|each| self.attr(each, attrs)),
            "link_name" | "export_name" => attrs.symbol_name = string_value(ast, meta),
            "should_panic" | "ignore" | "must_use" => {
                let message = string_value(ast, arguments.first().unwrap_or(meta));
                attrs.message = message.or(attrs.message);
            }
            "fundamental" if !matches!(self.owner.kind(), DefKind::Struct | DefKind::Trait) => {
                self.error(53, span, "`#[fundamental]` applies to a struct or a trait", "");
            }
            _ => {}
        }
    }

    fn is_in_place(&mut self, name: Symbol, place: Place, span: Span) -> bool {
        match place {
            Place::Std if !self.in_std() => {
                self.error(
                    49,
                    span,
                    format!("`#[{name}]` is reserved for the standard library"),
                    "",
                );
                false
            }
            Place::On(kind) if kind != self.owner.kind() => {
                let message = format!("`#[{name}]` has no effect on {}", describe(self.owner));
                self.report(
                    Diagnostic::warning("unused_attributes", message).primary(self.site(span), ""),
                );
                false
            }
            _ => true,
        }
    }

    fn lang(&mut self, name: Option<Symbol>, span: Span) -> Option<LangItem> {
        let found = name.and_then(|name| LangItem::from_name(name.as_str()));
        let problem = match found {
            None => "the compiler knows no lang item of this name",
            Some(item) if item.def_kind() != self.owner.kind() => {
                "this lang item is of another kind"
            }
            Some(item) if find_lang_item(self.db, item) != Some(self.owner) => {
                "this lang item is defined twice"
            }
            Some(_) => return found,
        };
        self.error(53, span, problem, "");
        None
    }

    fn repr(&mut self, meta: &Meta, attrs: &mut Attrs) {
        use Primitive::{Bool, Char, F32, F64, Str};
        let (name, kind) = (meta.name.symbol.as_str(), self.owner.kind());
        let integer = Primitive::from_name(name)
            .filter(|each| !matches!(each, Bool | Char | Str | F32 | F64));
        match name {
            "Rust" => {}
            "C" => attrs.flags |= AttrFlags::REPR_C,
            "transparent" => attrs.flags |= AttrFlags::REPR_TRANSPARENT,
            "align" if let Some(align) = self.alignment(meta) => attrs.align = Some(align),
            "packed" => {
                let label = "every field is aligned; for a packed layout, use arrays of bytes";
                self.error(40, self.span(meta.span), "Riddle has no packed structs", label);
            }
            _ if integer.is_some() && kind == DefKind::Enum => attrs.repr = integer,
            _ => {
                let error = Diagnostic::error(40, format!("this `repr` cannot apply to {}", describe(self.owner)))
                    .primary(self.site(self.span(meta.span)), "")
                    .help("there are `C`, `transparent`, `align(N)` for a power of two, and an integer type for an enum");
                self.report(error);
            }
        }
    }

    fn alignment(&self, meta: &Meta) -> Option<u32> {
        let [Meta { kind: MetaKind::Value(value), .. }] = self.arguments(meta) else { return None };
        let ast::Lit::Int { value, .. } = self.ast[*value] else { return None };
        u32::try_from(value).ok().filter(|&align| align.is_power_of_two() && align <= 1 << 29)
    }

    fn flow_contract(&mut self, arguments: &[Meta], span: Span) -> FlowContract {
        let flow = |meta: &Meta| {
            let MetaKind::Flow { deref, target } = meta.kind else {
                self.error(
                    40,
                    self.span(meta.span),
                    "expected a flow, such as `text -> return`",
                    "",
                );
                return None;
            };
            let source = self.param_position(meta.name);
            let target = match target.symbol.as_str() {
                "return" => FlowTarget::Return,
                "static" => FlowTarget::Static,
                _ => FlowTarget::Param(self.param_position(target)?),
            };
            Some(Flow { source: source?, derefs: deref.into(), target })
        };
        FlowContract { flows: arguments.iter().filter_map(flow).collect(), span }
    }

    fn param_position(&mut self, name: ast::Name) -> Option<u32> {
        let ast::ItemKind::Function(function) = self.syntax.kind else { return None };
        let params = self.ast[function.params].iter().map(|param| match self.ast[param.pat].kind {
            ast::PatKind::Binding { name, .. } => Some(name.symbol),
            _ => None,
        });
        let mut names =
            function.receiver.map(|receiver| Some(receiver.name.symbol)).into_iter().chain(params);
        let position = names.position(|each| each == Some(name.symbol));
        if position.is_none() {
            let message = format!("this function has no parameter `{}`", name.symbol);
            self.error(50, self.span(name.span), message, "");
        }
        position.map(|position| position as u32)
    }
}
