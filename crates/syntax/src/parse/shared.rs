//! The options that many statements of PROC IMSTAT share. They are taken out before a statement's own parser runs.

use super::cursor::Cursor;
use super::options::built_name;
use crate::tree::{ImstatStatement, Name, Temporary};
use crate::vocabulary::{IMSTAT_STATEMENTS, Options, words};
use crate::{Error, Result, Span, Token, Tokens};

/// Statements whose options follow no slash, or need not.
const WITHOUT_SLASH: [&str; 3] = ["score", "save", "serverinfo"];

#[derive(Default)]
struct Shared {
    save: Option<Name>,
    set_size: bool,
    no_print: bool,
    temporary: Temporary,
}

impl<'a> Cursor<'a> {
    /// The statement that `keyword` begins, or `None` if PROC IMSTAT has no such statement.
    pub(super) fn imstat(&mut self, keyword: &str, span: &Span) -> Result<Option<ImstatStatement>> {
        if !words(IMSTAT_STATEMENTS).any(|word| word == keyword) {
            return Ok(None);
        }
        let own = match keyword {
            keyword if WITHOUT_SLASH.contains(&keyword) => 0,
            "update" => self.before_update_options(),
            _ => self.before_slash(|_| true),
        };
        self.skip(own);
        let mut tokens = self.consumed_since(0).to_vec();
        let Shared { save, set_size, no_print, temporary } = self.shared(&Options::shared(keyword), &mut tokens)?;
        let rest = Tokens { tokens, end: self.span().clone(), data_lines: None };
        let action = self.apart(&rest, |cursor| {
            cursor.skip(1);
            cursor.imstat_statement(keyword, span)
        })?;
        Ok(action.map(|action| ImstatStatement {
            keyword: keyword.to_owned(),
            action,
            save,
            set_size,
            no_print,
            temporary,
        }))
    }

    /// What `read` makes of all of some other tokens. Their mentions count as this statement's.
    pub(super) fn apart<T>(&mut self, tokens: &Tokens, read: impl FnOnce(&mut Cursor<'_>) -> Result<T>) -> Result<T> {
        let mut cursor = Cursor::new(tokens);
        let parsed = read(&mut cursor).and_then(|parsed| cursor.expect_end().map(|()| parsed));
        self.mentions.append(&mut cursor.mentions);
        parsed
    }

    /// How many tokens lie before the first slash outside parentheses that `starts_options`, given how far ahead it is.
    pub(super) fn before_slash(&self, starts_options: impl Fn(usize) -> bool) -> usize {
        let (mut ahead, mut depth) = (0, 0);
        while let Some(token) = self.peek_at(ahead) {
            if depth == 0 && token.is_symbol('/') && starts_options(ahead) {
                break;
            }
            depth += nesting(token);
            ahead += 1;
        }
        ahead
    }

    /// Reads the rest of the statement, and adds all that is not one of these options to `others`.
    fn shared(&mut self, options: &Options, others: &mut Vec<Token>) -> Result<Shared> {
        let (mut shared, mut seen, mut depth) = (Shared::default(), Vec::new(), 0);
        while let Some(token) = self.next_if(|_| true) {
            let is_value = depth != 0 || others.last().is_some_and(|last| last.is_symbol('=') || last.is_symbol('.'));
            let name =
                built_name(options, token).filter(|name| token.is_name() && name.ends_with('=') == self.at_symbol('='));
            let Some(name) = name.filter(|_| !is_value) else {
                depth += nesting(token);
                others.push(token.clone());
                continue;
            };
            if seen.contains(&name) {
                return Err(Error::given_twice(&token.span, name));
            }
            seen.push(name);
            self.eat_symbol('=');
            match name {
                "save=" => shared.save = Some(self.name("a name for the result")?),
                "setsize" => shared.set_size = true,
                "noprint" => shared.no_print = true,
                _ => self.temporary_option(name, &mut shared.temporary)?,
            }
        }
        Ok(shared)
    }
}

fn nesting(token: &Token) -> isize {
    isize::from(token.is_symbol('(')) - isize::from(token.is_symbol(')'))
}
