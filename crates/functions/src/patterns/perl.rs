//! Perl's `/pattern/flags` and `s/pattern/replacement/flags`.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use fancy_regex::{Expr, Regex, RegexBuilder};

use super::replacement::{Piece, expand, pieces};
use super::search::{Subject, parts};
use crate::call::{append, strip};
use crate::{Fault, Supervisor};

/// A longer pattern is compiled aside.
const BRIEF_SOURCE_BYTES: usize = 4096;
/// About what compiling holds meanwhile.
const MEMORY_PER_SOURCE_BYTE: usize = 256;

/// Where a match and each of its groups lie; empty when there was no match.
pub(super) type Groups = Vec<Option<Range<usize>>>;

/// A compiled pattern.
#[derive(Clone)]
pub(super) struct Pattern {
    regex: Arc<Regex>,
    pub(super) parts: usize,
    replacement: Option<Arc<[Piece]>>,
}

impl Pattern {
    pub(super) fn compile(supervisor: &Supervisor, source: &str) -> Result<Self, Fault> {
        let parsed = if strip(source).len() <= BRIEF_SOURCE_BYTES {
            Self::parse(strip(source))
        } else {
            let own = strip(source).to_owned();
            supervisor.aside(own.len() * MEMORY_PER_SOURCE_BYTE, move |_| Self::parse(&own))?
        };
        parsed.map_err(|why| Fault::Fatal(format!("the pattern {source} is not valid: {why}")))
    }

    fn parse(source: &str) -> Result<Self, String> {
        let (pattern, rest) = delimited(source.strip_prefix(['m', 's']).unwrap_or(source))?;
        let (replacement, flags) = if let Some(parts) = source.strip_prefix('s') {
            // Brackets open the replacement anew; any other delimiter is shared between the two parts.
            let is_bracketed = parts.starts_with(['(', '[', '{', '<']);
            let (replacement, flags) = delimited(if is_bracketed { rest[1..].trim_start() } else { rest })?;
            (Some(pieces(replacement).into()), flags)
        } else {
            (None, rest)
        };
        let pattern = translate(pattern);
        let mut builder = RegexBuilder::new(&pattern);
        for flag in flags.chars().skip(1) {
            match flag {
                'i' => builder.case_insensitive(true),
                'm' => builder.multi_line(true),
                's' => builder.dot_matches_new_line(true),
                'x' => builder.ignore_whitespace(true),
                'o' => continue,
                _ => return Err(format!("'{flag}' is not one of the flags i, m, o, s and x")),
            };
        }
        let regex = Arc::new(builder.build().map_err(|error| error.to_string())?);
        let tree = Expr::parse_tree(&if flags.contains('x') { format!("(?x){pattern}") } else { pattern });
        Ok(Self { regex, parts: parts(&tree.map_err(|error| error.to_string())?.expr), replacement })
    }

    /// The first match.
    pub(super) fn find(&self, supervisor: &Supervisor, text: &str) -> Result<Option<Range<usize>>, Fault> {
        self.search(supervisor, text, 0, |pattern, subject| pattern.next_match(subject, 0))
    }

    /// The first match at or after an offset. `groups` become those of that match.
    pub(super) fn capture(
        &self,
        supervisor: &Supervisor,
        text: &str,
        from: usize,
        groups: &mut Groups,
    ) -> Result<Option<Range<usize>>, Fault> {
        let mut own = take(groups);
        own.clear();
        *groups = self.search(supervisor, text, from, move |pattern, subject| {
            pattern.next_groups(subject, from, &mut own).map(|_| own)
        })?;
        Ok(groups.first().cloned().flatten())
    }

    /// Writes text with so many matches replaced, or all if `times` is negative. Gives the number replaced, and
    /// leaves the groups of the last.
    pub(super) fn replace(
        &self,
        supervisor: &Supervisor,
        text: &str,
        times: i64,
        groups: &mut Groups,
        out: &mut String,
    ) -> Result<i64, Fault> {
        let (mut own_groups, mut own_out) = (take(groups), take(out));
        let count;
        (count, *groups, *out) = self.search(supervisor, text, 0, move |pattern, subject| {
            Ok((pattern.replace_each(subject, times, &mut own_groups, &mut own_out)?, own_groups, own_out))
        })?;
        Ok(count)
    }

    pub(super) fn next_match(&self, subject: &Subject<'_>, from: usize) -> Result<Option<Range<usize>>, Fault> {
        Ok(self.regex.find_from_pos(subject, from).map_err(gave_up)?.map(|found| found.range()))
    }

