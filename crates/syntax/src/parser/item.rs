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

    fn add_attrs(&mut self, item: &mut Item, inner: List<Attr>) {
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

    fn visibility(&mut self) -> Visibility {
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

    fn function(
        &mut self,
        item: &mut Item,
        safety: Safety,
        is_const: bool,
        is_extern: bool,
    ) -> Function {
        item.name = self.name();
        item.generics = self.generics();
        let (mut receiver, mut variadic) = (None, false);
        let first = self.pos + 1;
        let params = self.group(T::OpenParen, |p| {
            p.elements(|p| {
                if p.pos == first && p.at_receiver() {
                    receiver = Some(p.receiver());
                    return None;
                }
                if p.eat_variadic() {
                    variadic = true;
                    return None;
                }
                p.param(true)
            })
        });
        self.report_refs(0, None);
        if self.at(T::Colon) {
            let error = self.error_at(self.here(), "a result type follows `->`");
            self.report(error.fix("write `->`", &[(self.range(self.here()), " ->")]));
            self.kind = T::Arrow;
        }
        let result = self.eat(T::Arrow).then(|| self.ty());
        item.generics.predicates = self.where_clause();
        if !self.at(T::OpenBrace) && !self.at(T::Semi) {
            self.expected("`{` or `;`");
            self.skip_until(|p| {
                p.at(T::OpenBrace) || p.at(T::Semi) || p.starts_line() && p.at_item()
            });
        }
        if self.host.is_some()
            && self.at(T::OpenBrace)
            && self.nth(2) == T::Not
            && self.nth(1) == T::Pound
        {
            // The body's inner attributes are the function's, and cannot wait for the body.
            let brace = self.pos;
            self.bump();
            let inner = self.attrs(true);
            self.add_attrs(item, inner);
            self.jump(brace);
        }
        let body = self.at(T::OpenBrace).then(|| self.body(self.after_tree(self.pos), Self::block));
        if body.is_none() {
            self.eat(T::Semi);
        }
        Function { safety, is_const, is_extern, receiver, params, variadic, result, body }
    }

    /// The `...` that ends the parameters of a C function.
    pub(super) fn eat_variadic(&mut self) -> bool {
        if self.nth(1) == T::Colon && self.nth(2) == T::Ellipsis {
            self.jump(self.pos + 2);
        }
        let found = self.eat(T::Ellipsis);
        if found && !self.at_end() && !(self.at(T::Comma) && self.nth(1).is_closing()) {
            self.expected("`)` after `...`");
        }
        found
    }

    fn at_receiver(&self) -> bool {
        let mut ahead = 0;
        for optional in [T::And, T::Label, T::Mut] {
            ahead += u32::from(self.nth(ahead) == optional);
        }
        self.nth(ahead) == T::SelfValue && self.nth(ahead + 1) != T::PathSep
    }

    fn receiver(&mut self) -> Receiver {
        let lo = self.pos;
        let by_reference = self.eat(T::And);
        self.skip_lifetime();
        let mutable = self.eat(T::Mut);
        let name = self.bump_name();
        let ty = (!by_reference && self.eat(T::Colon)).then(|| self.ty());
        Receiver { by_reference, mutable, ty, name, span: self.since(lo) }
    }

    pub(super) fn param(&mut self, needs_type: bool) -> Option<Param> {
        let lo = self.pos;
        self.attributed(|p, attrs| {
            let pat = p.single_pat();
            let ty = if p.eat(T::Colon) {
                Some(p.ty())
            } else {
                needs_type.then(|| p.missing_type("`:` and the parameter's type"))
            };
            Param { attrs, pat, ty, span: p.since(lo) }
        })
    }

    /// The body that ends before token `end`: deferred if possible, or else read by `parse`.
    fn body(&mut self, end: u32, parse: fn(&mut Self) -> ExprId) -> Body {
        let span = Span::new(self.pos, end);
        if self.host.is_some() && self.tokens.repairs.is_empty() && !self.may_declare_items(span) {
            self.jump(end);
            return Body::Deferred(span);
        }
        let failures = self.failures;
        let expr = parse(self);
        let repairs = &self.tokens.repairs;
        let repair = repairs.get(repairs.partition_point(|&at| at < span.lo));
        let has_errors = self.failures > failures || repair.is_some_and(|&at| at <= self.pos);
        self.failures = failures;
        Body::Parsed { expr, has_errors }
    }

    fn may_declare_items(&self, span: Span) -> bool {
        let kinds = &self.tokens.kinds[span.lo as usize..span.hi as usize];
        kinds.windows(2).zip(span.lo..).any(|(pair, pos)| match pair[0] {
            T::Struct | T::Enum | T::Trait | T::Impl | T::Type | T::Mod | T::Use | T::Extern => {
                true
            }
            T::Fun => pair[1] != T::OpenParen,
            T::Const => self.kind_at(pos + 2) == T::Colon || self.kind_at(pos + 2) == T::Eq,
            T::Ident => matches!(pair[1], T::Ident | T::Mut),
            _ => false,
        })
    }

    /// The tokens of a [`Body::Deferred`].
    pub fn deferred_body(&mut self, span: Span) -> ExprId {
        self.deferred = true;
        let is_block = self.at(T::OpenBrace) && self.after_tree(self.pos) == span.hi;
        let expr = if is_block { self.block() } else { self.expr() };
        if self.pos < span.hi {
            self.expected("`;`");
        }
        // What is left of a tree that was cut short would only give more errors.
        if self.too_deep { self.finish(span.lo, ExprKind::Error) } else { expr }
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
    fn annotation(&mut self) -> TypeId {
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

    fn struct_fields(&mut self, item: &mut Item) -> Fields {
        item.generics.predicates = self.where_clause();
        let fields = self.fields();
        if fields.shape == Shape::Tuple {
            item.generics.predicates = self.where_clause();
        }
        if fields.shape != Shape::Named {
            self.semicolon();
        }
        fields
    }

    fn fields(&mut self) -> Fields {
        let lo = self.pos;
        let shape = match self.kind {
            T::OpenBrace => Shape::Named,
            T::OpenParen => Shape::Tuple,
            _ => return Fields { shape: Shape::Unit, fields: List::EMPTY, span: self.since(lo) },
        };
        let mut count = 0;
        let fields = self.in_group(|p| {
            p.elements(|p| {
                p.field((shape == Shape::Tuple).then_some(count)).inspect(|_| count += 1)
            })
        });
        Fields { shape, fields, span: self.since(lo) }
    }

    fn field(&mut self, index: Option<usize>) -> Option<Field> {
        let lo = self.pos;
        let field = self.attributed(|p, attrs| {
            let vis = p.visibility();
            p.skip_mut_on_field();
            let (name, ty) = if let Some(index) = index {
                let ty = p.ty();
                (expand::index_name(index, p.ast[ty].span), ty)
            } else {
                (p.name(), p.annotation())
            };
            Field { attrs, vis, name, ty, span: p.since(lo) }
        });
        field.filter(|field| !field.name.is_missing())
    }

    fn variant(&mut self) -> Option<Variant> {
        let lo = self.pos;
        let variant = self.attributed(|p, attrs| {
            let (name, fields) = (p.name(), p.fields());
            let discriminant = p.eat(T::Eq).then(|| p.expr());
            Variant { attrs, name, fields, discriminant, span: p.since(lo) }
        });
        variant.filter(|variant| !variant.name.is_missing())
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
