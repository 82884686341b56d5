//! PROC FORMAT.

use maser_functions::definition::{Definition, Entry, Kind, Label, Picture, Point, Range};
use maser_functions::{Formats, Temporal};

use super::Grammar;
use crate::parse::cursor::Cursor;
use crate::tree::expression::Constant;
use crate::tree::procedure::{Format, FormatChoice, Task};
use crate::vocabulary::Options;
use crate::{Error, Result, Span, Spanned, Token, TokenKind};

pub(super) const GRAMMAR: Grammar = Grammar {
    name: "format",
    options: Options {
        owner: "PROC FORMAT",
        built: "cntlin= cntlout= fmtlib library=",
        aliases: "lib:library page:fmtlib",
        inert: "maxlablen maxselen",
        later: "casfmtlib locale noreplace sessref",
    },
    statements: "value invalue picture select exclude",
    later: "",
    open,
};

const VALUE: Options =
    Options { built: "default= min= max= fuzz=", inert: "notsorted", later: "multilabel", ..Options::none("VALUE") };

const INVALUE: Options = Options {
    built: "default= min= max= fuzz= upcase",
    inert: "just notsorted",
    later: "regexp regexpe",
    ..Options::none("INVALUE")
};

const PICTURE: Options = Options { owner: "PICTURE", built: "default= min= max= fuzz= round", ..VALUE };

const TEMPLATE: Options = Options {
    owner: "a picture",
    built: "prefix= multiplier= fill= noedit datatype= decsep=",
    aliases: "mult:multiplier",
    inert: "dig3sep",
    later: "language",
};

fn open(cursor: &mut Cursor<'_>, _: &Span) -> Result<Task> {
    let mut format = Format::default();
    cursor.options(&GRAMMAR.options, |cursor, name, _| {
        match name {
            "cntlin=" => format.control = Some(cursor.data_set()?),
            "cntlout=" => format.control_out = Some(cursor.data_set()?),
            "library=" => format.library = Some(cursor.loose_value()?.value),
            _ => format.list = true,
        }
        Ok(())
    })?;
    Ok(Task::Format(Box::new(format)))
}

/// Reads what follows the keyword of a statement.
pub(super) fn statement(cursor: &mut Cursor<'_>, keyword: &str, start: &Span, format: &mut Format) -> Result<()> {
    if !matches!(keyword, "select" | "exclude") {
        format.definitions.push(cursor.definition(keyword)?);
        return Ok(());
    }
    let excludes = keyword == "exclude";
    let choice = format.choice.get_or_insert(FormatChoice { names: Vec::new(), excludes });
    if choice.excludes != excludes {
        return Err(Error::invalid(start, "SELECT and EXCLUDE exclude each other"));
    }
    choice.names.extend(cursor.items_to_end(|cursor| Ok(cursor.loose_value()?.value.to_uppercase()))?);
    Ok(())
}

/// Whether the ranges may have text.
fn takes_text(definition: &Definition) -> bool {
    definition.name.starts_with('$') || definition.kind == Kind::Informat
}

