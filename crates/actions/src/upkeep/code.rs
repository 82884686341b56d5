//! Expressions and code as fields of requests. They serialize as their text.

use std::fmt;
use std::sync::Arc;

use maser_engine::Level;
use maser_step::{Outlined, Settings};
use maser_syntax::tree::expression::Expression;
use maser_syntax::tree::{self, Statements};
use serde::{Deserialize, Serialize};

use crate::{Context, Result};

/// An expression in the language of WHERE, such as `delay > 15 and origin = 'JFK'`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Formula {
    text: String,
    /// As a program's parser found it, so that errors point into that program.
    parsed: Option<Arc<Expression>>,
}

impl Formula {
    pub(super) fn expression(&self) -> Result<Arc<Expression>> {
        self.parsed.clone().map_or_else(|| Ok(Arc::new(maser_syntax::parse_condition(&self.text)?)), Ok)
    }
}

impl From<String> for Formula {
    fn from(text: String) -> Self {
        Self { text, parsed: None }
    }
}

impl From<&str> for Formula {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<tree::Formula> for Formula {
    fn from(tree::Formula { text, expression }: tree::Formula) -> Self {
        Self { text, parsed: Some(Arc::new(expression)) }
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

/// Statements of a DATA step, without DATA, SET or RUN. The last semicolon is optional.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Code {
    text: String,
    /// As a program's parser found them, so that errors point into that program.
    parsed: Option<Arc<Statements>>,
}

impl Code {
    pub(super) fn statements(&self) -> Result<Arc<Statements>> {
        self.parsed.clone().map_or_else(|| Ok(Arc::new(maser_syntax::parse_statements("<code>", &self.text)?)), Ok)
    }
}

impl From<String> for Code {
    fn from(text: String) -> Self {
        Self { text, parsed: None }
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Statements> for Code {
    fn from(statements: Statements) -> Self {
        Self { text: statements.text.clone(), parsed: Some(Arc::new(statements)) }
    }
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.text
    }
}

impl Context {
    /// Tells of each assignment to a column, or to a variable that nothing reads, that is not among those `kept`.
    pub(super) fn note_lost_assignments(&self, variables: &[Outlined], kept: &[String]) {
        let lost = variables.iter().filter(|variable| variable.is_assigned && !kept.contains(&variable.name));
        for Outlined { name, is_column, .. } in lost.filter(|variable| variable.is_column || !variable.is_read) {
            let outcome = if *is_column { "that column stays as it is" } else { "nothing reads or keeps it" };
            self.log(Level::Note, &format!("The code assigns `{name}`, but {outcome}."));
        }
    }

    /// What code that starts now depends on.
    pub(crate) fn step_settings(&self) -> Settings {
        Settings {
            formats: Arc::new(self.formats().clone()),
            now: maser_step::now(),
            missing_tags: Default::default(),
            warned: Default::default(),
        }
    }
}
