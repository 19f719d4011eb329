//! The arguments of macro calls.

use super::*;
use crate::expand::{self, Call};

impl Parser<'_> {
    /// The call whose `!` is here.
    pub(super) fn macro_call(&mut self, path: PathId) -> ExprKind {
        self.bump();
        let group = Span::new(self.pos, self.after_tree(self.pos));
        let span = self.ast[path].span.to(group);
        let name = expand::macro_name(&self.ast, path);
        let (failures, mut holds) = (self.failures, false);
        let args = self.in_group(|p| match name {
            Some("vec") => p.vector_args(),
            Some("matches") => p.matches_args(),
            Some("cfg") => {
                holds = p.meta().is_some_and(|condition| p.holds(condition));
                p.eat(T::Comma);
                MacroArgs::Tokens
            }
            Some("stringify") | None => {
                p.skip_until(|_| false);
                MacroArgs::Tokens
            }
            Some(_) => MacroArgs::List(p.elements(|p| Some(p.macro_arg(name != Some("dbg"))))),
        });
        let expansion = self.host.map(|host| {
            let call =
                Call { text: self.text, tokens: self.tokens, host, path, args, span, group, holds };
            match expand::expand_macro(&mut self.ast, &call) {
                Ok(expansion) => return expansion,
                // Arguments that did not parse explain the failure better.
                Err(_) if self.failures > failures => {}
                Err(error) => self.reject(*error),
            }
            expand::failed_macro(&mut self.ast, &call)
        });
        ExprKind::Macro(self.ast.add(MacroCall { path, args, group, expansion }))
    }

    fn macro_arg(&mut self, takes_names: bool) -> MacroArg {
        let is_named =
            takes_names && (self.at(T::Ident) || self.kind.is_keyword()) && self.nth(1) == T::Eq;
        let name = is_named.then(|| self.bump_name());
        if is_named {
            self.bump();
        }
        MacroArg { name, value: self.expr() }
    }

    fn vector_args(&mut self) -> MacroArgs {
        match self.array() {
            ExprKind::Repeat { value, count } => MacroArgs::Repeat { value, count },
            ExprKind::Array(values) => {
                let args: Vec<_> =
                    self.ast[values].iter().map(|&value| MacroArg { name: None, value }).collect();
                MacroArgs::List(self.ast.list(&args))
            }
            _ => MacroArgs::Tokens,
        }
    }

    fn matches_args(&mut self) -> MacroArgs {
        let (value, refs) = (self.expr(), self.refs.len());
        self.expect(T::Comma);
        let pat = self.pat();
        self.report_refs(refs, Some(value));
        let guard = self.eat(T::If).then(|| self.condition());
        self.eat(T::Comma);
        MacroArgs::Matches { value, pat, guard }
    }
}
