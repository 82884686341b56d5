//! Pulling one statement at a time from a program.

use std::sync::Arc;

use crate::lexer::Lexer;
use crate::macros::{Expander, Host, Macros, Mode, Place, Survey, UNKNOWN, is_blank, mask};
use crate::vocabulary::{DATA_LINES, SQL_STATEMENTS, words};
use crate::{Error, ErrorKind, Result, Source, Span, Token, TokenKind, Tokens};

/// The most words, literals and symbols in a statement, and in the statements of a step that wait to run.
pub const MAX_WORDS: usize = 5_000_000;

/// Reads a program statement by statement. Macro statements run, and references resolve, only as reading reaches
/// them. After an error, reading goes on with the next statement.
pub struct Reader {
    expander: Expander,
    /// The next statement's first token, if [`Self::keyword`] has read it.
    first: Option<Token>,
    /// Whether standard SQL may stand here, and with it comments that start with `--`.
    allows_sql: bool,
}

impl Reader {
    /// Starts at the top of a program.
    pub fn new(source: Arc<Source>) -> Self {
        Self::in_mode(source, Mode::Run)
    }

    /// Starts a survey, which reads a program without its data. Text that only a run could tell is [`UNKNOWN`], every
    /// branch that rests on it is read, and errors in the macro language are kept for [`Self::take_findings`].
    pub fn surveying(source: Arc<Source>) -> Self {
        Self::in_mode(source, Mode::Survey(Survey::default()))
    }

    /// Reads code that an action was given, which has no macro language.
    pub fn plain(code: &Span) -> Self {
        Self::within(code, Mode::Plain)
    }

    /// Reads the block of an RSUBMIT statement.
    pub fn block(code: &Span) -> Self {
        Self::within(code, Mode::Run)
    }

    /// As [`Self::surveying`], for the block of an RSUBMIT statement.
    pub fn surveying_block(code: &Span) -> Self {
        Self::within(code, Mode::Survey(Survey::default()))
    }

    fn within(code: &Span, mode: Mode) -> Self {
        Self { expander: Expander::within(code, mode), first: None, allows_sql: false }
    }

    fn in_mode(source: Arc<Source>, mode: Mode) -> Self {
        Self { expander: Expander::new(source, mode), first: None, allows_sql: false }
    }

    /// Says whether the next statements may be those of PROC FEDSQL, before and in which `--` starts a comment.
    pub fn allow_sql(&mut self, is_allowed: bool) {
        self.allows_sql = is_allowed;
    }

    fn token(&mut self, previous: Option<&Token>, is_sql: bool, host: &mut dyn Host) -> Option<Token> {
        let mut lexer = Lexer { expander: &mut self.expander, host };
        if is_sql && self.allows_sql { lexer.sql_token(previous) } else { lexer.token(previous) }
    }

    /// The errors that a survey has passed over since the last call.
    pub fn take_findings(&mut self) -> Vec<Error> {
        self.expander.survey().map(|survey| std::mem::take(&mut survey.findings)).unwrap_or_default()
    }

    /// How often a survey may have left text out, or pieced it together from several branches: before the last
    /// statement began, and by now.
    pub fn guesses(&mut self) -> (usize, usize) {
        self.expander.survey().map_or((0, 0), |survey| (survey.guesses_before_statement, survey.guesses))
    }

    /// At the end of a survey, goes on with the body of a macro that the program of this name defines and has not
    /// called. Returns false if there is none.
    pub fn survey_uncalled_macro(&mut self, program: &str, host: &mut dyn Host) -> bool {
        self.expander.call_uncalled(program, host)
    }

    /// The next statement's keyword in lower case, with the rest of the statement still unresolved.
    /// A word that is used as a variable, as in `data = 1;`, is no keyword.
    pub fn keyword(&mut self, host: &mut dyn Host) -> Option<String> {
        if self.first.is_none() {
            self.first = self.first_token(host);
        }
        let word = self.first.as_ref().filter(|token| token.kind == TokenKind::Word)?.text.to_ascii_lowercase();
        (!self.follows_a_variable()).then_some(word)
    }

    /// Whether [`Self::keyword`] has come to a statement, and not to the end or an error.
    pub fn has_statement_ahead(&self) -> bool {
        self.first.is_some()
    }

    /// The next statement, or `None` at the end of the program.
    pub fn statement(&mut self, host: &mut dyn Host) -> Option<Result<Tokens>> {
        let tokens = self.first.take().or_else(|| self.first_token(host)).and_then(|first| self.rest(first, host));
        match self.expander.end_statement(host, tokens.is_some()) {
            Some(error) => Some(Err(error)),
            None => tokens.map(Ok),
        }
    }

    /// Passes comments and empty statements. Gives `None` at the end, or if a macro statement on the way failed.
    fn first_token(&mut self, host: &mut dyn Host) -> Option<Token> {
        let mut follows_unknown = false;
        loop {
            Lexer { expander: &mut self.expander, host }.skip_blanks();
            if self.expander.has_contained_error() {
                return None;
            }
            self.expander.begin_statement(host);
            let token = self.token(None, true, host)?;
            if token.is_symbol('*') || (token.is_word("comment") && !self.follows_a_variable()) {
                if !(Lexer { expander: &mut self.expander, host }).skip_past_semicolon() {
                    self.expander.run_out(&token.span, "this comment has no closing semicolon");
                }
            } else if let Some(survey) = self.expander.survey() {
                // What is unknown here may be whole statements, or only the start of the next one.
                let starts_step = token.is_word("data") || token.is_word("proc");
                survey.guesses += usize::from((follows_unknown && !starts_step) || token.is_word(UNKNOWN));
                follows_unknown = token.is_word(UNKNOWN);
                if !follows_unknown && !token.is_symbol(';') {
                    return Some(token);
                }
            } else if !token.is_symbol(';') {
                return Some(token);
            }
            self.expander.contain_error();
        }
    }

