//! Lists of options, checked against the vocabulary.

use super::cursor::Cursor;
use crate::vocabulary::statistics::{AGGREGATE, AGGREGATED};
use crate::vocabulary::{GLOBAL_STATEMENTS, IMSTAT_STATEMENTS, Options, STEP_STATEMENTS, words};
use crate::{Error, ErrorKind, Result, Span, Spanned, Token, TokenKind};

impl Cursor<'_> {
    /// Reads options up to a closing parenthesis or the end of the statement.
    ///
    /// `built` is called with each built option's name as the vocabulary spells it, and reads its value. If that
    /// spelling ends in `=`, the equals sign has been consumed.
    pub(super) fn options(
        &mut self,
        options: &Options,
        mut built: impl FnMut(&mut Self, &'static str, &Span) -> Result<()>,
    ) -> Result<()> {
        let mut seen = Vec::new();
        while !self.at_end() && !self.at_symbol(')') {
            let token =
                self.next_if(|token| token.kind == TokenKind::Word).ok_or_else(|| self.expected("an option"))?;
            let Some(name) = built_name(options, token) else {
                if !words(options.inert).any(|word| token.is_word(word)) {
                    return Err(refusal(options, token, self.at_symbol('=')));
                }
                self.skip_value()?;
                continue;
            };
            if seen.contains(&name) {
                return Err(Error::given_twice(&token.span, name));
            }
            seen.push(name);
            if name.ends_with('=') {
                self.expect_symbol('=')?;
            }
            built(self, name, &token.span)?;
        }
        Ok(())
    }

    /// The next word as the vocabulary spells it, where that must be a built option.
    pub(super) fn option_name(&mut self, options: &Options) -> Result<Spanned<&'static str>> {
        let token = self.next_if(|token| token.kind == TokenKind::Word).ok_or_else(|| self.expected("an option"))?;
        let name = built_name(options, token).ok_or_else(|| refusal(options, token, self.at_symbol('=')))?;
        Ok(Spanned::new(name, token.span.clone()))
    }

    /// Reads the options that follow a slash, if there is one.
    pub(super) fn slash_options(
        &mut self,
        options: &Options,
        built: impl FnMut(&mut Self, &'static str, &Span) -> Result<()>,
    ) -> Result<()> {
        if self.eat_symbol('/') {
            return self.options(options, built);
        }
        if self.at_assignment() {
            return Err(self.expected("`/`").with_help(format!("the options of {} follow a slash", options.owner)));
        }
        Ok(())
    }

    /// Passes `= value` or `= (anything)`, if that is next.
    pub(super) fn skip_value(&mut self) -> Result<()> {
        if !self.eat_symbol('=') {
            return Ok(());
        }
        if !self.eat_symbol('(') {
            return self.loose_value().map(drop);
        }
        while self.next_if(|token| !token.is_symbol(')')).is_some() {}
        self.expect_symbol(')')
    }

    /// The value of an option that is on when it stands alone, and may say `=yes` or `=no`.
    pub(super) fn switch(&mut self) -> Result<bool> {
        if !self.eat_symbol('=') {
            return Ok(true);
        }
        if self.eat_word("yes") || self.eat_word("y") {
            Ok(true)
        } else if self.eat_word("no") || self.eat_word("n") {
            Ok(false)
        } else {
            Err(self.expected("YES or NO"))
        }
    }
}

pub(super) fn built_name(options: &Options, token: &Token) -> Option<&'static str> {
    let name = words(options.aliases)
        .filter_map(|pair| pair.split_once(':'))
        .find(|(alias, _)| token.is_word(alias))
        .map_or(token.text.as_str(), |(_, name)| name);
    words(options.built).find(|built| built.trim_end_matches('=').eq_ignore_ascii_case(name))
}

pub(super) fn refusal(options: &Options, token: &Token, has_value: bool) -> Error {
    let shown = format!("{}{}", token.text.to_uppercase(), if has_value { "=" } else { "" });
    if words(options.later).any(|word| token.is_word(word)) {
        return Error::unsupported(&token.span, format!("the option {shown} of {}", options.owner));
    }
    let error = Error::new(ErrorKind::Unknown, &token.span, format!("{shown} is not an option of {}", options.owner));
    let mut statements = [GLOBAL_STATEMENTS, STEP_STATEMENTS, IMSTAT_STATEMENTS].into_iter().flat_map(words);
    if !has_value && statements.any(|word| token.is_word(word)) {
        return error.with_help("is a semicolon missing before it?");
    }
    if options.owner == AGGREGATE.owner && built_name(&AGGREGATED, token).is_some() {
        return error.with_help("it stands in parentheses after its variable, as in x(agg=percentile percentile=(90))");
    }
    let known = [options.built, options.inert, options.later].into_iter().flat_map(words);
    let error = error.suggesting(&token.text, known.map(|word| word.trim_end_matches('=')));
    match options.built {
        "" => error,
        built => error.with_help(format!("it takes {}", built.to_uppercase().replace(' ', ", "))),
    }
}