impl Cursor<'_> {
    fn definition(&mut self, keyword: &str) -> Result<Spanned<Definition>> {
        let (kind, options) = match keyword {
            "value" => (Kind::Format, &VALUE),
            "picture" => (Kind::Format, &PICTURE),
            _ => (Kind::Informat, &INVALUE),
        };
        let start = self.span();
        let dollar = if self.eat_symbol('$') { "$" } else { "" };
        let name = format!("{dollar}{}", self.name(&format!("a name for the {kind}"))?.value);
        let span = self.since(start);
        if self.peek().is_some_and(|token| token.is_symbol('.') && !token.spaced) {
            return Err(Error::invalid(self.span(), "a name has no period where it is defined"));
        }

        let (mut definition, mut round) = (Definition { kind, name, ..Definition::default() }, false);
        while self.eat_symbol('(') {
            self.options(options, |cursor, option, _| {
                match option {
                    "default=" => definition.default_width = Some(cursor.count()?),
                    "min=" => definition.min_width = Some(cursor.count()?),
                    "max=" => definition.max_width = Some(cursor.count()?),
                    "fuzz=" => definition.fuzz = Some(cursor.plain_number()?),
                    "upcase" => definition.upcase = true,
                    _ => round = true,
                }
                Ok(())
            })?;
            self.expect_symbol(')')?;
        }
        while !self.at_end() {
            let mut ranges = Vec::new();
            while ranges.is_empty() || self.eat_symbol(',') {
                ranges.push(self.format_range(&definition)?);
            }
            self.expect_symbol('=')?;
            let label = match self.format_label(&definition)? {
                Label::Text(template) if keyword == "picture" => self.picture(template, round)?,
                label => label,
            };
            definition.entries.push(Entry { ranges, label });
        }
        Formats::default().define(definition.clone()).map_err(|error| Error::invalid(&span, error.to_string()))?;
        Ok(Spanned::new(definition, span))
    }

    fn format_range(&mut self, definition: &Definition) -> Result<Range> {
        if self.eat_word("other") {
            return Ok(Range::Other);
        }
        let start = self.range_end(definition)?;
        let excludes_start = self.eat_symbol('<');
        if !excludes_start && !self.at_symbol('-') {
            return Ok(Range::Single(start));
        }
        self.expect_symbol('-')?;
        let excludes = [excludes_start, self.eat_symbol('<')];
        Ok(Range::Between { start, end: self.range_end(definition)?, excludes })
    }

    /// Text may go without quotes, except in a numeric format.
    fn range_end(&mut self, definition: &Definition) -> Result<Point> {
        let is_text = definition.name.starts_with('$');
        let is_bare_text = |token: &Token| match token.kind {
            TokenKind::Word => takes_text(definition),
            kind => is_text && (kind == TokenKind::Number || token.is_symbol('.')),
        };
        Ok(if self.eat_word("low") {
            Point::Low
        } else if self.eat_word("high") {
            Point::High
        } else if let Some(token) = self.next_if(is_bare_text) {
            Point::Text(token.text.clone())
        } else {
            match self.signed_constant()?.value {
                Constant::Number(number) | Constant::Moment(number, _) => Point::Number(number),
                Constant::Integer(whole) => Point::Integer(whole),
                Constant::Missing(tag) => Point::Missing(tag),
                Constant::Text(text) => Point::Text(text),
            }
        })
    }

    fn format_label(&mut self, definition: &Definition) -> Result<Label> {
        for (open, close) in [("[", "]"), ("(|", "|)")] {
            if self.eat_any(&[open]) {
                let name = self.format("a format or informat")?.value;
                let closed = self.eat_any(&[close]).then_some(Label::Nested(name));
                return closed.ok_or_else(|| self.expected(&format!("`{close}`")));
            }
        }
        let is_bare = |token: &Token| matches!(token.kind, TokenKind::Word | TokenKind::Number);
        if self.eat_word("_same_") {
            return Ok(Label::Same);
        } else if self.eat_word("_error_") {
            return Ok(Label::Error);
        }
        let Some(first) = self.next_if(is_bare) else {
            return Ok(Label::Text(match self.signed_constant()?.value {
                Constant::Text(text) => text,
                Constant::Number(number) | Constant::Moment(number, _) => Point::Number(number).to_string(),
                Constant::Integer(whole) => whole.to_string(),
                Constant::Missing(tag) => Point::Missing(tag).to_string(),
            }));
        };
        // A label without quotes goes on up to the next range.
        let mut text = first.text.clone();
        while !self.at_range(definition)
            && let Some(word) = self.next_if(is_bare)
        {
            text.extend([if word.spaced { " " } else { "" }, &word.text]);
        }
        Ok(Label::Text(text))
    }

    fn at_range(&self, definition: &Definition) -> bool {
        let is_keyword = ["low", "high", "other"].iter().any(|word| self.at_word(word));
        (is_keyword || takes_text(definition) || !self.at_kind(TokenKind::Word))
            && "=,-<".chars().any(|symbol| self.symbol_at(1, symbol))
    }

    /// A template with the options that follow it.
    fn picture(&mut self, template: String, round: bool) -> Result<Label> {
        let (mut picture, mut edits) = (Picture { template, round, ..Picture::default() }, true);
        if self.eat_symbol('(') {
            self.options(&TEMPLATE, |cursor, option, _| {
                match option {
                    "prefix=" => picture.prefix = cursor.loose_value()?.value,
                    "multiplier=" => picture.multiplier = Some(cursor.plain_number()?),
                    "fill=" => picture.fill = Some(cursor.one_character()?),
                    "decsep=" => picture.decimal_separator = Some(cursor.one_character()?),
                    "datatype=" => picture.datatype = Some(cursor.datatype()?),
                    _ => edits = false,
                }
                Ok(())
            })?;
            self.expect_symbol(')')?;
        }
        Ok(if edits { Label::Picture(picture) } else { Label::Text(picture.template) })
    }

    fn plain_number(&mut self) -> Result<f64> {
        match self.signed_constant()? {
            Spanned { value: Constant::Number(number) | Constant::Moment(number, _), .. } => Ok(number),
            Spanned { span, .. } => Err(Error::invalid(&span, "expected a number")),
        }
    }

    fn one_character(&mut self) -> Result<char> {
        let Spanned { value, span } = self.string("a character in quotes")?;
        value.parse().map_err(|_| Error::invalid(&span, "expected one character"))
    }

    fn datatype(&mut self) -> Result<Temporal> {
        let types = [("date", Temporal::Date), ("time", Temporal::Time), ("datetime", Temporal::DateTime)];
        let found = types.into_iter().find(|(word, _)| self.eat_word(word));
        found.map(|(_, temporal)| temporal).ok_or_else(|| self.expected("DATE, TIME or DATETIME"))
    }
}
