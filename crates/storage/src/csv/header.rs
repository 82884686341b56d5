//! The top of a file: its delimiter, the names of its columns and where its rows start.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use maser_engine::Level;

use super::delimiter;
use super::moment::Calendar;
use super::records::{Field, Records};
use super::shape::Shape;
use super::text::{Text, as_utf8};
use super::{option, quoted};
use crate::{CsvOptions, Error, Formulas, Result};

/// The header, with all that is above it, must lie within this many bytes.
const TOP_BYTES: u64 = 4 << 20;
pub(super) const SAMPLE_RECORDS: usize = 100;

pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Whether the names are written without quotes.
    pub is_bare: bool,
    /// How many fields a row may have. The least is up to the last name that is written, and any more than there are
    /// names must be empty.
    pub fields: RangeInclusive<usize>,
    /// The position and the line of the first row.
    pub start: (u64, usize),
    is_verbatim: bool,
}

/// One of the first records that are not empty.
struct Sample<'a> {
    fields: Vec<Field<'a>>,
    /// Its position and line, and those of what follows it.
    start: (usize, usize),
    end: (usize, usize),
}

impl Header {
    pub fn read(text: &Text, options: &CsvOptions, remarks: &mut Vec<(Level, String)>) -> Result<Self> {
        let (path, bytes) = (text.name(), text.read(0..TOP_BYTES)?);
        let whole = if text.size() > TOP_BYTES { memchr::memrchr2(b'\n', b'\r', &bytes) } else { Some(bytes.len()) };
        require_text(path, &bytes)?;
        let top = as_utf8(path, &bytes[..whole.unwrap_or(0)], 1)?;

        let mut lines = Records::new(top, b',', 1);
        lines.position = top.len() - top.trim_start_matches('\u{feff}').len();
        let declared = match top.as_bytes()[lines.position..] {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(delimiter),
            _ => None,
        };
        while !lines.is_done() && lines.line <= options.skip.unwrap_or(declared.is_some().into()) {
            lines.skip_line();
        }
        let known = delimiter::stated(path, options)?.or(declared);
        let delimiter = known.map_or_else(|| delimiter::find(path, &top[lines.position..], options), Ok)?;
        let mut records = Records::new(top, delimiter, lines.line);
        records.position = lines.position;
        let samples = samples(path, records)?;

        let titles =
            if options.skip.is_none() && options.header != Some(false) { titles(path, &samples, options)? } else { 0 };
        let Some(first) = samples.get(titles) else {
            let reason = match whole == Some(bytes.len()) {
                true => "it is empty: there is no header and no row".to_owned(),
                false => format!("no header ends within its first {} MiB", TOP_BYTES >> 20),
            };
            return Err(Error::unsupported(path, reason));
        };
        if titles > 0 {
            let (line, skip) = (first.start.1, option("skip"));
            let remark = format!("Took line {line} of {path} as the header, below a title; {skip} picks another.");
            remarks.push((Level::Note, remark));
        }
        if options.header.is_none() {
            doubt_header(path, first, remarks)?;
        }

        let has_header = options.header != Some(false);
        let mut rest = Records::new(top, delimiter, 0);
        (rest.position, rest.line) = if has_header { first.end } else { first.start };
        if let Some(line) = options.data_line {
            if has_header && line < rest.line {
                return Err(Error::unsupported(
                    path,
                    format!("the rows cannot start on line {line}, above the header's end"),
                ));
            }
            while !rest.is_done() && rest.line < line {
                rest.skip_line();
            }
            if rest.line < line && whole != Some(bytes.len()) {
                return Err(Error::unsupported(
                    path,
                    format!("line {line} is not within its first {} MiB", TOP_BYTES >> 20),
                ));
            }
        }
        let first_row = samples.iter().find(|sample| sample.start.0 >= rest.position).unwrap_or(first);
        let written = if has_header { &first.fields[..] } else { &[] };
        let exact =
            |at: usize| if options.formulas == Formulas::Escaped { written[at].unescaped() } else { written[at] };
        let written: Vec<Field> = (0..written.len()).map(exact).collect();
        let names = names(path, &written, if has_header { written.len() } else { first_row.fields.len() }, remarks);
        let least = if has_header { first.extent().max(1) } else { names.len() };
        Ok(Self {
            delimiter,
            is_bare: written.iter().any(|name| !name.is_quoted && !name.is_absent()),
            fields: least..=names.len().max(first_row.fields.len()),
            names,
            start: (rest.position as u64, rest.line),
            is_verbatim: options.verbatim,
        })
    }

