//! Doc comments as HTML.

use pulldown_cmark::{
    BrokenLink, CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html,
};

use crate::code::highlight;

/// `resolve` gives the address for a link such as ``[`Vector::push`]``.
pub fn render(text: &str, resolve: &dyn Fn(&str) -> Option<String>) -> String {
    let by_name = |link: BrokenLink<'_>| {
        Some((CowStr::from(resolve(link.reference.trim_matches('`'))?), CowStr::from("")))
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut in_example = false;
    let events =
        Parser::new_with_broken_link_callback(text, options, Some(by_name)).map(|mut event| {
            match &mut event {
                Event::Html(text) | Event::InlineHtml(text) => return Event::Text(text.clone()),
                Event::Text(text) if in_example => return Event::Html(highlight(text).into()),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    in_example = language.is_empty() || language.starts_with("riddle");
                }
                Event::End(TagEnd::CodeBlock) => in_example = false,
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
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
    let events =
        Parser::new(text).take_while(|event| !matches!(event, Event::End(TagEnd::Paragraph)));
    let words = events.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text),
        Event::SoftBreak => Some(" ".into()),
        _ => None,
    });
    words.fold(String::new(), |line, word| line + &word)
}
