//! Parsing a query, within limits that keep planning off the end of the stack.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use datafusion::common::TableReference;
use datafusion::sql::resolve::resolve_table_references;
use datafusion::sql::sqlparser::ast::{self, BinaryOperator, Expr, Statement, TableFactor, Visit, Visitor};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};
use serde::{Deserialize, Serialize};

use crate::error::offset_of;
use crate::names::Spellings;
use crate::subqueries::name_subqueries;
use crate::threads::on_deep_stack;
use crate::{Error, Result};

/// How deeply parentheses, subqueries and CASE may lie inside each other.
pub const MAX_NESTING: usize = 100;
/// How deeply CAST, TRIM and the other forms of SQL's own may lie inside each other, and likewise COALESCE.
/// The time to refuse a faulty form, or to plan a COALESCE, doubles with each level.
pub const MAX_FORM_NESTING: usize = 14;
/// The most levels that the tree of an expression may have. Each operator of `a + b + c` adds one.
pub const MAX_EXPRESSION_DEPTH: usize = 1_000;
/// The most tables and SELECTs in a query. Each use of a WITH query is planned by itself, and so counts all of its own.
pub const MAX_RELATIONS: usize = 1_000;
/// The most words, literals and symbols in a query.
pub const MAX_TOKENS: usize = 500_000;

/// Words before a parenthesis whose inside the parser reads a second time if it is faulty.
const FORMS: &str = "array case cast ceil convert exists extract floor not overlay position safe_cast struct substr \
    substring trim try_cast try_convert";
const COALESCES: &str = "coalesce ifnull nvl";

/// A parsed SELECT, WITH or VALUES, or an EXPLAIN of one. Its names are in lower case.
#[derive(Debug)]
pub struct Query {
    /// The tree.
    pub statement: Statement,
    pub(crate) text: String,
    pub(crate) spellings: Spellings,
}

/// A table that a query reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    /// What stands before the period, if anything does.
    pub library: Option<String>,
    /// The name within the library.
    pub name: String,
    /// The byte of the query's text at which it is first named.
    pub offset: usize,
}

impl Query {
    /// Parses all of `text`. Any other kind of statement is an error.
    pub fn parse(text: &str) -> Result<Self> {
        on_deep_stack(|| {
            let tokens = Tokenizer::new(&GenericDialect, text).tokenize_with_location();
            let mut tokens = tokens.map_err(|error| Error::of_parsing(error.into(), text))?;
            check_tokens(&tokens)?;
            let spellings = Spellings::fold(&mut tokens);
            [FORMS, COALESCES].into_iter().try_for_each(|words| check_nesting(&tokens, words))?;
            // A level of nesting takes the parser up to four calls.
            let parser = Parser::new(&GenericDialect).with_recursion_limit(4 * MAX_NESTING + 10);
            let mut parser = parser.with_tokens_with_locations(tokens);
            let statement = parser.parse_statement().and_then(|statement| match parser.peek_token() {
                next if next.token == Token::EOF => Ok(statement),
                next => parser.expected("the end of the query", next),
            });
            let mut statement = statement.map_err(|error| Error::of_parsing(error, text))?;
            if let ControlFlow::Break(error) = statement.visit(&mut Limits::default()) {
                return Err(error);
            }
            name_subqueries(&mut statement);
            Ok(Self { statement, text: text.to_owned(), spellings })
        })
    }

    /// The tables that it reads, each once.
    pub fn tables(&self) -> Result<Vec<TableName>> {
        on_deep_stack(|| {
            let statement = datafusion::sql::parser::Statement::Statement(Box::new(self.statement.clone()));
            let outside = resolve_table_references(&statement, true)?.0.into_iter().collect();
            let mut finder = TableFinder { text: &self.text, outside, found: Vec::new() };
            self.statement.visit(&mut finder).break_value().map_or(Ok(finder.found), Err)
        })
    }
}

pub(crate) fn too_deep() -> Error {
    Error::invalid(format!("parentheses, subqueries and CASE are limited to {MAX_NESTING} levels"))
}

fn check_tokens(tokens: &[TokenWithSpan]) -> Result<()> {
    let (mut count, mut depth) = (0, 0_usize);
    for token in tokens {
        count += usize::from(!matches!(token.token, Token::Whitespace(_)));
        match &token.token {
            Token::LParen | Token::LBracket => depth += 1,
            Token::RParen | Token::RBracket => depth = depth.saturating_sub(1),
            Token::Word(word) if word.keyword == Keyword::CASE => depth += 1,
            Token::Word(word) if word.keyword == Keyword::END => depth = depth.saturating_sub(1),

            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
    }
    if count > MAX_TOKENS {
        return Err(Error::invalid(format!("a query is limited to {MAX_TOKENS} words, literals and symbols")));
    }
    Ok(())
}

/// Limits the parentheses that follow any of these words and lie inside each other.
fn check_nesting(tokens: &[TokenWithSpan], words: &str) -> Result<()> {
    let (mut open, mut previous): (Vec<usize>, _) = (Vec::new(), "");
    for token in tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_))) {
        match token.token {
            Token::LParen => {
                open.push(open.last().unwrap_or(&0) + usize::from(words.split(' ').any(|word| word == previous)))
            }
            Token::RParen => _ = open.pop(),
            _ => {}
        }
        if open.last().is_some_and(|&levels| levels > MAX_FORM_NESTING) {
            let name = previous.to_uppercase();
            return Err(Error::invalid(format!(
                "{name} and its kin are limited to {MAX_FORM_NESTING} levels inside each other"
            )));
        }
        previous = if let Token::Word(word) = &token.token { &word.value } else { "" };
    }
    Ok(())
}

