//! Sorts imports. That changes the syntax tree, so it is no part of formatting.

use std::ops::Range;

use riddle_base::Span;
use riddle_syntax::ast::{self, ItemKind, UseKind};
use riddle_syntax::{CommentKind, SourceFile, TokenKind as T, parse_source};

/// `text` with the names in each import's braces in order, and each run of `use` lines or of `mod`
/// lines too. Text with a syntax error stays as it is.
pub fn sort_imports(text: &str) -> String {
    // Formatting gives each item its own lines.
    let Ok(text) = crate::format(text) else { return text.to_owned() };
    let text = Sorter { text: &text, file: &parse_source(&text) }.sorted_braces();
    Sorter { text: &text, file: &parse_source(&text) }.sorted_lines()
}

/// A piece of a path, in the order that pieces sort in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    /// It ends a name, so `a::z` is before `ab`.
    End,
    SelfValue,
    Super,
    Crate,
    Underscore,
    /// A run of digits, so `u8` is before `u16`.
    Number(u128),
    Letter(char),
    Glob,
    Braces,
}

/// The order of a name or a path.
fn key(text: &str) -> Vec<Piece> {
    let tokens = riddle_syntax::lex(text).0;
    let mut pieces = Vec::new();
    for (&kind, range) in tokens.kinds.iter().zip(&tokens.ranges) {
        match kind {
            T::SelfValue => pieces.push(Piece::SelfValue),
            T::Super => pieces.push(Piece::Super),
            T::Crate => pieces.push(Piece::Crate),
            T::Star => pieces.push(Piece::Glob),
            T::OpenBrace => pieces.push(Piece::Braces),
            T::Ident => spell(text[range.bytes()].trim_start_matches("r#"), &mut pieces),
            _ => pieces.push(Piece::End),
        }
    }
    pieces
}

fn spell(name: &str, pieces: &mut Vec<Piece>) {
    for letter in name.chars() {
        match (letter.to_digit(10).map(u128::from), pieces.last_mut()) {
            (Some(digit), Some(Piece::Number(number))) => {
                *number = number.saturating_mul(10).saturating_add(digit);
            }
            (Some(digit), _) => pieces.push(Piece::Number(digit)),
            _ if letter == '_' => pieces.push(Piece::Underscore),
            _ => pieces.push(Piece::Letter(letter)),
        }
    }
}

struct Sorter<'a> {
    text: &'a str,
    file: &'a SourceFile,
}

/// An item that can be moved: its whole lines, and its path or name.
struct Line<'a> {
    range: Range<usize>,
    path: &'a str,
    is_module: bool,
}

impl Sorter<'_> {
    fn bytes(&self, span: Span) -> Range<usize> {
        self.file.tokens.range(span).bytes()
    }

    /// `changes` do not overlap.
    fn changed(&self, mut changes: Vec<(Range<usize>, String)>) -> String {
        changes.sort_by_key(|(range, _)| range.start);
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in changes {
            text.extend([&self.text[done..range.start], &new]);
            done = range.end;
        }
        text + &self.text[done..]
    }

    fn sorted_braces(&self) -> String {
        let ast = &self.file.ast;
        let trees = ast.all::<ast::Item>().filter_map(|(_, item)| match item.kind {
            ItemKind::Use(tree) => Some(&ast[tree]),
            _ => None,
        });
        let has_comments = |tree: &ast::UseTree| {
            (tree.span.lo + 1..tree.span.hi)
                .any(|at| !self.file.tokens.comments_before(at).is_empty())
        };
        let trees = trees.filter(|tree| !has_comments(tree));
        self.changed(trees.map(|tree| (self.bytes(tree.span), self.sorted_tree(tree))).collect())
    }

    fn sorted_tree(&self, tree: &ast::UseTree) -> String {
        let written = &self.text[self.bytes(tree.span)];
        let (UseKind::Group(branches), Some((prefix, _))) = (tree.kind, written.split_once('{'))
        else {
            return written.to_owned();
        };
        let mut branches: Vec<_> =
            self.file.ast[branches].iter().map(|branch| self.sorted_tree(branch)).collect();
        branches.sort_by_cached_key(|branch| key(branch));
        format!("{prefix}{{{}}}", branches.join(", "))
    }

    fn sorted_lines(&self) -> String {
        let mut lines: Vec<_> =
            self.file.ast.all::<ast::Item>().filter_map(|(_, item)| self.line(item)).collect();
        lines.sort_by_key(|line| line.range.start);
        let runs =
            lines.chunk_by(|a, b| a.range.end == b.range.start && a.is_module == b.is_module);
        let moves = runs.flat_map(|run| {
            let mut sorted = Vec::from_iter(run);
            sorted.sort_by_cached_key(|line| key(line.path));
            let texts = sorted.into_iter().map(|line| self.text[line.range.clone()].to_owned());
            run.iter().map(|line| line.range.clone()).zip(texts)
        });
        self.changed(moves.collect())
    }

    /// An item with a doc comment stays below it, and any comment on a line of its own ends a run.
    fn line(&self, item: &ast::Item) -> Option<Line<'_>> {
        let (path, is_module) = match item.kind {
            ItemKind::Use(tree) => (self.file.ast[tree].span, false),
            ItemKind::Module(None) => (item.name.span, true),
            _ => return None,
        };
        let comments = self.file.tokens.comments_before(item.span.lo);
        let own = self.bytes(item.span);
        let start = self.text[..own.start].rfind('\n').map_or(0, |before| before + 1);
        let end = own.end + self.text[own.end..].find('\n')? + 1;
        let after = self.text[own.end..end].trim();
        let stands_alone = self.text[start..own.start].trim().is_empty()
            && (after.is_empty() || after.starts_with("//"))
            && comments.iter().all(|comment| comment.kind != CommentKind::OuterDoc);
        stands_alone.then(|| Line {
            range: start..end,
            path: &self.text[self.bytes(path)],
            is_module,
        })
    }
}
