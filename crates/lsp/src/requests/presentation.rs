//! Requests for what the editor shows beside the code.

use lsp_types::*;
use riddle_base::TextRange;
use riddle_ide::{self as ide, Document, HintKind, Kind};

use super::markdown;
use crate::position::Positions;
use crate::snapshot::Snapshot;

pub fn hover(snapshot: &Snapshot, at: TextDocumentPositionParams) -> Option<Hover> {
    let (document, positions, offset) = snapshot.cursor(&at)?;
    let (range, text) = ide::hover(document, offset)?;
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(positions.range(range)),
    })
}

pub fn inlay_hints(snapshot: &Snapshot, params: InlayHintParams) -> Option<Vec<InlayHint>> {
    let (document, positions) = snapshot.open(&params.text_document)?;
    let convert = |hint: ide::Hint| InlayHint {
        position: positions.position(hint.offset),
        label: InlayHintLabel::String(hint.label),
        kind: match hint.kind {
            HintKind::Type => Some(InlayHintKind::TYPE),
            HintKind::Parameter => Some(InlayHintKind::PARAMETER),
            HintKind::Heap | HintKind::Capture => None,
        },
        text_edits: None,
        tooltip: hint.tooltip.map(|text| InlayHintTooltip::MarkupContent(markdown(text))),
        padding_left: None,
        padding_right: Some(hint.kind != HintKind::Type),
        data: None,
    };
    Some(
        ide::hints(document, positions.text_range(params.range)).into_iter().map(convert).collect(),
    )
}

pub fn signature_help(
    snapshot: &Snapshot,
    at: TextDocumentPositionParams,
) -> Option<SignatureHelp> {
    let (document, positions, offset) = snapshot.cursor(&at)?;
    let help = ide::signature_help(document, offset)?;
    let units = |end: usize| {
        positions.encoding.map_or(end, |encoding| encoding.measure(&help.label[..end])) as u32
    };
    let parameters = help.params.iter().map(|range| ParameterInformation {
        label: ParameterLabel::LabelOffsets([units(range.start), units(range.end)]),
        documentation: None,
    });
    let signature = SignatureInformation {
        parameters: Some(parameters.collect()),
        label: help.label,
        documentation: (!help.docs.is_empty())
            .then(|| Documentation::MarkupContent(markdown(help.docs))),
        active_parameter: None,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(help.active as u32),
    })
}

pub const TOKEN_TYPES: [&str; 17] = [
    "namespace",
    "struct",
    "enum",
    "enumMember",
    "interface",
    "type",
    "typeParameter",
    "function",
    "method",
    "variable",
    "property",
    "parameter",
    "macro",
    "keyword",
    "comment",
    "string",
    "number",
];

pub const TOKEN_MODIFIERS: [&str; 5] =
    ["declaration", "mutable", "documentation", "readonly", "static"];

fn token_type(kind: Kind) -> u32 {
    let name = match kind {
        Kind::Module => "namespace",
        Kind::Struct => "struct",
        Kind::Enum => "enum",
        Kind::Variant => "enumMember",
        Kind::Trait => "interface",
        Kind::Impl | Kind::TypeAlias | Kind::Primitive => "type",
        Kind::TypeParameter => "typeParameter",
        Kind::Function => "function",
        Kind::Method => "method",
        Kind::Const | Kind::Static | Kind::Variable => "variable",
        Kind::Field => "property",
        Kind::Parameter => "parameter",
        Kind::Macro => "macro",
        Kind::Keyword => "keyword",
        Kind::Comment => "comment",
        Kind::String => "string",
        Kind::Number => "number",
    };
    TOKEN_TYPES.iter().position(|known| *known == name).unwrap_or_default() as u32
}

pub fn all_tokens(snapshot: &Snapshot, params: SemanticTokensParams) -> Option<SemanticTokens> {
    let (document, positions) = snapshot.open(&params.text_document)?;
    Some(tokens(document, positions, TextRange::new(0, positions.text.len() as u32)))
}

pub fn tokens_in_range(
    snapshot: &Snapshot,
    params: SemanticTokensRangeParams,
) -> Option<SemanticTokens> {
    let (document, positions) = snapshot.open(&params.text_document)?;
    Some(tokens(document, positions, positions.text_range(params.range)))
}

/// Few clients take a token of several lines, so each line of one is a token of its own.
fn tokens(document: Document<'_>, positions: Positions<'_>, range: TextRange) -> SemanticTokens {
    let (mut data, mut previous) = (Vec::new(), Position::default());
    for found in ide::highlights(document, range) {
        let flags = [
            found.is_declaration,
            found.is_mutable,
            found.is_documentation,
            found.kind == Kind::Const,
            found.kind == Kind::Static,
        ];
        let token_modifiers_bitset =
            flags.iter().zip(0..).map(|(&is_set, bit)| u32::from(is_set) << bit).sum();
        let mut offset = found.range.start;
        for line in positions.text[found.range.bytes()].split_inclusive('\n') {
            let Range { start, end } = positions.range(TextRange::new(
                offset,
                offset + line.trim_end_matches(['\r', '\n']).len() as u32,
            ));
            offset += line.len() as u32;
            if start < end {
                data.push(SemanticToken {
                    delta_line: start.line - previous.line,
                    delta_start: start.character
                        - if start.line == previous.line { previous.character } else { 0 },
                    length: end.character - start.character,
                    token_type: token_type(found.kind),
                    token_modifiers_bitset,
                });
                previous = start;
            }
        }
    }
    SemanticTokens { result_id: None, data }
}
