//! Requests that find places.

use lsp_types::*;
use riddle_ide::{self as ide, Kind, Outline};

use crate::position::Positions;
use crate::snapshot::Snapshot;

pub fn definition(snapshot: &Snapshot, at: TextDocumentPositionParams) -> Option<Location> {
    let (document, _, offset) = snapshot.cursor(&at)?;
    snapshot.location(ide::definition(document, offset)?)
}

pub fn implementations(
    snapshot: &Snapshot,
    at: TextDocumentPositionParams,
) -> Option<Vec<Location>> {
    let (document, _, offset) = snapshot.cursor(&at)?;
    ide::implementations(document, offset)
        .into_iter()
        .map(|place| snapshot.location(place))
        .collect()
}

pub fn references(snapshot: &Snapshot, params: ReferenceParams) -> Option<Vec<Location>> {
    let (document, _, offset) = snapshot.cursor(&params.text_document_position)?;
    ide::references(document, offset, params.context.include_declaration)
        .into_iter()
        .map(|place| snapshot.location(place))
        .collect()
}

pub fn document_highlights(
    snapshot: &Snapshot,
    at: TextDocumentPositionParams,
) -> Option<Vec<DocumentHighlight>> {
    let (document, positions, offset) = snapshot.cursor(&at)?;
    let highlight = |(range, is_declaration)| DocumentHighlight {
        range: positions.range(range),
        kind: Some(if is_declaration {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::TEXT
        }),
    };
    Some(ide::references_in_file(document, offset).into_iter().map(highlight).collect())
}

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Module => SymbolKind::MODULE,
        Kind::Struct => SymbolKind::STRUCT,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Variant => SymbolKind::ENUM_MEMBER,
        Kind::Trait => SymbolKind::INTERFACE,
        Kind::TypeAlias => SymbolKind::TYPE_PARAMETER,
        Kind::Function => SymbolKind::FUNCTION,
        Kind::Method => SymbolKind::METHOD,
        Kind::Const => SymbolKind::CONSTANT,
        Kind::Static => SymbolKind::VARIABLE,
        Kind::Field => SymbolKind::FIELD,
        _ => SymbolKind::OBJECT,
    }
}

#[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
fn information(
    name: String,
    container_name: Option<String>,
    kind: Kind,
    location: Location,
) -> SymbolInformation {
    SymbolInformation {
        name,
        kind: symbol_kind(kind),
        tags: None,
        deprecated: None,
        location,
        container_name,
    }
}

#[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
fn nested(outline: Outline, positions: Positions<'_>) -> DocumentSymbol {
    DocumentSymbol {
        name: outline.name,
        detail: Some(outline.detail).filter(|detail| !detail.is_empty()),
        kind: symbol_kind(outline.kind),
        tags: None,
        deprecated: None,
        range: positions.range(outline.range),
        selection_range: positions.range(outline.name_range),
        children: Some(
            outline.children.into_iter().map(|child| nested(child, positions)).collect(),
        ),
    }
}

pub fn document_symbols(
    snapshot: &Snapshot,
    params: DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let (document, positions) = snapshot.open(&params.text_document)?;
    let outlines = ide::document_symbols(document).into_iter();
    if snapshot.client.has_nested_symbols {
        return Some(DocumentSymbolResponse::Nested(
            outlines.map(|outline| nested(outline, positions)).collect(),
        ));
    }
    let (mut pending, mut flat): (Vec<_>, _) =
        (outlines.rev().map(|outline| (None, outline)).collect(), Vec::new());
    while let Some((container, outline)) = pending.pop() {
        pending.extend(
            outline.children.into_iter().rev().map(|child| (Some(outline.name.clone()), child)),
        );
        let location =
            Location::new(params.text_document.uri.clone(), positions.range(outline.range));
        flat.push(information(outline.name, container, outline.kind, location));
    }
    Some(DocumentSymbolResponse::Flat(flat))
}

pub fn workspace_symbols(
    snapshot: &Snapshot,
    params: WorkspaceSymbolParams,
) -> Option<Vec<SymbolInformation>> {
    let found =
        ide::workspace_symbols(snapshot.db(), &snapshot.programs, &params.query).into_iter();
    Some(
        found
            .filter_map(|(name, holder, kind, place)| {
                Some(information(name, Some(holder), kind, snapshot.location(place)?))
            })
            .collect(),
    )
}