/// Refuses a tree that is too large, that was misread, or that would do anything but read.
#[derive(Default)]
struct Limits {
    depth: usize,
    relations: usize,
    /// The WITH queries that are still to be visited, by address: each one's name, and `relations` before it.
    defining: HashMap<*const ast::Query, (String, usize)>,
    /// The relations of each WITH query.
    defined: HashMap<String, usize>,
}

impl Limits {
    fn add_relations(&mut self, count: usize) -> ControlFlow<Error> {
        self.relations += count;
        if self.relations > MAX_RELATIONS {
            let message = format!(
                "a query is limited to {MAX_RELATIONS} tables and SELECTs, with each use of a WITH query counted"
            );
            return ControlFlow::Break(Error::invalid(message));
        }
        ControlFlow::Continue(())
    }
}

impl Visitor for Limits {
    type Break = Error;

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<Error> {
        match statement {
            Statement::Query(_) => ControlFlow::Continue(()),
            Statement::Explain {
                analyze: false,
                verbose: false,
                format: None,
                options: None,
                statement: inner,
                ..
            } if matches!(**inner, Statement::Query(_)) => ControlFlow::Continue(()),
            Statement::Explain { .. } => ControlFlow::Break(Error::invalid("EXPLAIN takes a query and no options")),
            _ => ControlFlow::Break(Error::invalid("expected a query: SELECT, WITH or VALUES")),
        }
    }

    fn pre_visit_select(&mut self, select: &ast::Select) -> ControlFlow<Error> {
        match select.into {
            Some(_) => ControlFlow::Break(Error::invalid("SELECT INTO is not supported; use CREATE TABLE AS")),
            None => self.add_relations(1),
        }
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<Error> {
        for definition in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.defining.insert(&raw const *definition.query, (definition.alias.name.value.clone(), self.relations));
        }
        self.add_relations(usize::from(matches!(*query.body, ast::SetExpr::Values(_))))
    }

    fn post_visit_query(&mut self, query: &ast::Query) -> ControlFlow<Error> {
        if let Some((name, before)) = self.defining.remove(&std::ptr::from_ref(query)) {
            let own = self.defined.entry(name).or_default();
            (*own, self.relations) = ((self.relations - before).max(*own), before);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Error> {
        if let TableFactor::Table { sample: Some(_), .. } | TableFactor::Derived { sample: Some(_), .. } = factor {
            return ControlFlow::Break(Error::invalid("TABLESAMPLE is not supported; use WHERE random() < a share"));
        }
        let TableFactor::Table { name, .. } = factor else { return ControlFlow::Continue(()) };
        let defined = name.0.first().and_then(|part| self.defined.get(&part.as_ident()?.value));
        self.add_relations(defined.copied().unwrap_or(1))
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<Error> {
        // The parser takes all that follows for the right side.
        if let Expr::IsDistinctFrom(_, right) | Expr::IsNotDistinctFrom(_, right) = expression
            && let Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } = &**right
        {
            let help = format!("write `(a IS DISTINCT FROM b) {op} ...`");
            let error = Error::invalid(format!("IS [NOT] DISTINCT FROM needs parentheses before {op}"));
            return ControlFlow::Break(error.with_help(Some(help)));
        }
        self.depth += 1;
        if self.depth > MAX_EXPRESSION_DEPTH {
            let message = format!("an expression is limited to {MAX_EXPRESSION_DEPTH} levels of operators");
            return ControlFlow::Break(Error::invalid(message));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<Error> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }
}

struct TableFinder<'a> {
    text: &'a str,
    /// The names that no WITH defines, and that have not been found yet.
    outside: HashSet<TableReference>,
    found: Vec<TableName>,
}

impl Visitor for TableFinder<'_> {
    type Break = Error;

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Error> {
        let TableFactor::Table { name, args: None, .. } = factor else { return ControlFlow::Continue(()) };
        let parts: Vec<&ast::Ident> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let offset =
            || parts.first().and_then(|part| offset_of(self.text, part.span.start.line, part.span.start.column));
        let reference = match parts[..] {
            [table] if table.quote_style != Some('\'') => TableReference::bare(table.value.as_str()),
            [library, table] => TableReference::partial(library.value.as_str(), table.value.as_str()),
            _ => {
                let help = "a LIBNAME statement makes a library of a folder of files".to_owned();
                let error = Error::invalid("SQL names a table as NAME or LIBRARY.NAME");
                return ControlFlow::Break(error.at(offset()).with_help(Some(help)));
            }
        };
        if self.outside.remove(&reference) {
            let (library, name) = (reference.schema().map(str::to_owned), reference.table().to_owned());
            self.found.push(TableName { library, name, offset: offset().unwrap_or(0) });
        }
        ControlFlow::Continue(())
    }
}