    /// Calls `visit` with the line and the fields of each row in a piece, and counts the empty rows, which it passes
    /// over. In a table of one column, an empty line is a missing value.
    pub fn for_each_row<'a>(
        &self,
        path: &str,
        piece: &'a [u8],
        first_line: usize,
        mut visit: impl FnMut(usize, &[Field<'a>]) -> Result<()>,
    ) -> Result<usize> {
        let mut records = Records::new(as_utf8(path, piece, first_line)?, self.delimiter, first_line);
        records.keeps_blanks = self.is_verbatim;
        let (mut fields, mut empty) = (Vec::new(), 0);
        while !records.is_done() {
            let line = records.line;
            if let Err(bad) = records.read(&mut fields) {
                return Err(Error::bad_row(path, records.line, self.names.get(fields.len()), bad.reason()));
            }
            let may_be_passed = *self.fields.end() > 1 && (!self.is_verbatim || fields.len() == 1);
            if may_be_passed && fields.iter().all(Field::is_absent) {
                empty += 1;
            } else if self.fields.contains(&fields.len())
                && fields.iter().skip(self.names.len()).all(|field| field.text.is_empty())
            {
                visit(line, &fields)?;
            } else {
                return Err(self.ragged(path, line, &fields));
            }
        }
        Ok(empty)
    }

    fn ragged(&self, path: &str, line: usize, fields: &[Field]) -> Error {
        let (found, wanted) = (fields.len(), self.names.len());
        let fault = match fields.get(wanted) {
            Some(extra) => format!("{} follows this, the last column", quoted(extra.text)),
            None => format!("the row, which starts with {}, ends before this column", quoted(fields[0].text)),
        };
        let mut reason = format!("{fault}, as it has {found} of {wanted} fields");
        if found > wanted {
            reason = format!(
                "{fault}, as the row has {found} fields, not {wanted}; a value with {:?} in it needs quotes",
                char::from(self.delimiter)
            );
        }
        if line < self.start.1 + 10 {
            reason += &format!(" (if the header was misread, see {} and {})", option("delimiter"), option("skip"));
        }
        Error::bad_row(path, line, self.names.get(found.min(wanted - 1)), reason)
    }
}

impl Sample<'_> {
    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.text.is_empty()).count()
    }

    /// The number of fields up to the last that is not empty.
    fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.text.is_empty()).map_or(0, |last| last + 1)
    }

    /// The fields that are numbers or dates, as names seldom are.
    fn values(&self) -> impl Iterator<Item = &Field<'_>> {
        self.fields.iter().filter(|field| Shape::of(field.text, Calendar::default()).has(Shape::NUMBER | Shape::DATE))
    }
}

fn require_text(path: &str, top: &[u8]) -> Result<()> {
    let first_line = top.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    if top.starts_with(b"PK\x03\x04") {
        Err(Error::unsupported(path, "this is a workbook or a zip archive; save the sheet as CSV, or unpack it"))
    } else if first_line.iter().any(|&byte| byte < b'\t' && byte != 1) {
        let remedy = format!("if it is UTF-16 without a byte order mark, say so with {}", option("encoding"));
        Err(Error::unsupported(
            path,
            format!(
                "this is not a Parquet, sas7bdat or XPT file, nor text, the only kind that may be gzipped; {remedy}"
            ),
        ))
    } else {
        Ok(())
    }
}

