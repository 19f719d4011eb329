//! Items.

use super::*;
use crate::expand;

/// Where a list of items stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Module,
    Trait,
    Impl,
    Extern,
    ThreadLocal,
}

impl Parser<'_> {
    /// A whole file: its inner attributes and its items.
    pub fn file(&mut self) -> (List<Attr>, List<ItemId>) {
        self.members(Container::Module)
    }

    fn members(&mut self, container: Container) -> (List<Attr>, List<ItemId>) {
        let attrs = self.attrs(true);
        let enabled = self.enabled(attrs);
        let host = self.host;
        self.host = host.filter(|_| enabled);
        let mut items = Vec::new();
        while !self.at_end() {
            self.recovering = false;
            let lo = self.pos;
            let parsed = self.attributed(|p, attrs| p.item(lo, attrs, container));
            items.extend(parsed.into_iter().flatten());
        }
        self.host = host;
        (attrs, self.ast.list(if enabled { &items } else { &[] }))
    }

    /// The members in braces. Adds their inner attributes to `item`.
    fn braced_members(&mut self, item: &mut Item, container: Container) -> List<ItemId> {
        let members = self.nested(|p| p.group(T::OpenBrace, |p| p.members(container)));
        let (inner, items) = members.unwrap_or_default();
        self.add_attrs(item, inner);
        items
    }

    pub(super) fn add_attrs(&mut self, item: &mut Item, inner: List<Attr>) {
        if !inner.is_empty() {
            let attrs = [&self.ast[item.attrs], &self.ast[inner]].concat();
            item.attrs = self.ast.list(&attrs);
        }
    }

    /// Whether an item starts here, after its attributes.
    #[inline]
    pub(super) fn at_item(&self) -> bool {
        match self.kind {
            T::Pub | T::Fun | T::Struct | T::Enum | T::Trait | T::Impl => true,
            T::Type | T::Mod | T::Use | T::Extern => true,
            T::Const | T::Unsafe => self.nth(1) != T::OpenBrace,
            T::Ident => match self.nth(1) {
                T::Ident | T::Mut | T::Fun | T::Unsafe => {
                    matches!(self.text_at(self.pos), "static" | "fn" | "safe" | "async" | "union")
                }
                T::Not => self.nth_is_word(0, "macro_rules") || self.at_thread_local(),
                T::PathSep => self.at_thread_local(),
                _ => false,
            },
            _ => false,
        }
    }

    /// An item and the impls that it derives. Always advances.
    pub(super) fn item(
        &mut self,
        lo: u32,
        attrs: List<Attr>,
        container: Container,
    ) -> Nodes<ItemId> {
        let outer_blocks = std::mem::take(&mut self.item_blocks);
        let (failures, first_type) = (self.failures, self.ast.count::<Type>());
        let vis = self.visibility();
        let mut item = Item {
            kind: ItemKind::Module(None),
            attrs,
            vis,
            name: unnamed(self.here()),
            generics: Generics { span: self.since(self.pos), ..Generics::default() },
            span: Span::default(),
            item_blocks: List::EMPTY,
            derived: false,
            has_errors: false,
        };
        let kind = self.item_kind(&mut item, container);
        let mut blocks = std::mem::replace(&mut self.item_blocks, outer_blocks);
        let Some(kind) = kind else {
            self.skip_item(lo);
            return Nodes::new();
        };
        blocks.sort_by_key(|&block| self.ast[block].span.lo);
        let (span, item_blocks) = (self.since(lo), self.ast.list(&blocks));
        let item = Item { kind, span, item_blocks, has_errors: self.failures > failures, ..item };
        // Those that contain this item have lost nothing of their own.
        self.failures = failures;
        if item.name.is_missing() && item.name.span.lo == item.name.span.hi
            || !self.fits(&item, container)
        {
            self.failures += 1;
            return Nodes::new();
        }
        let mut items = Nodes::from_slice(&[self.ast.add(item)]);
        if self.host.is_some() && !attrs.is_empty() {
            let (derived, errors) =
                expand::derived_impls(&mut self.ast, self.tokens, items[0], first_type);
            items.extend(derived);
            self.errors.extend(errors);
        }
        items
    }

    fn skip_item(&mut self, lo: u32) {
        if self.pos == lo && !self.at_end() {
            self.skip_tree();
        }
        self.skip_until(|p| p.at_item() || p.at(T::Pound));
    }

    /// Reports an item that `container` cannot hold, or that lacks or has a body wrongly.
    fn fits(&mut self, item: &Item, container: Container) -> bool {
        use Container::*;
        let (allowed, has_body) = match item.kind {
            ItemKind::Static { mutable, value, .. } if container == ThreadLocal => {
                (!mutable, Some(value.is_some()))
            }
            _ if container == ThreadLocal => (false, None),
            ItemKind::Function(function) => (true, Some(function.body.is_some())),
            ItemKind::Const { value, .. } => (container != Extern, Some(value.is_some())),
            ItemKind::TypeAlias { ty, .. } => (container != Extern, Some(ty.is_some())),
            ItemKind::Static { value, .. } => {
                (matches!(container, Module | Extern), Some(value.is_some()))
            }
            _ => (container == Module, None),
        };
        let name = item.name.symbol;
        let is_intrinsic =
            self.ast[item.attrs].iter().any(|attr| attr.meta.name.symbol == "intrinsic");
        let is_generic_type =
            matches!(item.kind, ItemKind::TypeAlias { .. }) && !item.generics.params.is_empty();
        let message = match (container, has_body) {
            (Extern, _) if !allowed => "an `extern` block holds only functions and statics".into(),
            (ThreadLocal, _) if !allowed => {
                "`thread_local!` holds only statics without `mut`".into()
            }
            _ if !allowed => {
                "a trait or an `impl` holds only functions, constants and types".into()
            }
            (Extern, Some(true)) => format!("`{name}` is in an `extern` block, so C defines it"),
            (Module | Impl | ThreadLocal, Some(false)) if !item.has_errors && !is_intrinsic => {
                format!("`{name}` needs a definition")
            }
            (Trait, _) if is_generic_type => "Riddle has no generic associated types".into(),
            _ => return true,
        };
        self.report(self.error_at(item.name.span, message));
        allowed
    }

    pub(super) fn visibility(&mut self) -> Visibility {
        if !self.eat(T::Pub) {
            return Visibility::Private;
        }
        let names_module = matches!(self.nth(1), T::Crate | T::Super | T::SelfValue);
        if !self.at(T::OpenParen)
            || !(self.nth(1) == T::In || names_module && self.nth(2) == T::CloseParen)
        {
            return Visibility::Public;
        }
        Visibility::Restricted(self.in_group(|p| {
            p.eat(T::In);
            p.expr_path()
        }))
    }

    fn item_kind(&mut self, item: &mut Item, container: Container) -> Option<ItemKind> {
        let is_const = self.at(T::Const) && !matches!(self.nth(2), T::Colon | T::Eq) && {
            let next = self.nth(1);
            matches!(next, T::Fun | T::Unsafe | T::Extern) || self.nth_is_word(1, "fn")
        };
        if is_const {
            self.bump();
        }
        self.skip_async();
        let safety = self.safety(container);
        let is_unsafe = safety == Safety::Unsafe;
        let keyword = self.here();
        if self.at(T::Extern) && self.nth(1) == T::Crate {
            let error = self.error_at(keyword, "Riddle has no `extern crate`");
            self.fail(error.help("every dependency in `Clue.toml` is already in scope"));
            self.bump();
            return None;
        }
        let is_extern = self.abi();
        if self.eat_fun() {
            return Some(ItemKind::Function(self.function(item, safety, is_const, is_extern)));
        }
        item.name.span = keyword;
        Some(match self.kind {
            _ if is_const => return self.no_item("`fun`"),
            T::OpenBrace if is_extern => {
                ItemKind::Extern { is_unsafe, items: self.braced_members(item, Container::Extern) }
            }
            _ if is_extern => return self.no_item("`fun` or `{`"),
            T::Impl => self.impl_item(item, is_unsafe),
            T::Trait => self.trait_item(item, is_unsafe),
            T::Ident if self.nth_is_word(0, "static") => {
                self.bump();
                let mutable = self.eat(T::Mut);
                item.name = self.name();
                let (ty, value) = if container == Container::ThreadLocal {
                    self.local_key()
                } else {
                    self.constant()
                };
                ItemKind::Static { safety, mutable, ty, value }
            }
            T::Ident if self.at_thread_local() => self.thread_local(),
            _ if safety != Safety::Default => {
                return self.no_item("`fun`, `impl`, `trait` or `extern`");
            }
            _ => return self.plain_item(item),
        })
    }

    /// An item that takes no qualifier.
    fn plain_item(&mut self, item: &mut Item) -> Option<ItemKind> {
        Some(match self.kind {
            T::Struct => {
                self.header(item);
                ItemKind::Struct(self.struct_fields(item))
            }
            T::Ident if self.nth(1) == T::Ident && self.nth_is_word(0, "union") => {
                let error = self.error_at(self.here(), "Riddle has no unions");
                self.reject(error.help("use an `enum`"));
                self.header(item);
                // It stands as an alias of an unknown type, so that its uses raise no error.
                self.skip_until(|p| p.at_item() || p.at(T::Pound));
                ItemKind::TypeAlias { bounds: List::EMPTY, ty: None }
            }
            T::Enum => {
                self.header(item);
                item.generics.predicates = self.where_clause();
                ItemKind::Enum(self.group(T::OpenBrace, |p| p.elements(Self::variant)))
            }
            T::Type => self.type_alias(item),
            T::Const => {
                self.bump();
                item.name = if self.at(T::Underscore) { self.bump_name() } else { self.name() };
                let (ty, value) = self.constant();
                ItemKind::Const { ty, value }
            }
            T::Mod => {
                self.bump();
                item.name = self.name();
                let inline = !self.eat(T::Semi);
                ItemKind::Module(inline.then(|| self.braced_members(item, Container::Module)))
            }
            T::Use => {
                self.bump();
                let tree = self.use_tree();
                self.semicolon();
                ItemKind::Use(self.ast.add(tree?))
            }
            _ => {
                self.unsupported_item();
                return None;
            }
        })
    }

    fn no_item(&mut self, expected: &str) -> Option<ItemKind> {
        self.expected(expected);
        None
    }

    fn safety(&mut self, container: Container) -> Safety {
        if self.eat(T::Unsafe) {
            return Safety::Unsafe;
        }
        if !self.nth_is_word(0, "safe") || !matches!(self.nth(1), T::Fun | T::Ident) {
            return Safety::Default;
        }
        if container != Container::Extern {
            let error = self.error_at(self.here(), "`safe` belongs only in an `extern` block");
            self.report(error.fix("remove it", &[(self.with_space_after(self.here()), "")]));
        }
        self.bump();
        Safety::Safe
    }

    /// `extern` or `extern "C"`.
    pub(super) fn abi(&mut self) -> bool {
        let is_extern = self.eat(T::Extern);
        if is_extern && self.at(T::Str) {
            if !matches!(self.text_at(self.pos), "\"C\"" | "\"system\"") {
                self.report(
                    self.error_at(self.here(), "the only foreign calling convention is \"C\""),
                );
            }
            self.bump();
        }
        is_extern
    }

    /// A keyword, a name and generic parameters.
    fn header(&mut self, item: &mut Item) {
        self.bump();
        item.name = self.name();
        item.generics = self.generics();
    }

    fn at_thread_local(&self) -> bool {
        let name = if self.nth(1) == T::PathSep && self.nth_is_word(0, "std") { 2 } else { 0 };
        self.nth(name + 1) == T::Not
            && self.nth_is_word(name, "thread_local")
            && self.nth(name + 2).is_opening()
    }

    fn thread_local(&mut self) -> ItemKind {
        self.skip_until(|p| p.kind.is_opening());
        let needs_semicolon = !self.at(T::OpenBrace);
        let members = self.nested(|p| p.in_group(|p| p.members(Container::ThreadLocal)));
        if needs_semicolon {
            self.semicolon();
        }
        ItemKind::ThreadLocal(members.unwrap_or_default().1)
    }

    /// `: Type = value;` in `thread_local!`, where the last `;` may be left out.
    fn local_key(&mut self) -> (TypeId, Option<Body>) {
        let (mut ty, failures) = (self.annotation(), self.failures);
        let mut value = self.expect(T::Eq).then(|| self.expr());
        if !self.at_end() {
            self.semicolon();
        }
        if let (Some(value), Some(_)) = (&mut value, self.host) {
            (ty, *value) = expand::local_key(&mut self.ast, ty, *value);
        }
        (ty, value.map(|expr| Body::Parsed { expr, has_errors: self.failures > failures }))
    }

    /// `: Type`
    pub(super) fn annotation(&mut self) -> TypeId {
        if self.eat(T::Colon) { self.ty() } else { self.missing_type("`:` and a type") }
    }

    /// `: Type = value;`
    fn constant(&mut self) -> (TypeId, Option<Body>) {
        let ty = self.annotation();
        let value = self.eat(T::Eq).then(|| {
            let start = self.pos;
            self.skip_until(|p| p.at(T::Semi) || p.at_item());
            let (end, terminated) = (self.pos, self.at(T::Semi) && self.pos > start);
            self.jump(start);
            if terminated {
                return self.body(end, Self::expr);
            }
            let failures = self.failures;
            Body::Parsed { expr: self.expr(), has_errors: self.failures > failures }
        });
        self.semicolon();
        (ty, value)
    }

    fn trait_item(&mut self, item: &mut Item, is_unsafe: bool) -> ItemKind {
        self.header(item);
        let supertraits = if self.eat(T::Colon) { self.bounds() } else { List::EMPTY };
        item.generics.predicates = self.where_clause();
        self.skip_to_members();
        ItemKind::Trait {
            is_unsafe,
            supertraits,
            items: self.braced_members(item, Container::Trait),
        }
    }

    fn impl_item(&mut self, item: &mut Item, is_unsafe: bool) -> ItemKind {
        self.bump();
        item.generics = self.generics();
        let negative = self.eat(T::Not);
        let (mut of, mut ty) = (None, self.ty());
        if self.eat(T::For) {
            match self.ast[ty] {
                Type { kind: TypeKind::Path(path), .. } => of = Some(path),
                Type { span, .. } => {
                    self.fail(self.error_at(span, "expected a trait before `for`"))
                }
            }
            ty = self.ty();
        } else if negative {
            self.expected("`for`");
        }
        item.generics.predicates = self.where_clause();
        self.skip_to_members();
        let items = self.braced_members(item, Container::Impl);
        ItemKind::Impl { is_unsafe, negative, of, ty, items }
    }

    fn skip_to_members(&mut self) {
        if !self.at(T::OpenBrace) {
            self.expected("`{`");
            self.skip_until(|p| p.at(T::OpenBrace) || p.starts_line() && p.at_item());
        }
    }

    fn type_alias(&mut self, item: &mut Item) -> ItemKind {
        self.header(item);
        let bounds = if self.eat(T::Colon) { self.bounds() } else { List::EMPTY };
        item.generics.predicates = self.where_clause();
        let ty = self.eat(T::Eq).then(|| self.ty());
        if item.generics.predicates.is_empty() {
            item.generics.predicates = self.where_clause();
        }
        self.semicolon();
        ItemKind::TypeAlias { bounds, ty }
    }

    fn use_tree(&mut self) -> Option<UseTree> {
        let lo = self.pos;
        let root = if self.eat(T::PathSep) { PathRoot::Global } else { PathRoot::Plain };
        let mut segments = Nodes::new();
        let mut span = self.since(lo);
        let kind = loop {
            if self.eat(T::Star) {
                break UseKind::Glob;
            } else if self.at(T::OpenBrace) {
                break UseKind::Group(self.nested(|p| p.in_group(|p| p.elements(Self::use_tree)))?);
            }
            segments.push(Segment { name: self.segment_name(), args: None });
            span = self.since(lo);
            if !self.eat(T::PathSep) {
                let rename =
                    |p: &mut Self| if p.at(T::Underscore) { p.bump_name() } else { p.name() };
                break UseKind::Simple { rename: self.eat(T::As).then(|| rename(self)) };
            }
        };
        let complete = segments.iter().all(|segment: &Segment| !segment.name.is_missing());
        let segments = self.ast.list(&segments);
        let prefix = self.ast.add(Path { root, segments, span });
        complete.then(|| UseTree { prefix, kind, span: self.since(lo) })
    }
}
