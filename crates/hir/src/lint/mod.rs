//! Lint levels, and the lints that need only names.

mod dead_code;
mod imports;
mod unused;

use riddle_base::{Db, DefId, DefKind, Site, Span};
use riddle_syntax::TokenKind;
use riddle_syntax::ast::{self, Ast, List};
pub use unused::package_lints;

use crate::outline::module_file;
use crate::source::absolute;
use crate::{FileSource, LintLevel, declaring_source, file_source, span_owner};

/// Whether the name in an attribute is `lint`, or a group that holds it.
fn covers(name: &str, lint: &str) -> bool {
    match name {
        "warnings" => lint != "heap_promotion",
        "unused" => {
            lint.starts_with("unused_") || lint.starts_with("unreachable_") || lint == "dead_code"
        }
        _ => name == lint,
    }
}

/// The level that the last fitting attribute of `attrs` sets.
fn level_in(ast: &Ast, attrs: List<ast::Attr>, lint: &str) -> Option<LintLevel> {
    ast[attrs].iter().rev().find_map(|attr| {
        let level = match attr.meta.name.symbol.as_str() {
            "allow" | "expect" => LintLevel::Allow,
            "warn" => LintLevel::Warn,
            "deny" | "forbid" => LintLevel::Deny,
            _ => return None,
        };
        let ast::MetaKind::List(names) = attr.meta.kind else { return None };
        ast[names].iter().any(|each| covers(each.name.symbol.as_str(), lint)).then_some(level)
    })
}

/// The level that attributes set for `lint` at `site`, through groups such as `unused` too.
pub fn lint_level(db: &dyn Db, site: Site, lint: &str) -> Option<LintLevel> {
    let (source, span) = absolute(db, site);
    let owner = span_owner(site.owner);
    let inner = source.item(owner).and_then(|item| match item.derived {
        true => Some(LintLevel::Allow),
        false => level_inside(db, source, item, span, lint),
    });
    inner.or_else(|| owner.ancestors().find_map(|def| level_on(db, def, lint)))
}

fn level_on(db: &dyn Db, def: DefId, lint: &str) -> Option<LintLevel> {
    let has_file = def.kind() == DefKind::Module && module_file(db, def).is_some();
    let own = has_file.then(|| &file_source(db, def).syntax);
    own.and_then(|syntax| level_in(&syntax.ast, syntax.attrs, lint)).or_else(|| {
        let source = declaring_source(db, def);
        level_in(&source.syntax.ast, source.item(def)?.attrs, lint)
    })
}

/// The level that the innermost statement, arm, parameter, field or variant around `span` sets.
fn level_inside(
    db: &dyn Db,
    source: &FileSource,
    item: &ast::Item,
    span: Span,
    lint: &str,
) -> Option<LintLevel> {
    let before = source.syntax.tokens.kinds.get(item.name.span.lo as usize..span.hi as usize)?;
    if !before.contains(&TokenKind::Pound) {
        return None;
    }
    let body = source.body(db, item);
    let trees = body.iter().map(|body| &*body.ast).chain([&source.syntax.ast]);
    let levels = trees.flat_map(|ast| {
        let stmts = ast.all::<ast::Stmt>().map(|(_, each)| (each.span, each.attrs));
        let arms = ast.all::<ast::Arm>().map(|(_, each)| (each.span, each.attrs));
        let params = ast.all::<ast::Param>().map(|(_, each)| (each.span, each.attrs));
        let fields = ast.all::<ast::Field>().map(|(_, each)| (each.span, each.attrs));
        let variants = ast.all::<ast::Variant>().map(|(_, each)| (each.span, each.attrs));
        let around = stmts
            .chain(arms)
            .chain(params)
            .chain(fields)
            .chain(variants)
            .filter(|(outer, _)| outer.contains(span));
        around.filter_map(|(outer, attrs)| Some((outer.lo, level_in(ast, attrs, lint)?)))
    });
    levels.max_by_key(|&(start, _)| start).map(|(_, level)| level)
}
