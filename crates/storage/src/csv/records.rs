//! Splitting text into records and fields, as RFC 4180 has it, but with any line end and with blanks around fields.
//!
//! A general CSV parser does not tell `""` from nothing or `"7"` from `7`, and passes over a quote that is never closed.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memrchr2};

/// One value, without the blanks and quotes around it.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// If it is quoted, its own quotes are still doubled.
    pub text: &'a str,
    pub is_quoted: bool,
}

impl<'a> Field<'a> {
    pub fn value(&self) -> Cow<'a, str> {
        if self.is_quoted && self.text.contains('"') {
            self.text.replace("\"\"", "\"").into()
        } else {
            self.text.into()
        }
    }

    /// Whether nothing at all is written, not even quotes.
    pub fn is_absent(&self) -> bool {
        self.text.is_empty() && !self.is_quoted
    }

    /// Whether it is one of the markers. A number is the same with more zeros in its fraction.
    pub fn is_among(&self, markers: &[String]) -> bool {
        markers.iter().any(|marker| marker == self.text || is_padded(self.text, marker))
    }
}

fn is_padded(text: &str, number: &str) -> bool {
    let is_zeros = |digits: &str| digits.bytes().all(|byte| byte == b'0');
    let is_padding = |rest: &str| match rest.strip_prefix(['.', ',']) {
        _ if number.contains('.') => is_zeros(rest),
        // Three zeros may be thousands.
        Some(zeros) => is_zeros(zeros) && zeros.len() != 3,
        None => false,
    };
    text.strip_prefix(number).is_some_and(is_padding) && number.parse::<f64>().is_ok()
}

/// What is wrong with the quotes of the field after those that were read.
#[derive(Clone, Copy)]
pub(super) enum BadQuote {
    Unclosed,
    ClosedEarly,
}

impl BadQuote {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unclosed => "a quote is opened and never closed",
            Self::ClosedEarly => "text follows a closing quote; inside quotes, a quote must be doubled",
        }
    }
}

/// The records of a text that starts with one.
pub(super) struct Records<'a> {
    text: &'a str,
    delimiter: u8,
    /// Where the next record starts.
    pub position: usize,
    /// The line on which it does.
    pub line: usize,
    /// Whether a field without quotes keeps the blanks around it.
    pub keeps_blanks: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8, line: usize) -> Self {
        Self { text, delimiter, position: 0, line, keeps_blanks: false }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Passes the rest of the line, whatever quotes are in it.
    pub fn skip_line(&mut self) {
        let rest = &self.text[self.position..];
        self.position += rest.find(['\n', '\r']).unwrap_or(rest.len());
        self.end_line();
    }

    /// Puts the next record in `fields`.
    #[inline]
    pub fn read(&mut self, fields: &mut Vec<Field<'a>>) -> Result<(), BadQuote> {
        let (bytes, delimiter) = (self.text.as_bytes(), self.delimiter);
        let ends_field = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
        let after_blanks = |at: usize| at + bytes[at..].iter().take_while(|&&byte| is_blank(byte, delimiter)).count();
        fields.clear();
        let mut at = self.position;
        loop {
            let start = after_blanks(at);
            if bytes.get(start) == Some(&b'"') {
                let end = closing_quote(bytes, start).ok_or(BadQuote::Unclosed)?;
                at = after_blanks(end + 1);
                if bytes.get(at).is_some_and(|&byte| !ends_field(byte)) {
                    return Err(BadQuote::ClosedEarly);
                }
                if bytes[start..end].iter().any(|&byte| byte <= b'\r') {
                    self.line += line_ends(&bytes[start..end]);
                }
                fields.push(Field { text: &self.text[start + 1..end], is_quoted: true });
            } else {
                let first = at;
                at = bytes[start..].iter().position(|&byte| ends_field(byte)).map_or(bytes.len(), |end| start + end);
                let blanks = bytes[start..at].iter().rev().take_while(|&&byte| is_blank(byte, delimiter)).count();
                let kept = if self.keeps_blanks { first..at } else { start..at - blanks };
                fields.push(Field { text: &self.text[kept], is_quoted: false });
            }
            if bytes.get(at) != Some(&delimiter) {
                self.position = at;
                self.end_line();
                return Ok(());
            }
            at += 1;
        }
    }

    fn end_line(&mut self) {
        let rest = &self.text.as_bytes()[self.position..];
        self.position += if rest.starts_with(b"\r\n") { 2 } else { rest.len().min(1) };
        self.line += 1;
    }
}

fn is_blank(byte: u8, delimiter: u8) -> bool {
    matches!(byte, b' ' | b'\t') && byte != delimiter
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Where the last whole record ends, in bytes that start with a record and that more will follow. Only quotes are
/// looked at, so this is far quicker than reading the records.
pub(super) fn last_record_end(bytes: &[u8], delimiter: u8) -> Option<usize> {
    // A line feed may yet follow a carriage return.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let (mut at, mut last) = (0, None);
    loop {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |found| at + found);
        last = memrchr2(b'\n', b'\r', &bytes[at..quote]).map(|found| at + found + 1).or(last);
        if quote == bytes.len() {
            return last;
        }
        let before = bytes[..quote].iter().rfind(|&&byte| !is_blank(byte, delimiter));
        let opens = before.is_none_or(|byte| [delimiter, b'\n', b'\r'].contains(byte));
        let Some(end) = (if opens { closing_quote(bytes, quote) } else { Some(quote) }) else { return last };
        at = end + 1;
    }
}

/// The number of line ends of any kind.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count() + memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count()
}