    /// As [`Pattern::next_match`], and records the groups if there is a match.
    fn next_groups(
        &self,
        subject: &Subject<'_>,
        from: usize,
        groups: &mut Groups,
    ) -> Result<Option<Range<usize>>, Fault> {
        if self.regex.captures_len() == 1 {
            let Some(found) = self.next_match(subject, from)? else { return Ok(None) };
            groups.clear();
            groups.push(Some(found));
        } else {
            let Some(captures) = self.regex.captures_from_pos(subject, from).map_err(gave_up)? else { return Ok(None) };
            groups.clear();
            groups.extend(captures.iter().map(|group| group.map(|group| group.range())));
        }
        Ok(groups[0].clone())
    }

    fn replace_each(
        &self,
        subject: &Subject<'_>,
        times: i64,
        groups: &mut Groups,
        out: &mut String,
    ) -> Result<i64, Fault> {
        let Some(pieces) = &self.replacement else {
            return Err(Fault::Fatal("a pattern that changes text has the form s/pattern/replacement/".into()));
        };
        let (text, mut copied, mut from, mut count) = (subject.text, 0, 0, 0);
        groups.clear();
        while count != times && from <= text.len() {
            let Some(found) = self.next_groups(subject, from, groups)? else { break };
            append(out, &text[copied..found.start.max(copied)])?;
            expand(pieces, text, groups, out)?;
            copied = found.end;
            from = found.end + if found.is_empty() { width_at(text, found.end) } else { 0 };
            count += 1;
        }
        append(out, &text[copied..])?;
        Ok(count)
    }
}

fn width_at(text: &str, offset: usize) -> usize {
    text[offset..].chars().next().map_or(1, char::len_utf8)
}

fn gave_up(error: fancy_regex::Error) -> Fault {
    Fault::Fatal(format!("a pattern could not be matched: {error}"))
}

/// What the delimiter at the start encloses, and the rest from the closing delimiter on.
fn delimited(source: &str) -> Result<(&str, &str), String> {
    let opening = source.chars().next().filter(|first| first.is_ascii_punctuation() && *first != '\\');
    let opening = opening.ok_or("it must lie between delimiters, as in /pattern/")?;
    let closing = "([{<".find(opening).map_or(opening, |index| char::from(b")]}>"[index]));
    let (mut chars, mut depth) = (source.char_indices().skip(1), 0);
    while let Some((offset, next)) = chars.next() {
        match next {
            '\\' => drop(chars.next()),
            _ if next == closing && depth == 0 => return Ok((&source[1..offset], &source[offset..])),
            _ if next == closing => depth -= 1,
            _ if next == opening => depth += 1,
            _ => {}
        }
    }
    Err(format!("the closing {closing} is missing"))
}

/// Rewrites what Perl takes literally but the regex crates do not: `\<`, `\>`, and nested or combined classes.
fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut class_start = None;
    let mut chars = pattern.chars();
    while let Some(next) = chars.next() {
        match (next, class_start) {
            ('\\', _) => match chars.next() {
                Some(literal @ ('<' | '>')) => out.push(literal),
                Some('Q') => {
                    let (quoted, rest) = chars.as_str().split_once(r"\E").unwrap_or((chars.as_str(), ""));
                    out.push_str(&fancy_regex::escape(quoted));
                    chars = rest.chars();
                }
                escaped => out.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                out.push('[');
                if chars.as_str().starts_with('^') {
                    out.extend(chars.next());
                }
                class_start = Some(out.len());
            }
            ('[', Some(_)) if starts_named_class(chars.as_str()) => {
                out.extend(['['].into_iter().chain(chars.by_ref().take_while(|&inside| inside != ']')).chain([']']));
            }
            (']', Some(start)) if out.len() > start => {
                out.push(']');
                class_start = None;
            }
            ('-', Some(_)) if out.ends_with('-') || follows_shorthand(&out) || starts_shorthand(chars.as_str()) => {
                out.push_str(r"\-");
            }
            ('[' | ']' | '&' | '~' | '#' | ' ', Some(_)) => out.push_str(&format!(r"\x{:02X}", u32::from(next))),
            _ => out.push(next),
        }
    }
    out
}

/// Whether text continues an opening bracket as `[:alpha:]` does.
fn starts_named_class(text: &str) -> bool {
    let name = text.strip_prefix(':').map(|name| name.trim_start_matches('^'));
    name.is_some_and(|name| name.trim_start_matches(|next: char| next.is_ascii_lowercase()).starts_with(":]"))
}

/// A hyphen beside one of these is literal, since a class cannot end a range.
const SHORTHANDS: [&str; 6] = [r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"];

fn follows_shorthand(before: &str) -> bool {
    SHORTHANDS.iter().any(|shorthand| before.ends_with(shorthand))
}

fn starts_shorthand(after: &str) -> bool {
    SHORTHANDS.iter().any(|shorthand| after.starts_with(shorthand))
}
