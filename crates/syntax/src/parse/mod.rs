//! From the tokens of one statement to its tree.

mod aggregate;
mod cas;
mod casl;
mod code;
mod condition;
pub(crate) mod connect;
mod counting;
mod cursor;
mod data_step;
mod declaration;
mod distribution;
mod expression;
mod fedsql;
mod filename;
mod global;
mod iml;
mod imstat;
mod io;
mod literal;
mod operand;
mod options;
mod proc_sql;
mod procedure;
mod recall;
mod shared;
mod system;
mod table;
mod upkeep;
mod variables;

use crate::tree::procedure::Procedure;
use crate::tree::{DataSet, Name, Statement};
use crate::vocabulary::{
    CONNECT_STATEMENTS, GLOBAL_STATEMENTS, IML_STATEMENTS, IMSTAT_STATEMENTS, LATER_GLOBAL_STATEMENTS,
    LATER_IMSTAT_STATEMENTS, LATER_STEP_STATEMENTS, MODELLING_STATEMENTS, STEP_CLAUSES, STEP_STATEMENTS, words,
};
use crate::{Error, ErrorKind, Result, Spanned, Token, TokenKind, Tokens};
pub(crate) use cas::CASLIB;
pub use casl::parse_casl;
pub use code::parse_statements;
use cursor::Cursor;
pub use fedsql::parse_sql;
pub(crate) use filename::included_files;
pub use iml::parse_iml;
pub(crate) use literal::temporal_literal;
pub use proc_sql::{MAX_JOINED_TABLES, MAX_QUERY_DEPTH};
pub(crate) use procedure::Grammar;
pub(crate) use variables::range_steps;

/// The most names that the numbered ranges of one statement, such as `x1-x500`, may stand for.
pub const MAX_RANGE_NAMES: usize = 100_000;
/// The most levels that the tree of an expression may have. Each operator of `a + b + c` adds one.
pub const MAX_EXPRESSION_DEPTH: usize = 1_200;
/// The most values in the list of an ARRAY or RETAIN statement, where `n*value` counts as one.
pub const MAX_INITIAL_VALUES: usize = 1_000_000;
/// The last column that INPUT and PUT can move to.
pub const MAX_LINE_LENGTH: usize = 1 << 24;

/// Where a statement stands, which decides what its first word means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Outside any step, where the statements of PROC IMSTAT are valid too.
    Open,
    /// In a DATA step.
    DataStep,
    /// In PROC IMSTAT.
    Imstat,
    /// In PROC IML, whose own statements are left to [`parse_iml`].
    Iml,
    /// In any other procedure, which parses its own statements.
    Procedure,
}

impl Scope {
    /// The statements that are valid here besides the global ones, as a list for [`words`].
    pub fn statements(self) -> &'static str {
        match self {
            Self::Open | Self::Imstat => IMSTAT_STATEMENTS,
            Self::DataStep => STEP_STATEMENTS,
            Self::Iml => IML_STATEMENTS,
            Self::Procedure => "",
        }
    }

    fn later_statements(self) -> &'static str {
        match self {
            Self::Open | Self::Imstat => LATER_IMSTAT_STATEMENTS,
            Self::DataStep => LATER_STEP_STATEMENTS,
            Self::Iml | Self::Procedure => "",
        }
    }
}

/// Parses all of `text` as a WHERE condition, with no macro processing.
pub fn parse_condition(text: &str) -> Result<crate::tree::expression::Expression> {
    let mut tokens = crate::reader::plain_tokens(text)?;
    // In a program `!` is OR, which `=` never follows.
    for at in 1..tokens.tokens.len() {
        if tokens.tokens[at - 1].is_symbol('!') && tokens.tokens[at].is_symbol('=') {
            tokens.tokens[at - 1].text = "^".to_owned();
        }
    }
    let mut cursor = Cursor::new(&tokens);
    let condition = cursor.condition()?;
    if cursor.at_end() { Ok(condition) } else { Err(cursor.expected("an operator, or the end of the condition")) }
}

