//! One text for a program in both languages, line for line.
//!
//! The text is Riddle, but for two marks: `‹…›` is for Rust alone, such as a lifetime, and
//! `«parameters ¦ body»` is a lambda.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Riddle,
    Rust,
}

impl Language {
    pub fn render(self, twin: &str) -> String {
        match self {
            Language::Rust => (twin.replace(['‹', '›', '»'], "").replace(['«', '¦'], "|"))
                .replace("fun ", "fn ")
                .replace("fun(", "fn(")
                .replace("Vector", "Vec"),
            Language::Riddle => {
                let shared: String = twin.split(['‹', '›']).step_by(2).collect();
                shared.replace('«', "[").replace('¦', "->").replace('»', "]")
            }
        }
    }
}

/// Builds a program a line at a time, indented by its braces.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    depth: usize,
}

impl Lines {
    pub fn add(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
        self.depth += usize::from(line.ends_with('{'));
    }
}

/// Each way to make `twin` smaller by removing one statement, or one pair of braces.
pub fn reductions(twin: &str) -> Vec<String> {
    let lines: Vec<_> = twin.lines().collect();
    let without = |skip: &dyn Fn(usize) -> bool| -> String {
        (0..lines.len()).filter(|&at| !skip(at)).map(|at| format!("{}\n", lines[at])).collect()
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut smaller = Vec::new();
    for (start, line) in lines.iter().enumerate() {
        if line.trim_start().starts_with('}') || line.starts_with("pub fun run") {
            continue;
        }
        let ends = |&at: &usize| indent(lines[at]) == indent(line) && !lines[at].ends_with('{');
        let end = (start..lines.len()).find(ends).unwrap_or(start);
        smaller.push(without(&|at| (start..=end).contains(&at)));
        if end > start
            && indent(line) > 0
            && !lines[start + 1..end].iter().any(|it| indent(it) == indent(line))
        {
            smaller.push(without(&|at| at == start || at == end));
        }
    }
    smaller.sort_by_key(String::len);
    smaller
}
