//! Numbers, dates and other literal values.

use std::ops::RangeInclusive;

use chrono::NaiveDate;
use maser_functions::Temporal;

use super::cursor::Cursor;
use crate::tree::Key;
use crate::tree::expression::Constant;
use crate::{Error, Result, Spanned, Token, TokenKind};

const SAS_EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1960, 1, 1).expect("a valid date");
/// The first of the hundred years that two digits can mean: SAS's default YEARCUTOFF=.
const YEAR_CUTOFF: i32 = 1926;
const SECONDS_PER_DAY: f64 = 86_400.0;

impl Cursor<'_> {
    /// A whole number of at least 1.
    pub(super) fn count(&mut self) -> Result<usize> {
        self.number_where("a whole number of at least 1", |count| *count > 0)
    }

    /// A percent, or those of `10 to 90 by 20`.
    pub(super) fn percents(&mut self) -> Result<Vec<f64>> {
        let (start, first) = (self.span(), self.percent()?);
        if !self.eat_word("to") {
            return Ok(vec![first]);
        }
        let last = self.percent()?;
        let is_step = |step: &f64| (0.001..=100.0).contains(step);
        let step = if self.eat_word("by") { self.number_where("a step from 0.001 to 100", is_step)? } else { 1.0 };
        if last < first {
            return Err(Error::invalid(&self.since(start), "a range must run from low to high"));
        }
        // Rounding keeps 0.1 + 2 * 0.1 at 0.3.
        let nth = |steps: u32| ((first + f64::from(steps) * step) * 1e10).round() / 1e10;
        Ok((0..).map(nth).take_while(|&percent| percent <= last).collect())
    }

    /// A number from 0 to 100.
    pub(super) fn percent(&mut self) -> Result<f64> {
        self.number_where("a percentage from 0 to 100", |percent| *percent <= 100.0)
    }

    pub(super) fn number_where<T: std::str::FromStr>(
        &mut self,
        what: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let number = self.peek().and_then(|token| token.text.parse().ok()).filter(is_valid);
        number
            .filter(|_| self.next_if(|token| token.kind == TokenKind::Number).is_some())
            .ok_or_else(|| self.expected(what))
    }

    /// A whole number within a range, which may end in a period as a length does.
    pub(super) fn whole_number(&mut self, range: RangeInclusive<usize>, what: &str) -> Result<usize> {
        let number = self.peek().filter(|token| token.kind == TokenKind::Number);
        let number = number.and_then(|token| token.text.trim_end_matches('.').parse().ok());
        let number = number.filter(|number| range.contains(number));
        let number =
            number.ok_or_else(|| self.expected(&format!("{what} from {} to {}", range.start(), range.end())))?;
        self.skip(1);
        Ok(number)
    }

    /// A string, a signed number, a date or time literal, or the missing value.
    pub(super) fn key(&mut self) -> Result<Key> {
        if let Some(word) = ["true", "false"].into_iter().find(|word| self.eat_word(word)) {
            return Ok(Key::Text(word.to_owned()));
        }
        let sign = if self.at_symbol('-') { "-" } else { "" };
        let written = self.peek_at(usize::from(self.at_symbol('-') || self.at_symbol('+'))).and_then(all_digits);
        let number = |digits: String| digits.parse().map_or(Key::Decimal(digits), Key::Integer);
        let Spanned { value, span } = self.signed_constant()?;
        Ok(match value {
            Constant::Text(text) => Key::Text(text),
            Constant::Missing('.') => Key::Missing,
            Constant::Missing(_) => return Err(Error::unsupported(&span, "a special missing value as a key")),
            Constant::Integer(integer) => number(integer.to_string()),
            Constant::Number(value) | Constant::Moment(value, _) => {
                // The digits at the start of a hexadecimal number are not its value.
                let is_value = |digits: &String| digits.parse().is_ok_and(|read: f64| (read - value).abs() < 1e-3);
                let written = written.map(|digits| format!("{sign}{digits}")).filter(is_value);
                number(written.unwrap_or_else(|| format!("{value:.0}")))
            }
        })
    }

    /// A literal, which a sign may precede.
    pub(super) fn signed_constant(&mut self) -> Result<Spanned<Constant>> {
        let start = self.span();
        let is_negative = !self.eat_symbol('+') && self.eat_symbol('-');
        let mut constant = self.constant()?.ok_or_else(|| self.expected("a quoted string, a number or a date"))?;
        let span = self.since(start);
        if is_negative {
            constant = negative(&constant).ok_or_else(|| Error::invalid(&span, "only a number can be negative"))?;
        }
        Ok(Spanned::new(constant, span))
    }

    /// The range that `first` begins, if a colon is next.
    pub(super) fn range_from(&mut self, first: &Spanned<Constant>) -> Result<Option<RangeInclusive<i64>>> {
        if !self.eat_symbol(':') {
            return Ok(None);
        }
        let range = whole(first)?..=whole(&self.signed_constant()?)?;
        if range.is_empty() {
            return Err(Error::invalid(&self.since(&first.span), "a range must run from low to high"));
        }
        Ok(Some(range))
    }

    /// A literal without a sign, if one is next.
    pub(super) fn constant(&mut self) -> Result<Option<Constant>> {
        if self.eat_symbol('.') {
            let tag = self.next_if(|token| !token.spaced && missing_tag(token).is_some()).and_then(missing_tag);
            return Ok(Some(Constant::Missing(tag.unwrap_or('.'))));
        }
        let Some(token) = self.next_if(|token| !token.is_name() && token.kind != TokenKind::Symbol) else {
            return Ok(None);
        };
        let (text, moment) = (token.text.trim(), |kind| move |number| Constant::Moment(number, kind));
        let (constant, example) = match token.kind {
            TokenKind::Number => (self.number(text), "a number that a double can hold"),
            TokenKind::Date => {
                (days(text).map(|days| Constant::Moment(days as f64, Temporal::Date)), "a date such as '31jan2024'd")
            }
            TokenKind::Time => (seconds(text).map(moment(Temporal::Time)), "a time such as '13:30:00't"),
            TokenKind::DateTime => {
                (date_time(text).map(moment(Temporal::DateTime)), "a datetime such as '31jan2024:13:30:00'dt")
            }
            TokenKind::Hex => (hexadecimal_text(text).map(Constant::Text), "pairs of hexadecimal digits"),
            _ if self.peek().is_some_and(|next| !next.spaced && next.is_word("b")) && is_bit_mask(text) => {
                return Err(Error::unsupported(&token.span, "a bit mask").with_help("BAND tests bits"));
            }
            _ if token.text.is_empty() => return Ok(Some(Constant::Text(" ".to_owned()))),
            _ => return Ok(Some(Constant::Text(token.text.clone()))),
        };
        constant.map(Some).ok_or_else(|| Error::invalid(&token.span, format!("`{text}` is not {example}")))
    }

    /// The value of a number's token, which a word that touches it makes hexadecimal, as in `0ffx`.
    fn number(&mut self, text: &str) -> Option<Constant> {
        let suffix = self.peek().filter(|next| next.kind == TokenKind::Word && !next.spaced);
        let digits = suffix.and_then(|suffix| suffix.text.strip_suffix(['x', 'X']));
        let hexadecimal = digits.and_then(|digits| u64::from_str_radix(&format!("{text}{digits}"), 16).ok());
        self.skip(usize::from(hexadecimal.is_some()));
        match hexadecimal.or_else(|| text.parse().ok()) {
            Some(integer) => Some(from_integer(integer.into())),
            None => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Constant::Number),
        }
    }
}