    /// Whether what comes next, past blanks and comments, is a symbol that only follows a variable or label.
    fn follows_a_variable(&mut self) -> bool {
        let mut rest = self.expander.input.rest().trim_start_matches(is_blank);
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start_matches(is_blank);
        }
        rest.starts_with(['=', '+', '(', '[', '{', '.', ':', '$'])
    }

    fn rest(&mut self, first: Token, host: &mut dyn Host) -> Option<Tokens> {
        let mut span = first.span.clone();
        let is_sql = first.is_symbol('(') || words(SQL_STATEMENTS).any(|word| first.is_word(word));
        let mut tokens = vec![first];
        while let Some(token) = self.token(tokens.last(), is_sql, host) {
            if token.is_symbol(';') {
                let data_lines = match &tokens[..] {
                    [only] if words(DATA_LINES).any(|word| only.is_word(word)) => Some(self.data_lines(only)),
                    [keyword, name] if keyword.is_word("source") && name.is_name() => {
                        Some(self.source_block(&keyword.span, host))
                    }
                    [keyword, rest @ ..] if keyword.is_word("rsubmit") && rest.first().is_none_or(Token::is_name) => {
                        self.expander.block(&keyword.span, host)
                    }
                    _ => None,
                };
                return Some(Tokens { tokens, end: token.span, data_lines });
            }
            span = span.to(&token.span);
            if tokens.len() == MAX_WORDS {
                let message = format!("a statement is limited to {MAX_WORDS} words, literals and symbols");
                self.expander.fail(Error::new(ErrorKind::Limit, &tokens[0].span, message));
                tokens.truncate(1);
            }
            tokens.push(token);
        }
        self.expander.run_out(&span, "this statement has no closing semicolon");
        None
    }

    /// Reads raw text up to and with the ENDSOURCE statement, and gives what stands before that.
    fn source_block(&mut self, keyword: &Span, host: &mut dyn Host) -> Span {
        const END: &str = "endsource";
        let mut text = String::new();
        while self.expander.peek(host, Place::Literal).is_some() {
            text.extend(self.expander.take());
            let Some(before) = text.strip_suffix(';').map(|before| before.trim_end_matches(is_blank)) else { continue };
            let body = before.trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
            if before[body.len()..].eq_ignore_ascii_case(END) {
                return self.expander.input.last().of_code(body);
            }
        }
        self.expander.run_out(keyword, "this SOURCE has no ENDSOURCE");
        keyword.clone()
    }

    /// Reads raw lines up to the first that holds a semicolon, which is code again. After DATALINES4 only a line
    /// that starts with four semicolons ends them.
    fn data_lines(&mut self, keyword: &Token) -> Span {
        let input = &mut self.expander.input;
        let first_line = input.rest().split_inclusive('\n').next().unwrap_or_default();
        if first_line.chars().all(is_blank) {
            let length = first_line.len();
            input.advance(length);
        }
        let is_end =
            |line: &str| if keyword.text.ends_with('4') { line.starts_with(";;;;") } else { line.contains(';') };
        let length = input.rest().split_inclusive('\n').take_while(|line| !is_end(line)).map(str::len).sum();
        let lines = input.advance(length).clone();
        if input.peek().is_none() {
            self.expander.run_out(&keyword.span, "these data lines have no closing semicolon");
        }
        lines
    }
}

/// Whether `text` leaves no quote, comment, statement or macro block open, so that a shell need not ask for more.
pub fn is_complete(text: &str) -> bool {
    [false, true].into_iter().any(|allows_sql| {
        let (mut reader, mut host) = (Reader::in_mode(Source::new("", text), Mode::Skim), Macros::default());
        reader.allow_sql(allows_sql);
        while reader.statement(&mut host).is_some() {}
        !reader.expander.ran_out()
    })
}

/// All of `text` as the tokens of one statement, with no macro processing.
pub(crate) fn plain_tokens(text: &str) -> Result<Tokens> {
    tokens_of("<name>", text, |lexer, previous| lexer.token(previous))
}

/// As [`plain_tokens`], for standard SQL.
pub(crate) fn plain_sql_tokens(text: &str) -> Result<Tokens> {
    tokens_of("<sql>", text, |lexer, previous| lexer.sql_token(previous))
}

fn tokens_of(name: &str, text: &str, next: fn(&mut Lexer<'_>, Option<&Token>) -> Option<Token>) -> Result<Tokens> {
    let (mut expander, mut host) = (Expander::new(Source::new(name, mask(text)), Mode::Skim), Macros::default());
    let mut tokens = Vec::new();
    while let Some(token) = next(&mut Lexer { expander: &mut expander, host: &mut host }, tokens.last()) {
        tokens.push(token);
    }
    let end = expander.input.advance(0).clone();
    expander.end_statement(&mut host, true).map_or(Ok(Tokens { tokens, end, data_lines: None }), Err)
}

/// The statements of `text`, whose last semicolon is optional, with no macro processing; and the place of its start.
pub(crate) fn plain_statements(name: &str, text: &str) -> Result<(Vec<Tokens>, Span)> {
    let source = Source::new(name, format!("{}\n;", text.replace('%', &mask("%"))));
    let (mut reader, mut host) = (Reader::in_mode(Arc::clone(&source), Mode::Skim), Macros::default());
    let statements = std::iter::from_fn(|| reader.statement(&mut host)).collect::<Result<_>>()?;
    Ok((statements, Span::new(&source, 0..0)))
}