fn samples<'a>(path: &str, mut records: Records<'a>) -> Result<Vec<Sample<'a>>> {
    let mut samples = Vec::new();
    while !records.is_done() && samples.len() < SAMPLE_RECORDS {
        let (start, mut fields) = ((records.position, records.line), Vec::new());
        match records.read(&mut fields) {
            Ok(()) if fields.iter().all(Field::is_absent) => {}
            Ok(()) => samples.push(Sample { fields, start, end: (records.position, records.line) }),
            Err(bad) if samples.is_empty() => return Err(Error::bad_row(path, records.line, None, bad.reason())),
            // A row's fault is told once its columns have names.
            Err(_) => break,
        }
    }
    Ok(samples)
}

/// The number of records above the header, which is the first to fill the table's usual width. They count as a title
/// only if it has no values in it, and they are half empty or an empty line sets them off.
fn titles(path: &str, samples: &[Sample], options: &CsvOptions) -> Result<usize> {
    let mut extents: Vec<usize> = samples.iter().map(Sample::extent).collect();
    extents.sort_unstable();
    let width = extents.chunk_by(usize::eq).max_by_key(|run| run.len()).map_or(0, |run| run[0]);
    // The column of an index often has no name.
    let is_full = |sample: &Sample| sample.filled() + usize::from(sample.fields[0].text.is_empty()) >= width;
    let Some(header) = samples.iter().position(is_full).filter(|&at| at > 0 && at + 1 < samples.len()) else {
        return Ok(0);
    };
    let is_set_off = samples[header - 1].end != samples[header].start;
    let is_sparse = samples[..header].iter().all(|sample| sample.filled() * 2 <= width);
    if !is_set_off && !is_sparse || samples[header].values().next().is_some() {
        return Ok(0);
    }
    // Among rows of text alone, any line could be the header.
    let stands_out = samples[header + 1..].iter().any(|row| row.values().next().is_some());
    let is_caption = width > 2 && samples[..header].iter().all(|sample| sample.filled() == 1);
    if is_set_off || stands_out || is_caption {
        return Ok(header);
    }
    if options.header == Some(true) {
        return Ok(0);
    }
    let (line, skip) = (samples[header].start.1, option("skip"));
    let reason = format!(
        "this line has more values than the one above, which may be a title or the header; give {skip} as {} if it is a title, or as 0",
        line - 1
    );
    Err(Error::bad_row(path, line, None, reason))
}

/// Objects to a header that may be a row.
fn doubt_header(path: &str, header: &Sample, remarks: &mut Vec<(Level, String)>) -> Result<()> {
    let values: Vec<&Field> = header.values().filter(|field| !field.is_quoted).collect();
    let Some(value) = values.first().map(|field| quoted(field.text)) else { return Ok(()) };
    let remedy = format!("{} with yes or no says whether this line is a header", option("header"));
    if values.len() == header.filled() {
        return Err(Error::bad_row(
            path,
            header.start.1,
            None,
            format!("{value} looks like a value, not a name; {remedy}"),
        ));
    }
    remarks.push((Level::Warning, format!("{path}, line {}: {value} was taken as a name; {remedy}.", header.start.1)));
    Ok(())
}

/// A column with no name is VARn, as in SAS, and one with a taken name gets a number after it.
fn names(path: &str, written: &[Field], columns: usize, remarks: &mut Vec<(Level, String)>) -> Vec<String> {
    let name_of = |at: usize| {
        let name = written.get(at).map(|field| field.value().trim().to_owned());
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("VAR{}", at + 1))
    };
    let mut names: Vec<String> = (0..columns).map(name_of).collect();
    let mut taken: HashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut seen = HashSet::new();
    for (name, number) in names.iter_mut().zip(1..).filter(|(name, _)| !seen.insert(name.to_lowercase())) {
        let mut own = format!("{name}_{number}");
        while !taken.insert(own.to_lowercase()) {
            own.push('_');
        }
        remarks.push((Level::Note, format!("Column {number} of {path} repeats the name {name}, and is called {own}.")));
        *name = own;
    }
    names
}
