//! The page of one module.

use riddle_base::{Db, DefId, DefKind, Symbol};
use riddle_borrow::Analysis;
use riddle_hir::{
    AttrFlags, Namespace, Res, ScopeEntry, adt, attrs, declaring_source, docs, field_docs,
    impl_data, members, resolve_names,
};
use riddle_syntax::ast::ItemKind;
use rustc_hash::FxHashSet;

use crate::code::Declaration;
use crate::site::way_up;
use crate::sitemap::{Module, Sitemap};
use crate::{Page, escape, link, markdown};

const SECTIONS: [(&str, &[DefKind]); 5] = [
    ("Types", &[DefKind::Struct, DefKind::Enum]),
    ("Traits", &[DefKind::Trait]),
    ("Functions", &[DefKind::Function]),
    ("Aliases", &[DefKind::TypeAlias]),
    ("Constants", &[DefKind::Const, DefKind::Static]),
];

struct Writer<'a> {
    db: &'a dyn Db,
    sitemap: &'a Sitemap,
    analysis: &'a Analysis<'a>,
    module: &'a Module,
    /// The way from this page to the top of the documentation.
    up: String,
    html: String,
    outline: String,
    anchors: FxHashSet<String>,
    search: String,
}

pub fn render(db: &dyn Db, sitemap: &Sitemap, analysis: &Analysis<'_>, module: &Module) -> Page {
    let mut writer = Writer {
        up: way_up(&module.file),
        html: String::new(),
        outline: String::new(),
        anchors: FxHashSet::default(),
        search: String::new(),
        db,
        sitemap,
        analysis,
        module,
    };
    writer.contents();
    Page {
        file: module.file.clone(),
        title: module.path.clone(),
        is_package: module.parent.is_none(),
        heading: writer.heading(module),
        outline: writer.outline,
        contents: writer.html,
        search: writer.search,
    }
}

