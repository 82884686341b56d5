//! Program text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::pack::{Pack, Packer, Unpacker};

/// A program's text, with the name that messages call it by.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// If it was put together from other programs: the byte at which each piece starts, and where that was written.
    pieces: Vec<(usize, Span)>,
}

impl Source {
    /// Shares the text between the spans that will point into it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), pieces: Vec::new() })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of its text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A place in a program. It keeps its source alive, as a step may outlast the input that began it.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    /// Always on character boundaries.
    range: Range<usize>,
}

impl Span {
    pub(crate) fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        Self { source: Arc::clone(source), range }
    }

    /// All of a source.
    pub fn whole(source: &Arc<Source>) -> Self {
        Self::new(source, 0..source.text.len())
    }

    pub(crate) fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The name of the program, usually its file.
    pub fn source_name(&self) -> &str {
        &self.source.name
    }

    /// The whole program.
    pub fn source_text(&self) -> &str {
        &self.source.text
    }

    /// The bytes of [`Self::source_text`] that are meant.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The text that is meant, as it was written.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        self.written().before().matches('\n').count() + 1
    }

    /// The place in what the user wrote. It differs only in the block that a macro has put together for a task.
    #[must_use]
    pub fn written(&self) -> Span {
        let pieces = &self.source.pieces;
        let Some((start, piece)) = pieces[..pieces.partition_point(|(start, _)| *start <= self.range.start)].last()
        else {
            return self.clone();
        };
        let within = self.range.start - start..piece.range.len().min(self.range.end - start);
        match piece.text().get(within.clone()) {
            Some(text) if self.text().starts_with(text) => {
                Self::new(&piece.source, piece.range.start + within.start..piece.range.start + within.end).written()
            }
            _ => piece.written(),
        }
    }

    /// The text of [`Self::line`], without its line break.
    pub fn line_text(&self) -> &str {
        let start = self.before().rfind('\n').map_or(0, |line_break| line_break + 1);
        self.source.text[start..].lines().next().unwrap_or_default()
    }

    /// The span from this one's start to the end of `last`, or this one alone if `last` is in another source.
    #[must_use]
    pub fn to(&self, last: &Span) -> Span {
        if !Arc::ptr_eq(&self.source, &last.source) {
            return self.clone();
        }
        Self::new(&self.source, self.range.start..self.range.end.max(last.range.end))
    }

    /// A span whose text is `code`, which the statement here uses. Where the program has that very text, as in a
    /// SOURCE block, it lies there, so that errors in it show the program's own lines.
    #[must_use]
    pub fn of_code(&self, code: &str) -> Span {
        match self.source.text[..self.range.end].rfind(code) {
            Some(start) => Self::new(&self.source, start..start + code.len()),
            None => Self::new(&Source::new("<code>", code), 0..code.len()),
        }
    }

    /// Whether both lie in one program.
    pub fn shares_source(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    fn before(&self) -> &str {
        &self.source.text[..self.range.start]
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}[{:?}]", self.source.name, self.range)
    }
}

/// A source goes with the first span that lies in it, and by its number after that.
impl Pack for Span {
    fn pack(&self, to: &mut Packer) {
        let address = Arc::as_ptr(&self.source).addr();
        let known = to.sources.get(&address).map(|(number, _)| *number);
        to.put(&known);
        if known.is_none() {
            to.put(&self.source.name);
            to.put(&self.source.text);
            to.put(&self.source.pieces);
            to.sources.insert(address, (to.sources.len(), Arc::clone(&self.source)));
        }
        to.put(&(self.range.start, self.range.end));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let number = from.take::<Option<usize>>()?.or_else(|| {
            let source = Source { name: from.take()?, text: from.take()?, pieces: from.take()? };
            from.sources.push(Arc::new(source));
            Some(from.sources.len() - 1)
        })?;
        let (range, source) = (from.take::<usize>()?..from.take()?, from.sources.get(number)?);
        source.text.get(range.clone()).map(|_| Self::new(source, range))
    }
}

/// Code that is put together from pieces, each of which keeps its place.
pub(crate) struct Patchwork(Source);

impl Patchwork {
    /// Starts the code of the statement at `owner`.
    pub(crate) fn new(owner: &Span) -> Self {
        Self(Source { name: owner.source.name.clone(), text: String::new(), pieces: vec![(0, owner.clone())] })
    }

    pub(crate) fn push(&mut self, text: &str, place: &Span) {
        self.0.pieces.push((self.0.text.len(), place.clone()));
        self.0.text.push_str(text);
    }

    pub(crate) fn finish(self) -> Span {
        let length = self.0.text.len();
        Span::new(&Arc::new(self.0), 0..length)
    }
}

/// A value with the place where it was written.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    /// What was written.
    pub value: T,
    /// Where it was written.
    pub span: Span,
}

impl<T> Spanned<T> {
    /// Pairs a value with its place.
    pub fn new(value: T, span: Span) -> Self {
        Self { value, span }
    }
}
