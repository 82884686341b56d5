//! Shows an error in a program at its place in the source.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use maser_lang::Error;

use crate::output::View;
use crate::shell;

pub fn render(error: &Error, view: View) -> String {
    let mut group = Group::with_title(Level::ERROR.with_name("ERROR").primary_title(error.message()));
    if let Some(location) = error.location() {
        let snippet =
            Snippet::source(location.source_text()).annotation(AnnotationKind::Primary.span(location.range()));
        group = group.element(match location.source_name() {
            shell::SOURCE_NAME => snippet.line_numbering(false),
            name => snippet.path(name),
        });
    }
    if let Some(help) = error.help() {
        group = group.element(Level::HELP.message(help));
    }
    let mut renderer = if view.has_colours { Renderer::styled() } else { Renderer::plain() };
    if let Some(screen) = view.screen {
        renderer = renderer.term_width(screen.width);
    }
    renderer.render(&[group])
}