impl Writer<'_> {
    fn link(&self, def: DefId) -> Option<String> {
        self.sitemap.address(def).map(|address| format!("{}{address}", self.up))
    }

    fn link_to(&self, def: DefId, text: &str) -> String {
        self.link(def).map_or_else(|| escape(text), |address| link(&address, text))
    }

    fn add_to_search(&mut self, name: &str, address: &str, text: &str) {
        let entry = serde_json::to_string(&[name, address, &markdown::first_paragraph(text)]);
        self.search += &entry.expect("any strings can be written as JSON");
        self.search.push(',');
    }

    fn heading(&self, module: &Module) -> String {
        let own = self.link_to(module.def, module.path.rsplit("::").next().unwrap_or_default());
        let parent = module.parent.map(|parent| self.heading(&self.sitemap.modules[parent]) + "::");
        parent.unwrap_or_default() + &own
    }

    fn contents(&mut self) {
        let (module, text) = (self.module, docs(self.db, self.module.def));
        self.add_to_search(&module.path, &module.file, &text);
        self.html += &self.prose(module.def, &text);
        let is_here = |entry: &&ScopeEntry| {
            entry.def.kind() != DefKind::Module
                && self.sitemap.home(entry.def).is_some_and(|home| home.def == module.def)
        };
        let (here, elsewhere): (Vec<&ScopeEntry>, Vec<_>) =
            module.entries.iter().partition(is_here);
        let (modules, imports): (Vec<&ScopeEntry>, Vec<_>) =
            elsewhere.into_iter().partition(|entry| entry.def.kind() == DefKind::Module);
        self.table("Modules", &modules);
        for (title, kinds) in SECTIONS {
            let mut items: Vec<_> =
                here.iter().filter(|entry| kinds.contains(&entry.def.kind())).collect();
            items.sort_by_key(|entry| !is_namesake(module, entry));
            self.section(title, !items.is_empty());
            items.into_iter().for_each(|entry| self.item(entry.def));
        }
        self.section("Methods", !module.loose_impls.is_empty());
        module.loose_impls.iter().for_each(|&def| self.implementation(def, ""));
        self.table("Re-exports", &imports);
    }

    fn section(&mut self, title: &str, is_needed: bool) {
        if is_needed {
            self.html += &format!("<h2 id=\"section-{title}\">{title}</h2>\n");
            self.outline += &format!("<a class=\"section\" href=\"#section-{title}\">{title}</a>");
        }
    }

    fn table(&mut self, title: &str, entries: &[&ScopeEntry]) {
        self.section(title, !entries.is_empty());
        for entry in entries {
            let name = self.link_to(entry.def, entry.name.as_str());
            let about = escape(&markdown::first_paragraph(&docs(self.db, entry.def)));
            if title == "Modules" {
                self.outline += &name;
            }
            self.html +=
                &format!("<div class=\"row\"><code>{name}</code><span>{about}</span></div>\n");
        }
    }

    fn item(&mut self, def: DefId) {
        let name = def.name().as_str();
        self.outline += &self.link_to(def, name);
        self.html += "<section>";
        self.declaration(def, name);
        match def.kind() {
            DefKind::Struct | DefKind::Enum => self.fields(def),
            DefKind::Trait => self.members(def, name),
            _ => {}
        }
        let (derived, written): (Vec<DefId>, Vec<DefId>) = (self.sitemap.impls_of(def).iter())
            .partition(|&&it| attrs(self.db, it).has(AttrFlags::DERIVED));
        let trait_of = |def| impl_data(self.db, def).trait_ref.as_ref().map(|it| it.trait_def);
        let (inherent, mut of_traits): (Vec<_>, Vec<_>) =
            written.into_iter().partition(|&it| trait_of(it).is_none());
        of_traits.sort_by_cached_key(|&it| trait_of(it).map(|it| it.name().as_str()));
        let derived: Vec<_> = derived.into_iter().filter_map(trait_of).collect();
        inherent.into_iter().for_each(|it| self.implementation(it, name));
        of_traits.into_iter().for_each(|it| self.trait_implementation(it));
        let links: Vec<_> =
            derived.iter().map(|&it| self.link_to(it, it.name().as_str())).collect();
        if !links.is_empty() && def.kind() != DefKind::Trait {
            self.html += &format!("<p class=\"derives\">Derives {}.</p>", links.join(", "));
        }
        self.html += "</section>\n";
    }

    fn header(&self, def: DefId) -> String {
        Declaration::of(self.db, def).header(def.kind(), &|named| self.link(named))
    }

    fn declaration(&mut self, def: DefId, anchor: &str) {
        let notes =
            if def.kind() == DefKind::Function { self.inferred(def) } else { String::new() };
        self.entry(def, anchor, &self.header(def), &notes, &docs(self.db, def));
    }

    /// An empty `anchor` keeps the entry out of the search.
    fn entry(&mut self, scope: DefId, anchor: &str, code: &str, notes: &str, text: &str) {
        let mut id = String::new();
        if !anchor.is_empty() && self.anchors.insert(anchor.to_owned()) {
            id = format!(" id=\"{}\"", escape(anchor));
            let name = format!("{}::{}", self.module.path, anchor.replace('.', "::"));
            let address = format!("{}#{anchor}", self.module.file);
            self.add_to_search(&name, &address, text);
        }
        let prose = self.prose(scope, text);
        self.html += &format!(
            "<div class=\"entry\"{id}><pre class=\"code\">{code}</pre>{notes}{prose}</div>\n"
        );
    }

    /// What the source does not say: where borrows go, and whether anything is promoted.
    fn inferred(&self, function: DefId) -> String {
        let instance = riddle_mono::identity(self.db, function);
        let mut clauses = self.analysis.describe_summary(self.db, instance);
        clauses.extend(self.analysis.describe_promotions(self.db, instance));
        let lines = clauses.iter().map(|clause| markdown::code_spans(clause));
        lines.map(|line| format!("<p class=\"inferred\">{line}</p>")).collect()
    }

    fn prose(&self, scope: DefId, text: &str) -> String {
        markdown::render(text, &|path| self.resolve(scope, path))
    }

    /// The address of what `path` names in the doc comment of `scope`.
    fn resolve(&self, scope: DefId, path: &str) -> Option<String> {
        let names: Vec<_> = path.trim_end_matches("()").split("::").map(Symbol::new).collect();
        let find = |names: &[Symbol]| {
            let mut namespaces = [Namespace::Type, Namespace::Value].into_iter();
            namespaces.find_map(|it| match resolve_names(self.db, scope, names, it)? {
                Res::Def(def) => Some((def, self.link(def)?)),
                _ => None,
            })
        };
        match &names[..] {
            _ if let Some((_, address)) = find(&names) => Some(address),
            [owner @ .., member] if !owner.is_empty() => {
                let (owner, address) = find(owner)?;
                (owner.kind() != DefKind::Module).then(|| format!("{address}.{member}"))
            }
            _ => None,
        }
    }

    fn fields(&mut self, def: DefId) {
        let (db, source) = (self.db, declaring_source(self.db, def));
        let (syntax, variants) = (&source.syntax.ast, &adt(db, def).variants);
        let rows: Vec<_> = match source.item(def).map(|item| item.kind) {
            Some(ItemKind::Enum(written)) => (syntax[written].iter().zip(variants))
                .map(|(written, variant)| (variant.name, written.span, docs(db, variant.def)))
                .collect(),
            Some(ItemKind::Struct(written)) => {
                let fields = syntax[written.fields].iter().zip(&variants[0].fields).enumerate();
                (fields.filter(|(_, (_, field))| self.sitemap.shows(db, def, field.visibility)))
                    .map(|(index, (written, field))| {
                        (field.name, written.span, field_docs(db, def, index))
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        let declaration = Declaration::of(db, def);
        self.html += "<div class=\"members\">";
        for (name, span, text) in rows {
            let code = declaration.part(span, &|named| self.link(named));
            self.entry(def, &format!("{}.{}", def.name(), name.symbol), &code, "", &text);
        }
        self.html += "</div>";
    }

    /// `owner` starts the anchor of each member.
    fn members(&mut self, parent: DefId, owner: &str) {
        let of_trait =
            parent.kind() == DefKind::Impl && impl_data(self.db, parent).trait_ref.is_some();
        self.html += "<div class=\"members\">";
        for &member in members(self.db, parent) {
            let anchor = match owner {
                _ if of_trait => String::new(),
                "" => member.name().to_string(),
                _ => format!("{owner}.{}", member.name()),
            };
            if self.sitemap.shows_item(self.db, member) {
                self.declaration(member, &anchor);
            }
        }
        self.html += "</div>";
    }

    fn implementation(&mut self, def: DefId, owner: &str) {
        if members(self.db, def).iter().any(|&it| self.sitemap.shows_item(self.db, it)) {
            self.html += &format!("<pre class=\"impl\">{}</pre>", self.header(def));
            self.members(def, owner);
        }
    }

    fn trait_implementation(&mut self, def: DefId) {
        let header = self.header(def);
        if members(self.db, def).is_empty() {
            return self.html += &format!("<p class=\"marker\"><code>{header}</code></p>\n");
        }
        self.html += &format!("<details><summary><code>{header}</code></summary>");
        self.members(def, "");
        self.html += "</details>\n";
    }
}

/// Whether `entry` is what its module is named for, as `HashMap` is in `hash_map`.
fn is_namesake(module: &Module, entry: &ScopeEntry) -> bool {
    module.def.name().as_str().replace('_', "").eq_ignore_ascii_case(entry.name.as_str())
}
