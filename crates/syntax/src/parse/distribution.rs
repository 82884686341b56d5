//! CORR, HISTOGRAM, BOXPLOT and KDE.

use super::cursor::Cursor;
use crate::tree::expression::Constant;
use crate::tree::{Analysis, Density, Distribution, Histogram, Kernel, Measure};
use crate::{Error, Result, TokenKind, vocabulary};

/// The most values that BINVALS= may have.
const MAX_EDGES: usize = 10_000;

impl Cursor<'_> {
    /// The rest of the statement that `keyword` begins, which is one of the four.
    pub(super) fn distribution(&mut self, keyword: &str) -> Result<Analysis> {
        let (options, statement) = match keyword {
            "histogram" => (vocabulary::HISTOGRAM, Distribution::Histogram(Histogram::default())),
            "boxplot" => (vocabulary::BOXPLOT, Distribution::BoxPlot(None)),
            "kde" => (vocabulary::KDE, Distribution::Density(Density::default())),
            _ => (vocabulary::CORR, Distribution::Correlation),
        };
        self.analysis(&options, Measure::Distribution(statement))
    }

    /// Reads an option that is the statement's own.
    pub(super) fn distribution_option(&mut self, statement: &mut Distribution, name: &str) -> Result<()> {
        match statement {
            Distribution::Correlation => {}
            Distribution::BoxPlot(limit) => *limit = Some(self.count()?),
            Distribution::Histogram(histogram) => match name {
                "nbins=" => histogram.bins = Some(self.count()?),
                "min=" => histogram.min = Some(self.position_on_axis()?),
                "max=" => histogram.max = Some(self.position_on_axis()?),
                "binvals=" => histogram.lower_edges = self.edges()?,
                "equalfreq" => histogram.equal_frequency = true,
                "nonice" => histogram.exact_range = true,
                _ => histogram.skip_empty = true,
            },
            Distribution::Density(density) => match name {
                "kernel=" => density.kernel = self.kernel()?,
                "bandwidth=" => density.bandwidth = Some(self.number_where("a number above 0", |b| *b > 0.0)?),
                "min=" => density.min = Some(self.position_on_axis()?),
                "max=" => density.max = Some(self.position_on_axis()?),
                _ => density.points = Some(self.count()?),
            },
        }
        Ok(())
    }

    fn kernel(&mut self) -> Result<Kernel> {
        let kernels = [("normal", Kernel::Normal), ("tricube", Kernel::Tricube), ("quadratic", Kernel::Quadratic)];
        let found = kernels.into_iter().find(|(word, _)| self.eat_word(word));
        found.map(|(_, kernel)| kernel).ok_or_else(|| self.expected("NORMAL, TRICUBE or QUADRATIC"))
    }

    /// A signed number, or a date or time.
    fn position_on_axis(&mut self) -> Result<f64> {
        let start = self.position();
        match self.signed_constant() {
            Ok(constant) => match constant.value {
                Constant::Number(number) | Constant::Moment(number, _) => return Ok(number),
                Constant::Integer(integer) => return Ok(integer as f64),
                Constant::Missing(_) | Constant::Text(_) => self.rewind(start),
            },
            Err(error) if self.position() > start => return Err(error),
            Err(_) => {}
        }
        Err(self.expected("a number or a date"))
    }

    /// Values and ranges such as `0 to 100 by 10`, with or without parentheses and commas.
    fn edges(&mut self) -> Result<Vec<f64>> {
        let mut edges = Vec::new();
        if self.eat_symbol('(') {
            return self.parenthesized(|cursor| cursor.add_edges(&mut edges)).map(|()| edges);
        }
        while edges.is_empty() || self.eat_symbol(',') || !(self.at_end() || self.at_kind(TokenKind::Word)) {
            self.add_edges(&mut edges)?;
        }
        Ok(edges)
    }

    fn add_edges(&mut self, edges: &mut Vec<f64>) -> Result<()> {
        let (start, first) = (self.span(), self.position_on_axis()?);
        edges.push(first);
        if !self.eat_word("to") {
            return Ok(());
        }
        let last = self.position_on_axis()?;
        let step =
            if self.eat_word("by") { self.number_where("a step above 0", |step: &f64| *step > 0.0)? } else { 1.0 };
        if last < first {
            return Err(Error::invalid(&self.since(start), "a range must run from low to high"));
        }
        // Rounding to the decimals that were written keeps 0.1 + 2 * 0.1 at 0.3.
        let decimals = |number: f64| number.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
        let decimals = decimals(first).max(decimals(step));
        let nth = |steps: u32| format!("{:.decimals$}", first + f64::from(steps) * step).parse().ok();
        let room = (MAX_EDGES + 1).saturating_sub(edges.len());
        edges.extend((1..).map_while(nth).take_while(|edge: &f64| *edge <= last).take(room));
        if edges.len() > MAX_EDGES {
            return Err(Error::invalid(&self.since(start), format!("BINVALS= can have at most {MAX_EDGES} values")));
        }
        Ok(())
    }
}
