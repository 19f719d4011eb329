//! Makes cases of the `riddle` code blocks of a page.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::case::Case;

struct Block {
    /// The words after the opening fence.
    info: Vec<String>,
    line: usize,
    text: String,
}

pub fn cases(page: &Path) -> Vec<Case> {
    let blocks = blocks(&fs::read_to_string(page).expect("a page is readable"));
    let mut cases = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let says = |block: &Block, word: &str| block.info.iter().any(|said| said == word);
        if !says(block, "riddle") || says(block, "ignore") {
            continue;
        }
        let mut case =
            Case::new(format!("{}:{}", page.display(), block.line), program(&block.text));
        case.stdout =
            blocks.get(index + 1).filter(|next| says(next, "output")).map(|next| next.text.clone());
        if case.text.contains("fun main(")
            && !case.text.contains("//~ ERROR")
            && !says(block, "no_run")
        {
            case.directives.entry("profiles".to_owned()).or_insert_with(|| "debug".to_owned());
        }
        cases.push(case);
    }
    cases
}

/// A block that holds statements becomes the body of a `main`, on the same lines.
fn program(text: &str) -> String {
    const STATEMENTS: [&str; 7] = ["let ", "for ", "while ", "if ", "match ", "print", "assert"];
    let has_statements =
        text.lines().any(|line| STATEMENTS.iter().any(|start| line.starts_with(start)));
    if has_statements && !text.contains("fun main(") {
        let first = text
            .lines()
            .take_while(|line| line.starts_with("//@"))
            .map(|line| line.len() + 1)
            .sum();
        return format!("{}fun main() {{ {}}}\n", &text[..first], &text[first..]);
    }
    text.to_owned()
}

fn blocks(markdown: &str) -> Vec<Block> {
    let (mut blocks, mut current) = (Vec::new(), None);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let info = info.split([' ', ',']).map(str::to_owned).collect();
                let line = markdown[..range.start].split('\n').count();
                current = Some(Block { info, line, text: String::new() });
            }
            Event::Text(text) => current.iter_mut().for_each(|block| block.text += &text),
            Event::End(TagEnd::CodeBlock) => blocks.extend(current.take()),
            _ => {}
        }
    }
    blocks
}
