//! Makes the document of a file, by walking its tree with a cursor on its tokens.

mod chain;
mod comments;
mod control;
mod expr;
mod item;
mod list;
mod macros;
mod plain;

use riddle_syntax::ast::{self, Ast};
use riddle_syntax::{SourceFile, TokenKind as T, Tokens};
use rustc_hash::FxHashMap;

use crate::doc::{Doc, Docs, Kind};
use crate::render::Renderer;

pub fn format_file(text: &str, file: &SourceFile) -> String {
    let mut builder = Builder {
        text,
        tokens: &file.tokens,
        ast: &file.ast,
        embedded: embedded_exprs(&file.ast),
        docs: Docs::default(),
        parts: Vec::new(),
        position: 0,
        next_comment: 0,
    };
    let mut renderer = Renderer::new(text);
    let mut items = file.ast[file.items].iter();
    loop {
        let is_done = builder.at(T::Eof);
        let doc = builder.collect(|this| match is_done {
            true => this.last_comments(),
            false => this.member(|this| items.next().map(|&id| this.item(id))),
        });
        renderer.broken(&builder.docs, doc, 0, 0);
        builder.docs.clear();
        if is_done {
            return renderer.finish();
        }
    }
}

/// The expressions inside types and declarations, by their first token.
fn embedded_exprs(ast: &Ast) -> FxHashMap<u32, ast::ExprId> {
    let lengths = ast.all::<ast::Type>().filter_map(|(_, ty)| match ty.kind {
        ast::TypeKind::Array(_, length) => Some(length),
        _ => None,
    });
    let args = ast.all::<ast::GenericArg>().filter_map(|(_, arg)| match *arg {
        ast::GenericArg::Const(value) => Some(value),
        _ => None,
    });
    let defaults = ast.all::<ast::GenericParam>().filter_map(|(_, param)| match param.kind {
        ast::GenericParamKind::Const { default, .. } => default,
        _ => None,
    });
    let discriminants = ast.all::<ast::Variant>().filter_map(|(_, variant)| variant.discriminant);
    lengths
        .chain(args)
        .chain(defaults)
        .chain(discriminants)
        .map(|id| (ast[id].span.lo, id))
        .collect()
}

struct Builder<'a> {
    text: &'a str,
    tokens: &'a Tokens,
    ast: &'a Ast,
    embedded: FxHashMap<u32, ast::ExprId>,
    docs: Docs<'a>,
    /// The parts of the concatenations that are under way.
    parts: Vec<Doc>,
    /// The next token to write.
    position: u32,
    next_comment: usize,
}

impl<'a> Builder<'a> {
    fn kind_at(&self, position: u32) -> T {
        self.tokens.kinds.get(position as usize).copied().unwrap_or(T::Eof)
    }

    fn at(&self, kind: T) -> bool {
        self.kind_at(self.position) == kind
    }

    fn previous(&self) -> T {
        self.kind_at(self.position.wrapping_sub(1))
    }

    fn text_at(&self, position: u32) -> &'a str {
        &self.text[self.tokens.ranges[position as usize].bytes()]
    }

    /// The other delimiter of the pair at the cursor.
    fn partner(&self) -> u32 {
        self.tokens.partners[self.position as usize]
    }

    fn push(&mut self, kind: Kind<'a>) {
        let doc = self.docs.make(kind);
        self.parts.push(doc);
    }

    fn space(&mut self) {
        self.push(Kind::Text(" "));
    }

    /// Writes the next token, after any comments that are still before it.
    fn token(&mut self) {
        if !self.at(T::Eof) {
            self.comments_in_passing();
            self.push(Kind::Text(self.text_at(self.position)));
            self.position += 1;
        }
    }

    fn spaced_token(&mut self) {
        self.space();
        self.token();
    }

    /// Writes the tokens before `end` with nothing between them.
    fn tokens_until(&mut self, end: u32) {
        while self.position < end && !self.at(T::Eof) {
            self.keep_apart();
            self.token();
        }
    }

    /// Adds a space if the previous token and the next would otherwise read as another.
    fn keep_apart(&mut self) {
        let Some(previous) = self.position.checked_sub(1) else { return };
        let (before, after) = (self.text_at(previous), self.text_at(self.position));
        let merges = |mark| before.ends_with(mark) && after.starts_with(mark);
        // With a comment after it, the dot of `1.max(2)` would end a float.
        let ends_number = self.previous() == T::Int
            && self.at(T::Dot)
            && !self.tokens.comments_before(self.position + 1).is_empty();
        if ends_number || ['.', '&', '<'].into_iter().any(merges) {
            self.space();
        }
    }

    /// Writes the source up to the token `end` as it stands.
    fn verbatim(&mut self, end: u32) {
        self.comments_in_passing();
        let range = self.tokens.range(riddle_base::Span::new(self.position, end));
        self.push(Kind::Text(&self.text[range.bytes()]));
        self.position = end;
        self.next_comment = self.tokens.comments.partition_point(|comment| comment.before < end);
    }

    /// What `build` writes, as one document that is not yet placed.
    fn collect(&mut self, build: impl FnOnce(&mut Self)) -> Doc {
        let start = self.parts.len();
        build(self);
        self.take(start)
    }

    /// All that was written since there were `start` parts.
    fn take(&mut self, start: usize) -> Doc {
        let doc = self.docs.concat(&self.parts[start..]);
        self.parts.truncate(start);
        doc
    }

    fn wrap(&mut self, kind: impl FnOnce(Doc) -> Kind<'a>, build: impl FnOnce(&mut Self)) {
        let doc = self.collect(build);
        self.push(kind(doc));
    }

    fn group(&mut self, build: impl FnOnce(&mut Self)) {
        self.wrap(Kind::Group, build);
    }

    fn indent(&mut self, build: impl FnOnce(&mut Self)) {
        self.wrap(Kind::Indent, build);
    }

    /// What follows `=`, `=>` or a lambda's `->`.
    fn value(&mut self, prefers_this_line: bool, build: impl FnOnce(&mut Self)) {
        if self.has_line_comments() {
            return self.indent(|this| {
                this.line(Kind::HardLine);
                build(this);
            });
        }
        self.wrap(|value| Kind::Value { value, prefers_this_line }, build);
    }
}