/// Parses one statement.
pub fn parse(statement: &Tokens, scope: Scope) -> Result<Statement> {
    parse_from(&mut Cursor::new(statement), statement, scope)
}

/// A name that a statement uses, and that is looked up only when its step runs.
#[derive(Clone, Debug)]
pub enum Mention {
    /// A function, or an array with its subscripts in parentheses.
    Function(Name),
    /// A CALL routine.
    Routine(Name),
    /// A format.
    Format(Name),
    /// An informat.
    Informat(Name),
}

/// As [`parse()`], but adds a procedure's own statement to `procedure`, and also gives the names that the statement
/// uses, up to any error.
pub fn parse_with_mentions(
    statement: &Tokens,
    scope: Scope,
    procedure: Option<&mut Procedure>,
) -> (Result<Statement>, Vec<Mention>) {
    let mut cursor = Cursor::new(statement);
    let mut parsed = parse_from(&mut cursor, statement, scope);
    if let (Ok(Statement::InProc(_)), Some(procedure)) = (&parsed, procedure) {
        cursor = Cursor::new(statement);
        parsed = procedure.add_from(&mut cursor).and(parsed);
    }
    (parsed, cursor.mentions)
}

fn parse_from(cursor: &mut Cursor<'_>, statement: &Tokens, scope: Scope) -> Result<Statement> {
    if scope == Scope::DataStep && (cursor.at_computation() || !cursor.peek().is_some_and(is_global)) {
        return cursor.clauses().map(Statement::Step);
    }
    if scope == Scope::Open && cursor.at_fedsql() {
        return Ok(Statement::FedSql(Box::new(cursor.fedsql()?)));
    }
    if scope == Scope::Iml
        && (cursor.at_matrix_variable() || cursor.at_word("run") || !cursor.peek().is_some_and(is_global))
    {
        return Ok(Statement::InProc(statement.clone()));
    }
    let is_assignment = cursor.at_assignment() || (scope == Scope::Procedure && cursor.at_part());
    if scope == Scope::Procedure && cursor.at_symbol('(') {
        return Ok(Statement::InProc(statement.clone()));
    }
    let first = cursor.next_if(Token::is_name).ok_or_else(|| cursor.expected("a statement"))?;
    let keyword =
        if first.kind == TokenKind::Word && !is_assignment { first.text.to_lowercase() } else { String::new() };
    let parsed = match (keyword.as_str(), scope) {
        ("data", _) => Some(Statement::Data(cursor.data_statement()?)),
        ("proc", _) => Some(cursor.procedure()?),
        ("run", _) => Some(if cursor.eat_word("cancel") { Statement::Cancel } else { Statement::Run }),
        ("quit", _) => Some(Statement::Quit),
        ("endsas", _) => Some(Statement::EndSas),
        ("libname", _) => Some(Statement::Libname(cursor.libname()?)),
        ("filename", _) => Some(Statement::Filename(cursor.filename()?)),
        ("options" | "option", _) => Some(Statement::Options(cursor.system_options()?)),
        ("missing", _) => Some(Statement::Missing(cursor.missing_tags()?)),
        ("ods", _) => Some(cursor.ods(&first.span)?),
        // These only lay out the log, or graphs that maser does not draw.
        ("goptions" | "page" | "skip", _) => return Ok(Statement::Inert),
        ("dm", _) => Some(cursor.window_commands().map(|()| Statement::Inert)?),
        (keyword, _) if is_title(keyword) => Some(Statement::Heading(cursor.heading(keyword)?)),
        ("cas", _) => Some(Statement::Cas(cursor.cas(&first.span)?)),
        (keyword, _) if words(CONNECT_STATEMENTS).any(|word| word == keyword) => {
            Some(Statement::Connect(Box::new(cursor.connect(keyword, &first.span)?)))
        }
        ("caslib", _) => Some(Statement::Cas(cursor.caslib(&first.span)?)),
        (keyword, Scope::Open | Scope::Imstat) => {
            cursor.imstat(keyword, &first.span)?.map(|statement| Statement::Imstat(Box::new(statement)))
        }
        (_, Scope::DataStep | Scope::Iml) => None,
        (_, Scope::Procedure) => return Ok(Statement::InProc(statement.clone())),
    };
    let parsed = parsed.ok_or_else(|| match Cursor::new(statement).at_computation() {
        true => Error::invalid(&statement.span(), "this statement belongs in a DATA step"),
        false => refusal(first, &keyword, scope),
    })?;
    cursor.expect_end()?;
    Ok(parsed)
}

