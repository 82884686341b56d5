//! AGGREGATE.

use super::cursor::Cursor;
use crate::tree::expression::Constant;
use crate::tree::{Aggregate, Analysis, Measure, Method, Threshold};
use crate::vocabulary::statistics as vocabulary;
use crate::{Error, Result, Span, Spanned, Token};

/// The options of a variable that some methods need, each with its place.
#[derive(Default)]
struct Arguments {
    percents: Option<Spanned<Vec<f64>>>,
    threshold: Option<Spanned<Threshold>>,
    range: Option<Spanned<[Threshold; 2]>>,
}

impl Cursor<'_> {
    pub(super) fn aggregate(&mut self) -> Result<Analysis> {
        let mut statement = Aggregate::default();
        while self.peek().is_some_and(Token::is_name) && !self.at_assignment() {
            let variables = self.variable_item()?;
            let methods = if self.eat_symbol('(') { self.methods()? } else { Vec::new() };
            statement.requests.extend(variables.into_iter().map(|variable| (variable, methods.clone())));
            self.eat_symbol(',');
        }
        let start = self.span();
        let analysis = self.analysis_of(Vec::new(), &vocabulary::AGGREGATE, Measure::Periods(Box::new(statement)))?;
        let Measure::Periods(statement) = &analysis.measure else { return Ok(analysis) };
        let Aggregate { id, interval, window, start: first, end: last, format, .. } = statement.as_ref();
        let is_timed = interval.is_some() || window.is_some() || format.is_some() || first.or(*last).is_some();
        let fault = match first.zip(*last) {
            _ if is_timed && id.is_none() => "INTERVAL=, WINDOWINT=, IDSTART=, IDEND= and IDFMT= need ID=",
            _ if window.is_some() && interval.is_none() => "WINDOWINT= needs INTERVAL=",
            Some((first, last)) if last < first => "IDEND= lies before IDSTART=",
            _ => return Ok(analysis),
        };
        Err(Error::invalid(&self.since(start), fault))
    }

    pub(super) fn aggregate_option(&mut self, statement: &mut Aggregate, name: &str) -> Result<()> {
        match name {
            "id=" => statement.id = Some(self.name("a variable")?),
            "interval=" => statement.interval = Some(self.loose_value()?.value),
            "windowint=" => statement.window = Some(self.loose_value()?.value),
            "idstart=" => statement.start = Some(self.instant()?),
            "idend=" => statement.end = Some(self.instant()?),
            "idfmt=" => statement.format = Some(self.quoted_format()?.value),
            "keep=" => statement.keep = self.variable_value()?,
            _ => statement.keep_records = true,
        }
        Ok(())
    }

    /// What follows the parenthesis after a variable.
    fn methods(&mut self) -> Result<Vec<Method>> {
        let (mut names, mut given) = (Vec::new(), Arguments::default());
        self.options(&vocabulary::AGGREGATED, |cursor, option, span| {
            match option {
                "aggregator=" => cursor
                    .one_or_several(|cursor| cursor.option_name(&vocabulary::METHODS).map(|name| names.push(name)))?,
                "percentile=" => {
                    let mut percents = Vec::new();
                    cursor.one_or_several(|cursor| cursor.percents().map(|more| percents.extend(more)))?;
                    given.percents = Some(Spanned::new(percents, span.clone()));
                }
                "range=" => given.range = Some(Spanned::new(cursor.two_thresholds()?, span.clone())),
                _ if given.threshold.is_some() => return Err(Error::invalid(span, "N= and CHARN= exclude each other")),
                _ => given.threshold = Some(Spanned::new(cursor.threshold()?, span.clone())),
            }
            Ok(())
        })?;
        self.expect_symbol(')')?;
        if let (Some(percents), []) = (&given.percents, &names[..]) {
            names.push(Spanned::new("percentile", percents.span.clone()));
        }
        given.methods(&names)
    }

    fn two_thresholds(&mut self) -> Result<[Threshold; 2]> {
        self.expect_symbol('(')?;
        let low = self.threshold()?;
        self.eat_symbol(',');
        let high = self.threshold()?;
        self.expect_symbol(')').map(|()| [low, high])
    }

    fn threshold(&mut self) -> Result<Threshold> {
        let Spanned { value, span } = self.signed_constant()?;
        match value {
            Constant::Text(text) => Ok(Threshold::Text(text)),
            Constant::Number(number) | Constant::Moment(number, _) => Ok(Threshold::Number(number)),
            Constant::Integer(integer) => Ok(Threshold::Number(integer as f64)),
            Constant::Missing(_) => Err(Error::invalid(&span, "a missing value cannot be a bound")),
        }
    }

    fn instant(&mut self) -> Result<f64> {
        let start = self.span();
        match self.threshold()? {
            Threshold::Number(number) => Ok(number),
            Threshold::Text(_) => Err(Error::invalid(start, "expected a number, or a date such as '01jan2024'd")),
        }
    }
}

impl Arguments {
    /// The methods with these names. Each must find its option, and each option its method.
    fn methods(&self, names: &[Spanned<&'static str>]) -> Result<Vec<Method>> {
        let mut methods = Vec::new();
        for Spanned { value: name, span } in names {
            let lacks = |option: &str| Error::invalid(span, format!("{} needs {option}", name.to_uppercase()));
            let threshold = || Ok(self.threshold.as_ref().ok_or_else(|| lacks("N= or CHARN="))?.value.clone());
            match *name {
                "percentile" => {
                    let percents = self.percents.as_ref().map_or(&[25.0, 50.0, 75.0][..], |percents| &percents.value);
                    methods.extend(percents.iter().copied().map(Method::Percentile));
                }
                "pgt" => methods.push(Method::Above(threshold()?)),
                "plt" => methods.push(Method::Below(threshold()?)),
                "pin" => {
                    let [low, high] = self.range.as_ref().ok_or_else(|| lacks("RANGE=(low high)"))?.value.clone();
                    methods.push(Method::Within(low, high));
                }
                plain => methods.push(Method::Plain(plain)),
            }
        }
        let used_by = |span: Option<&Span>, users: &[&str]| match span {
            Some(span) if !names.iter().any(|name| users.contains(&name.value)) => {
                Err(Error::invalid(span, format!("this option is for AGG={}", users.join(", ").to_uppercase())))
            }
            _ => Ok(()),
        };
        used_by(self.percents.as_ref().map(|option| &option.span), &["percentile"])?;
        used_by(self.threshold.as_ref().map(|option| &option.span), &["pgt", "plt"])?;
        used_by(self.range.as_ref().map(|option| &option.span), &["pin"])?;
        Ok(methods)
    }
}