/// A number, or a time with a fraction of a second, in decimal digits that are not rounded to a double.
fn all_digits(token: &Token) -> Option<String> {
    let whole_seconds = match token.kind {
        TokenKind::Number => return Some(token.text.clone()),
        TokenKind::Time => seconds,
        TokenKind::DateTime => date_time,
        _ => return None,
    };
    let (before, after) = token.text.trim().split_once('.')?;
    let half_day = after.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let fraction = &after[..after.len() - half_day.len()];
    let whole = whole_seconds(&format!("{before}{half_day}"))? as i64;
    Some(match (whole, fraction.trim_end_matches('0')) {
        (_, "") => whole.to_string(),
        (0.., fraction) => format!("{whole}.{fraction}"),
        // Before 1960 the fraction counts towards zero.
        (_, fraction) => {
            let rest = |(at, digit): (usize, u8)| char::from(b'9' - digit + b'0' + u8::from(at + 1 == fraction.len()));
            format!("-{}.{}", -whole - 1, fraction.bytes().enumerate().map(rest).collect::<String>())
        }
    })
}

fn from_integer(integer: i128) -> Constant {
    let number = integer as f64;
    let is_exact = number as i128 == integer;
    if is_exact || integer < i64::MIN.into() { Constant::Number(number) } else { Constant::Integer(integer) }
}

