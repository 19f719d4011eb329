//! Requests that change the text.

use std::path::Path;

use lsp_types::*;
use riddle_base::TextRange;
use riddle_ide::{self as ide, Completion, Kind};

use super::{Refusal, markdown};
use crate::snapshot::Snapshot;

pub fn completion(snapshot: &Snapshot, params: CompletionParams) -> Option<CompletionList> {
    let at = params.text_document_position;
    let file = snapshot.file(&at.text_document.uri);
    if crate::paths::is_manifest(file.path(snapshot.db())) {
        let positions = snapshot.positions(file);
        let before = &positions.text[..positions.nearest_offset(at.position) as usize];
        return Some(CompletionList {
            is_incomplete: false,
            items: crate::manifest::completions(before),
        });
    }
    let (document, positions, offset) = snapshot.cursor(&at)?;
    let is_triggered =
        params.context.is_some_and(|context| context.trigger_character.as_deref() == Some(":"));
    if is_triggered && !positions.text[..offset as usize].ends_with("::") {
        return None;
    }
    let (range, found) = ide::completions(document, offset);
    let items = found
        .into_iter()
        .enumerate()
        .map(|(rank, found)| completion_item(snapshot, found, positions.range(range), rank));
    // The list depends on what has been typed, so the client must ask again.
    Some(CompletionList { is_incomplete: true, items: items.collect() })
}

fn completion_item(
    snapshot: &Snapshot,
    found: Completion,
    range: Range,
    rank: usize,
) -> CompletionItem {
    let snippet =
        found.takes_arguments.filter(|_| snapshot.client.has_snippets).map(|takes_arguments| {
            match &*found.label {
                "vec!" => "vec![$0]".to_owned(),
                label => format!("{label}({})", if takes_arguments { "$0" } else { "" }),
            }
        });
    let (detail, import) = match found.import {
        Some((path, edit)) => (format!("use {path};"), Some(vec![snapshot.text_edit(edit)])),
        None => (found.detail, None),
    };
    CompletionItem {
        kind: Some(completion_kind(found.kind)),
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        documentation: (!found.docs.is_empty())
            .then(|| Documentation::MarkupContent(markdown(found.docs))),
        sort_text: Some(format!("{rank:05}")),
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(
            TextEdit::new(range, snippet.unwrap_or_else(|| found.label.clone())).into(),
        ),
        additional_text_edits: import,
        label: found.label,
        ..CompletionItem::default()
    }
}

fn completion_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Module => CompletionItemKind::MODULE,
        Kind::Struct | Kind::TypeAlias | Kind::Primitive => CompletionItemKind::STRUCT,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::Variant => CompletionItemKind::ENUM_MEMBER,
        Kind::Trait => CompletionItemKind::INTERFACE,
        Kind::TypeParameter => CompletionItemKind::TYPE_PARAMETER,
        Kind::Function | Kind::Macro => CompletionItemKind::FUNCTION,
        Kind::Method => CompletionItemKind::METHOD,
        Kind::Const => CompletionItemKind::CONSTANT,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Keyword => CompletionItemKind::KEYWORD,
        _ => CompletionItemKind::VARIABLE,
    }
}

const NO_MODULE: &str = "this file is not a module of any package";
const NO_MOVES: &str = "the module is named after its file, which this editor cannot rename";

pub fn prepare_rename(
    snapshot: &Snapshot,
    at: TextDocumentPositionParams,
) -> Result<Range, Refusal> {
    let (document, positions, offset) = snapshot.cursor(&at).ok_or(NO_MODULE)?;
    match ide::prepare_rename(document, offset)? {
        (_, true) if !snapshot.client.renames_files => Err(NO_MOVES.to_owned()),
        (range, _) => Ok(positions.range(range)),
    }
}

pub fn rename(snapshot: &Snapshot, params: RenameParams) -> Result<WorkspaceEdit, Refusal> {
    let (document, _, offset) = snapshot.cursor(&params.text_document_position).ok_or(NO_MODULE)?;
    let ide::Renaming { edits, moves } = ide::rename(document, offset, &params.new_name)?;
    let edit = snapshot.workspace_edit(edits);
    if moves.is_empty() {
        return Ok(edit);
    }
    if !snapshot.client.renames_files {
        return Err(NO_MOVES.to_owned());
    }
    let changes = edit.changes.into_iter().flatten().map(|(uri, edits)| {
        DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier { uri, version: None },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        })
    });
    let moves = moves.iter().filter(|(old, _)| old.exists()).map(|(old, new)| move_file(old, new));
    let operations = changes.map(Ok).chain(moves).collect::<Result<_, _>>()?;
    let document_changes = Some(DocumentChanges::Operations(operations));
    Ok(WorkspaceEdit { document_changes, ..WorkspaceEdit::default() })
}

fn move_file(old: &Path, new: &Path) -> Result<DocumentChangeOperation, Refusal> {
    if new.symlink_metadata().is_ok() {
        return Err(format!("`{}` already exists", new.display()));
    }
    let url = |path| Url::from_file_path(path).map_err(|()| NO_MODULE);
    let rename =
        RenameFile { old_uri: url(old)?, new_uri: url(new)?, options: None, annotation_id: None };
    Ok(DocumentChangeOperation::Op(ResourceOp::Rename(rename)))
}

pub fn code_actions(snapshot: &Snapshot, params: CodeActionParams) -> Option<Vec<CodeAction>> {
    let is_wanted =
        params.context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
    let file = snapshot.file(&params.text_document.uri);
    let findings = match &snapshot.findings {
        _ if !is_wanted => return None,
        Some(checked) => checked.get(file.path(snapshot.db())).cloned().unwrap_or_default(),
        None => snapshot.check_file(file),
    };
    let touches = |range: Range| range.start <= params.range.end && params.range.start <= range.end;
    Some(
        findings
            .into_iter()
            .filter(|finding| touches(finding.diagnostic.range))
            .flat_map(|finding| finding.actions)
            .collect(),
    )
}

/// One edit, which leaves out the lines at either end that stay the same.
pub fn formatting(snapshot: &Snapshot, params: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let file = Some(snapshot.file(&params.text_document.uri))
        .filter(|file| !crate::paths::is_manifest(file.path(snapshot.db())))?;
    let positions = snapshot.positions(file);
    let (old, new) = (positions.text, riddle_fmt::format(positions.text).ok()?);
    if old == new {
        return Some(Vec::new());
    }
    let same = |(before, after): (&str, &str)| (before == after).then_some(before.len());
    let start: usize =
        old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(same).sum();
    let kept: usize = old[start..]
        .split_inclusive('\n')
        .rev()
        .zip(new[start..].split_inclusive('\n').rev())
        .map_while(same)
        .sum();
    let range = positions.range(TextRange::new(start as u32, (old.len() - kept) as u32));
    Some(vec![TextEdit::new(range, new[start..new.len() - kept].to_owned())])
}
