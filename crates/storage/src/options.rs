//! What a caller can say about files that do not say it themselves.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::format::Format;

/// How files are read. The default finds everything from the files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The encoding of text in CSV and SAS files, such as `utf-8`, `windows-1252` or SAS's `wlatin1`.
    pub encoding: Option<String>,
    /// The table to read of an XPT file that holds several.
    pub member: Option<String>,
    /// What only delimited text needs.
    pub csv: CsvOptions,
}

/// How delimited text is read. What is not stated is found from the file, or is an error where it is ambiguous.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CsvOptions {
    /// The ASCII character between fields.
    pub delimiter: Option<char>,
    /// The decimal mark, `.` or `,`. The other one may then group thousands.
    pub decimal: Option<char>,
    /// Whether the first row names the columns. Without a header they are VAR1, VAR2 and so on.
    pub header: Option<bool>,
    /// The number of lines above the header, or above the first row if there is no header.
    pub skip: Option<usize>,
    /// The line, counted from 1, on which the rows start.
    pub data_line: Option<usize>,
    /// The order of the parts in dates such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// The first of the hundred years that a year of two digits stands for; 1950 if none is given.
    pub year_cutoff: Option<u16>,
    /// The types of some columns, by name. The name `_all_` stands for all the others.
    pub types: Vec<(String, ColumnType)>,
    /// The types of the table that the rows are to join, by name. They settle what the values leave open: digits may be
    /// text, and a column of `NA` may be anything.
    pub expected: Vec<(String, ColumnType)>,
    /// More spellings of a missing value, which apply to text columns too.
    pub missing: Vec<String>,
    /// Whether an apostrophe before a formula is an escape. A conversion to CSV writes by this too.
    pub formulas: Formulas,
    /// Whether blanks outside quotes belong to the text, and a row of empty fields is a row, as in a table that a program
    /// wrote.
    pub verbatim: bool,
}

/// How CSV holds text that a spreadsheet would run as a formula, such as `=1+1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Formulas {
    /// It is written as `"'=1+1"`, which stays text in a spreadsheet, and is read without the apostrophe.
    #[default]
    Escaped,
    /// No apostrophe is added or dropped.
    Exact,
}

impl std::str::FromStr for Formulas {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        choose(word, &[("escaped", Self::Escaped), ("exact", Self::Exact)])
    }
}

/// The order of day, month and year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// 31/12/2024.
    Dmy,
    /// 12/31/2024.
    Mdy,
    /// 2024/12/31, or 24/12/31.
    Ymd,
}

/// A type that a CSV column can be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    /// Text.
    Text,
    /// 64-bit integers.
    Integer,
    /// Doubles.
    Number,
    /// True or false.
    Boolean,
    /// Dates.
    Date,
    /// Dates with a time of day.
    Datetime,
    /// Times of day.
    Time,
}

const DATE_ORDERS: [(&str, DateOrder); 3] = [("dmy", DateOrder::Dmy), ("mdy", DateOrder::Mdy), ("ymd", DateOrder::Ymd)];
const DELIMITERS: [(&str, char); 6] =
    [("tab", '\t'), ("\\t", '\t'), ("comma", ','), ("semicolon", ';'), ("pipe", '|'), ("space", ' ')];
const DECIMAL_MARKS: [(&str, char); 4] = [(".", '.'), (",", ','), ("point", '.'), ("comma", ',')];
const TYPES: [(&str, ColumnType); 7] = [
    ("text", ColumnType::Text),
    ("integer", ColumnType::Integer),
    ("number", ColumnType::Number),
    ("boolean", ColumnType::Boolean),
    ("date", ColumnType::Date),
    ("datetime", ColumnType::Datetime),
    ("time", ColumnType::Time),
];

impl ReadOptions {
    /// The names that [`set`](Self::set) knows.
    pub const NAMES: [&str; 12] = [
        "delimiter",
        "decimal",
        "encoding",
        "header",
        "skip",
        "datarow",
        "dateorder",
        "yearcutoff",
        "types",
        "missing",
        "formulas",
        "member",
    ];

    /// Sets an option as people type it, so that it is spelled alike everywhere. `types` takes
    /// `zip:text,born:date`; it and `missing` add to what is there. The error says what the option takes.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let csv = &mut self.csv;
        let count = || value.parse::<usize>().map_err(|_| format!("{value} is not a whole number"));
        match &*name.to_ascii_lowercase() {
            "delimiter" => csv.delimiter = Some(delimiter(value)?),
            "decimal" => csv.decimal = Some(choose(value, &DECIMAL_MARKS)?),
            "encoding" => self.encoding = Some(value.to_owned()),
            "header" => csv.header = Some(choose(value, &[("yes", true), ("no", false)])?),
            "skip" => csv.skip = Some(count()?),
            "datarow" => csv.data_line = Some(count()?),
            "dateorder" => csv.date_order = Some(choose(value, &DATE_ORDERS)?),
            "yearcutoff" => {
                let year = value.parse().ok().filter(|year| (1582..=9900).contains(year));
                csv.year_cutoff = Some(year.ok_or_else(|| format!("{value} is not a year from 1582 to 9900"))?);
            }
            "missing" => csv.missing.push(value.to_owned()),
            "formulas" => csv.formulas = value.parse()?,
            "member" => self.member = Some(value.to_owned()),
            "types" => {
                for entry in value.split(',').filter(|entry| !entry.is_empty()) {
                    let (column, stated) =
                        entry.rsplit_once(':').ok_or_else(|| format!("{entry} is not of the form COLUMN:TYPE"))?;
                    csv.types.push((column.trim().to_owned(), choose(stated.trim(), &TYPES)?));
                }
            }
            _ => return Err(format!("{name} is not one of {}", Self::NAMES.join(", "))),
        }
        Ok(())
    }
}

impl ReadOptions {
    /// Fails if an option was given that none of the files, whose `formats` these are, has a use for.
    pub(crate) fn require_use(&self, path: &str, formats: &[Format]) -> crate::Result<()> {
        let unstated =
            CsvOptions { expected: self.csv.expected.clone(), formulas: self.csv.formulas, ..Default::default() };
        let unused = if self.csv != unstated && !formats.contains(&Format::Csv) {
            "the options for reading CSV do"
        } else if self.member.is_some() && !formats.contains(&Format::Xpt) {
            "MEMBER= (--member), which is for XPT, does"
        } else {
            return Ok(());
        };
        Err(Error::unsupported(path, format!("this is {}, to which {unused} not apply", formats[0].name())))
    }
}

fn delimiter(value: &str) -> Result<char, String> {
    match value.as_bytes() {
        &[only] => Ok(only.into()),
        _ => choose(value, &DELIMITERS).map_err(|names| format!("{names}, nor one ASCII character")),
    }
}

fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<String> = choices.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        format!("\"{value}\" is not one of {}", names.join(", "))
    })
}