/// The constant with the other sign, if it is a number.
pub(super) fn negative(constant: &Constant) -> Option<Constant> {
    match constant {
        Constant::Number(number) | Constant::Moment(number, _) => Some(Constant::Number(0.0 - number)),
        Constant::Integer(integer) => Some(from_integer(-integer)),
        Constant::Missing(_) | Constant::Text(_) => None,
    }
}

/// The value of a bound or of the end of a range.
pub(super) fn whole(constant: &Spanned<Constant>) -> Result<i64> {
    const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;
    match constant.value {
        Constant::Number(number) | Constant::Moment(number, _)
            if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT =>
        {
            Ok(number as i64)
        }
        _ => Err(Error::invalid(&constant.span, "expected a whole number of at most 15 digits")),
    }
}

/// The tag of the special missing value that a token names: a letter in upper case, or `_`.
pub(super) fn missing_tag(token: &Token) -> Option<char> {
    let tag: char = token.text.parse().ok().filter(|_| token.kind == TokenKind::Word)?;
    tag.is_ascii().then(|| tag.to_ascii_uppercase())
}

fn is_bit_mask(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|bit| "01.".contains(bit))
}

/// Bytes that are not UTF-8 are taken for Latin-1, in which older programs spell `'a0'x`.
fn hexadecimal_text(text: &str) -> Option<String> {
    let digits: Vec<u32> =
        text.chars().filter(|&digit| digit != ',').map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs @ [_, ..], []) = digits.as_chunks::<2>() else { return None };
    let bytes = pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect();
    Some(String::from_utf8(bytes).unwrap_or_else(|error| error.into_bytes().into_iter().map(char::from).collect()))
}

/// The number that a whole literal such as `'31jan2024'd` stands for.
pub(crate) fn temporal_literal(literal: &str) -> Option<f64> {
    let quote = literal.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
    let (text, suffix) = literal[1..].split_once(quote)?;
    match suffix.to_ascii_lowercase().as_str() {
        "d" => days(text.trim()).map(|days| days as f64),
        "t" => seconds(text.trim()),
        "dt" => date_time(text.trim()),
        _ => None,
    }
}

/// The days since 1960 of `31jan2024`, `31jan24` or `31-jan-2024`.
fn days(text: &str) -> Option<i64> {
    let text = text.replace(['-', ' '], "");
    let (day_and_month, year) = text.split_at(text.trim_end_matches(|digit: char| digit.is_ascii_digit()).len());
    let year = match (year.len(), year.parse::<i32>().ok()?) {
        (2, year) => YEAR_CUTOFF + (year - YEAR_CUTOFF).rem_euclid(100),
        (4, year) => year,
        _ => return None,
    };
    let date = NaiveDate::parse_from_str(&format!("{day_and_month} {year}"), "%d%b %Y").ok()?;
    Some((date - SAS_EPOCH).num_days())
}

/// The seconds of `13:30`, `13:30:05.5`, `1:30pm` or a duration such as `36:00`.
fn seconds(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let half_day = text.strip_suffix("am").map(|clock| (clock, 0)).or(text.strip_suffix("pm").map(|clock| (clock, 12)));
    let mut parts = half_day.map_or(text.as_str(), |(clock, _)| clock).trim_end().split(':');
    let (hours, minutes): (u32, u8) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let seconds: f64 = parts.next().unwrap_or("0").parse().ok()?;
    let hours = match half_day {
        Some((_, offset)) => (hours <= 12).then_some(hours % 12 + offset)?,
        None => hours,
    };
    let is_valid = minutes < 60 && (0.0..60.0).contains(&seconds) && parts.next().is_none();
    is_valid.then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
}

/// The seconds since 1960 of a date and a time, parted by a colon or a blank, or as ISO 8601 has them.
fn date_time(text: &str) -> Option<f64> {
    let (days, time) = match NaiveDate::parse_and_remainder(text, "%Y-%m-%dT") {
        Ok((date, time)) => ((date - SAS_EPOCH).num_days(), time),
        Err(_) => text.split_once([':', ' ']).and_then(|(date, time)| Some((days(date)?, time)))?,
    };
    Some(days as f64 * SECONDS_PER_DAY + seconds(time).filter(|&seconds| seconds <= SECONDS_PER_DAY)?)
}
