//! Doc comments as HTML.

use pulldown_cmark::{
    BrokenLink, CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html,
};

use crate::code::highlight;
use crate::examples::{hidden, read_fence};
use crate::{escape, push_escaped};

/// `resolve` gives the address for a link such as ``[`Vector::push`]``. A path with `::` in it is
/// linked without the brackets too.
pub fn render(text: &str, resolve: &dyn Fn(&str) -> Option<String>) -> String {
    if text.is_empty() {
        return String::new();
    }
    let by_name = |link: BrokenLink<'_>| {
        Some((CowStr::from(resolve(link.reference.trim_matches('`'))?), CowStr::from("")))
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let (mut in_example, mut in_link) = (false, false);
    let events =
        Parser::new_with_broken_link_callback(text, options, Some(by_name)).map(|mut event| {
            match &mut event {
                Event::Html(text) | Event::InlineHtml(text) => return Event::Text(text.clone()),
                Event::Text(text) if in_example => {
                    let shown = text.split_inclusive('\n').filter(|line| hidden(line).is_none());
                    return Event::Html(highlight(&shown.collect::<String>()).into());
                }
                Event::Code(path)
                    if !in_link
                        && path.contains("::")
                        && let Some(address) = resolve(path) =>
                {
                    let (address, path) = (escape(&address), escape(path));
                    return Event::Html(
                        format!("<a href=\"{address}\"><code>{path}</code></a>").into(),
                    );
                }
                Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    in_example = read_fence(language).is_some();
                }
                Event::End(TagEnd::CodeBlock) => in_example = false,
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    in_link = true;
                    *dest_url =
                        resolve(dest_url).unwrap_or_else(|| harmless(dest_url).to_owned()).into();
                }
                Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) => {
                    *level = HeadingLevel::H5;
                }
                _ => {}
            }
            event
        });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

/// A sentence of the compiler's, in which backticks are the only markup.
pub fn code_spans(text: &str) -> String {
    let mut html = String::new();
    for (index, part) in text.split('`').enumerate() {
        let (open, close) = if index % 2 == 1 { ("<code>", "</code>") } else { ("", "") };
        html += open;
        push_escaped(&mut html, part);
        html += close;
    }
    html
}

/// `address`, unless its scheme could run code.
fn harmless(address: &str) -> &str {
    let scheme = address.split(['/', '?', '#']).next().and_then(|head| head.split_once(':'));
    match scheme {
        None | Some(("http" | "https" | "mailto", _)) => address,
        Some(_) => "#",
    }
}

/// The first paragraph, as plain text.
pub fn first_paragraph(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let events =
        Parser::new(text).take_while(|event| !matches!(event, Event::End(TagEnd::Paragraph)));
    let words = events.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text),
        Event::SoftBreak => Some(" ".into()),
        _ => None,
    });
    words.fold(String::new(), |line, word| line + &word)
}