/// Parses the name of one table, such as `mem.flights(keep=carrier)`. Macro triggers in it are plain text.
pub fn parse_table(name: &str) -> Result<DataSet> {
    sole_table(&crate::reader::plain_tokens(name)?)
}

/// As [`parse_table`], for a name that a running program computed. All of its parts point at that place.
pub fn parse_computed_table(name: &Spanned<String>) -> Result<DataSet> {
    let tokens = crate::reader::plain_tokens(&name.value);
    let mut tokens = tokens.map_err(|error| Error::new(error.kind(), &name.span, error.to_string()))?;
    tokens
        .tokens
        .iter_mut()
        .map(|token| &mut token.span)
        .chain([&mut tokens.end])
        .for_each(|span| *span = name.span.clone());
    sole_table(&tokens)
}

fn sole_table(tokens: &Tokens) -> Result<DataSet> {
    let mut cursor = Cursor::new(tokens);
    let data_set = cursor.data_set()?;
    if cursor.at_end() { Ok(data_set) } else { Err(cursor.expected("the end of the table's name")) }
}

/// Whether this begins a statement that means the same inside a DATA step as outside.
fn is_global(first: &Token) -> bool {
    let is_listed = words(GLOBAL_STATEMENTS).chain(["option"]).any(|word| first.is_word(word));
    is_listed || (first.kind == TokenKind::Word && is_title(&first.text.to_ascii_lowercase()))
}

/// Whether this is TITLE or FOOTNOTE, with or without a line number.
fn is_title(keyword: &str) -> bool {
    let number = keyword.strip_prefix("title").or_else(|| keyword.strip_prefix("footnote"));
    number.is_some_and(|number| number.is_empty() || matches!(number.parse(), Ok(1..=10_u8)))
}

/// Says why a statement cannot run here: it is not built, it belongs elsewhere, or nobody knows it.
fn refusal(first: &Token, keyword: &str, scope: Scope) -> Error {
    let is_in = |list| words(list).any(|word| word == keyword);
    let shown = first.text.to_uppercase();
    if matches!(scope, Scope::Open | Scope::Imstat) && is_in(MODELLING_STATEMENTS) {
        return Error::unsupported(&first.span, format!("the {shown} statement"))
            .with_help("the modelling statements and TRANSFORM are later work");
    }
    if is_in(scope.later_statements()) || is_in(LATER_GLOBAL_STATEMENTS) {
        return Error::unsupported(&first.span, format!("the {shown} statement"));
    }
    if is_in(STEP_STATEMENTS) || is_in(STEP_CLAUSES) || is_in(LATER_STEP_STATEMENTS) {
        return Error::invalid(&first.span, format!("{shown} belongs in a DATA step"));
    }
    if is_in(IMSTAT_STATEMENTS) || is_in(LATER_IMSTAT_STATEMENTS) {
        return Error::invalid(&first.span, format!("{shown} cannot stand in this step"))
            .with_help("end the step with RUN first");
    }
    if is_in(GLOBAL_STATEMENTS) {
        return Error::invalid(&first.span, format!("{shown} cannot follow THEN, ELSE, WHEN or a label"));
    }
    let clauses = if scope == Scope::DataStep { STEP_CLAUSES } else { "" };
    let known = [scope.statements(), clauses, GLOBAL_STATEMENTS, scope.later_statements()].into_iter().flat_map(words);
    let error = Error::new(ErrorKind::Unknown, &first.span, format!("{shown} is not a statement"));
    if keyword == "show" && matches!(scope, Scope::Open | Scope::Imstat) {
        return error
            .with_help("`table; tableinfo;` lists the tables in memory, and COLUMNINFO the active one's columns");
    }
    error.suggesting(&shown, known)
}
