//! What several procedures have in common.

use crate::parse::cursor::Cursor;
use crate::parse::declaration::Described;
use crate::tree::procedure::{Crossed, Order, Rows};
use crate::tree::step::VariableList;
use crate::tree::{TableName, Variables};
use crate::{Error, ErrorKind, Result, Span, Spanned};

/// How deep the parentheses of a TABLES or TYPES request may nest.
const MAX_CROSSING_DEPTH: usize = 16;

impl Cursor<'_> {
    /// The rest of a BY, WHERE, FORMAT, INFORMAT, LABEL or ATTRIB statement that began at `start`.
    pub(super) fn rows_statement(&mut self, keyword: &str, start: &Span, rows: &mut Rows) -> Result<()> {
        match keyword {
            "by" => {
                let by = Spanned::new(self.by_statement()?, self.since(start));
                if by.value.group_format {
                    return Err(Error::invalid(&by.span, "GROUPFORMAT belongs in a DATA step"));
                }
                if rows.by.is_some() {
                    return Err(Error::invalid(&by.span, "a procedure takes one BY statement"));
                }
                rows.by = Some(by);
            }
            "where" => {
                let (condition, adds) = self.where_statement()?;
                if !adds {
                    rows.filter.clear();
                }
                rows.filter.push(condition);
            }
            _ => rows.attributes.extend(self.attributes_but_length(keyword, start)?),
        }
        Ok(())
    }

    /// The rest of a FORMAT, INFORMAT, LABEL or ATTRIB statement.
    pub(super) fn attributes_but_length(&mut self, keyword: &str, start: &Span) -> Result<Described> {
        let described = self.attribute_statement(keyword)?.expect("the grammar lists no other statement");
        if described.iter().any(|(_, attributes)| attributes.length.is_some()) {
            return Err(Error::invalid(&self.since(start), "only a DATA step can change a variable's length"));
        }
        Ok(described)
    }

    /// Adds the variables of a statement such as VAR to those that it listed before.
    pub(super) fn more_variables(&mut self, list: &mut VariableList) -> Result<()> {
        list.extend(self.some_variables(&[])?);
        Ok(())
    }

    /// The variable of a statement such as WEIGHT, which may be given once.
    pub(super) fn sole_variable(&mut self, start: &Span, list: &mut VariableList) -> Result<()> {
        if !list.is_empty() {
            return Err(Error::given_twice(start, start.text()));
        }
        let name = self.name("a variable")?;
        list.push(Spanned::new(Variables::Named(name.value), name.span));
        Ok(())
    }

    /// The value that goes with the first of `choices` whose words include the next one.
    pub(super) fn choice<T: Copy>(&mut self, choices: &[(&[&str], T)], what: &str) -> Result<T> {
        let chosen = choices.iter().find(|(spellings, _)| self.eat_any(spellings));
        chosen.map(|(_, value)| *value).ok_or_else(|| self.expected(what))
    }

    /// The value of ORDER=.
    pub(super) fn level_order(&mut self) -> Result<Order> {
        let choices: [(&[&str], _); 4] = [
            (&["internal", "unformatted", "unfmt"], Order::Internal),
            (&["formatted", "fmt", "external"], Order::Formatted),
            (&["data"], Order::Data),
            (&["freq"], Order::Freq),
        ];
        self.choice(&choices, "INTERNAL, FORMATTED, DATA or FREQ")
    }

    /// The requests of TABLES or TYPES, up to a slash. There is at least one.
    pub(super) fn crossings(&mut self) -> Result<Vec<Crossed>> {
        let mut requests = vec![self.product(0)?];
        while !self.at_end() && !self.at_symbol('/') && !self.at_assignment() {
            requests.push(self.product(0)?);
        }
        Ok(requests)
    }

    fn product(&mut self, depth: usize) -> Result<Crossed> {
        let mut factors = vec![self.factor(depth)?];
        while self.eat_symbol('*') {
            factors.push(self.factor(depth)?);
        }
        Ok(Crossed::Product(factors))
    }

    fn factor(&mut self, depth: usize) -> Result<Crossed> {
        if !self.eat_symbol('(') {
            return Ok(Crossed::Any(self.variable_item()?.into_iter().map(Crossed::Each).collect()));
        }
        if depth == MAX_CROSSING_DEPTH {
            let message = format!("the parentheses of a request nest at most {MAX_CROSSING_DEPTH} deep");
            return Err(Error::new(ErrorKind::Limit, self.span(), message));
        }
        let mut choices = Vec::new();
        while !self.eat_symbol(')') {
            choices.push(self.product(depth + 1)?);
        }
        Ok(Crossed::Any(choices))
    }
}

/// Puts a table that names no library into `default`.
pub(super) fn fill_library(table: &mut TableName, default: Option<&String>) {
    if let TableName::Member { library: library @ None, .. } = table {
        *library = default.cloned();
    }
}
