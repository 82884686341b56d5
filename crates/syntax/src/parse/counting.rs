//! FREQUENCY, DISTINCT, TOPK, GROUPBY, CROSSTAB and MDSUMMARY.

use super::cursor::Cursor;
use crate::tree::{Analysis, Counting, CountingOptions, GroupSet, Measure, Name, Variables};
use crate::vocabulary::statistics as vocabulary;
use crate::{Error, Result, Span, Spanned};

impl Cursor<'_> {
    /// The rest of the statement that `keyword` begins, or `None` if it is not one of these or AGGREGATE.
    pub(super) fn statistic(&mut self, keyword: &str, span: &Span) -> Result<Option<Analysis>> {
        let (statement, options) = match keyword {
            "frequency" => (Counting::Frequency, vocabulary::FREQUENCY),
            "distinct" => (Counting::Distinct, vocabulary::DISTINCT),
            "topk" => (Counting::TopK, vocabulary::TOPK),
            "groupby" => (Counting::GroupBy, vocabulary::GROUPBY),
            "crosstab" => (Counting::CrossTab, vocabulary::CROSSTAB),
            "mdsummary" => return self.md_summary(span).map(Some),
            "aggregate" => return self.aggregate().map(Some),
            _ => return Ok(None),
        };
        let variables = if statement == Counting::CrossTab { self.axes()? } else { self.variables_until(&[])? };
        let analysis = self.analysis_of(variables, &options, Measure::Counts(statement, Box::default()))?;
        if let Measure::Counts(_, options) = &analysis.measure {
            check_weight(statement, options)?;
        }
        Ok(Some(analysis))
    }

    /// `row` or `row*column`.
    fn axes(&mut self) -> Result<Vec<Spanned<Variables>>> {
        let mut names = vec![self.name("the row variable")?];
        if self.eat_symbol('*') {
            names.push(self.name("the column variable")?);
        }
        if !self.at_end() && !self.at_symbol('/') && !self.at_assignment() {
            return Err(self.expected("`/`").with_help("write row*column, and name any further variables in GROUPBY="));
        }
        Ok(names.into_iter().map(|name| Spanned::new(Variables::Named(name.value), name.span)).collect())
    }

    pub(super) fn counting_option(&mut self, options: &mut CountingOptions, name: &'static str) -> Result<()> {
        let how_many = |cursor: &mut Self| cursor.number_where("a whole number", |_: &usize| true).map(Some);
        match name {
            "k1=" => options.top = how_many(self)?,
            "k2=" => options.bottom = how_many(self)?,
            "limit=" => options.limit = Some(self.count()?),
            "order=" => options.order = Some(self.option_name(&vocabulary::RANKINGS)?),
            "weight=" => options.weight = Some(self.name("a variable")?),
            "freq=" => options.frequency = Some(self.name("a variable")?),
            "aggregate=" => options.statistics = self.statistic_names()?,
            "rowformat=" => options.axis_formats[0] = self.quoted_format()?.value,
            "colformat=" => options.axis_formats[1] = self.quoted_format()?.value,
            _ => options.flags.0.push(name),
        }
        Ok(())
    }

    /// One name, or several in parentheses.
    pub(super) fn statistic_names(&mut self) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        self.one_or_several(|cursor| cursor.name("a statistic").map(|name| names.push(name)))?;
        Ok(names)
    }

    /// A set ends at a comma, or where it would get an option for the second time.
    fn md_summary(&mut self, keyword: &Span) -> Result<Analysis> {
        const USAGE: &str = "write mdsummary x / groupby=(a), groupby=(a b) filter=\"x > 0\";";
        let mut analysis = Analysis::new(self.variables_until(&[])?, Measure::Statistics(Vec::new()));
        if !self.eat_symbol('/') {
            return Err(self.expected("`/`").with_help(USAGE));
        }
        let (mut sets, mut statistics, mut given) = (vec![GroupSet::default()], Vec::new(), Vec::new());
        while !self.at_end() {
            let is_after_comma = self.eat_symbol(',');
            let Spanned { value: name, span } = self.option_name(&vocabulary::MDSUMMARY)?;
            let is_of_set = |name: &str| matches!(name, "groupby=" | "formats=" | "filter=");
            if is_of_set(name) && (is_after_comma || given.contains(&name)) && given.iter().any(|name| is_of_set(name))
            {
                sets.push(GroupSet::default());
                given.retain(|name| !is_of_set(name));
            }
            if given.contains(&name) {
                return Err(Error::given_twice(&span, name));
            }
            given.push(name);
            if name.ends_with('=') {
                self.expect_symbol('=')?;
            }
            let set = sets.last_mut().expect("there is a set from the start");
            match name {
                "groupby=" => set.by = self.variable_value()?,
                "formats=" => set.formats = self.format_list()?,
                "filter=" => set.filter = Some(self.enclosed_condition()?),
                "stats=" => statistics = self.statistic_names()?,
                "groupbylimit=" => analysis.group_limit = Some(self.count()?),
                "temptable" => analysis.temporary = true,
                "descending" => analysis.descending = true,
                // RAWORDER, which groups are in anyway.
                _ => {}
            }
        }
        if sets.iter().any(|set| set.by.is_empty()) {
            return Err(Error::invalid(keyword, "each set of MDSUMMARY needs GROUPBY=").with_help(USAGE));
        }
        Ok(Analysis { measure: Measure::Sets { sets, statistics }, ..analysis })
    }
}

fn check_weight(statement: Counting, options: &CountingOptions) -> Result<()> {
    let is_weighed = options.weight.is_some() || options.frequency.is_some();
    match (&options.statistics[..], &options.order) {
        ([first, ..], _) if options.weight.is_none() => {
            Err(Error::invalid(&first.span, "AGGREGATE= is a statistic of WEIGHT=, which is not given"))
        }
        ([_, second, ..], _) if statement != Counting::CrossTab => {
            Err(Error::invalid(&second.span, "AGGREGATE= takes one statistic here"))
        }
        (_, Some(order)) if order.value == "weight" && !is_weighed => {
            Err(Error::invalid(&order.span, "ORDER=WEIGHT needs WEIGHT="))
        }
        (_, Some(order)) if statement == Counting::TopK && is_weighed && !is_by_weight(order.value, options) => {
            Err(Error::invalid(&order.span, "TOPK ranks by its WEIGHT= or FREQ=, so it takes no other order"))
        }
        _ => Ok(()),
    }
}

fn is_by_weight(order: &str, options: &CountingOptions) -> bool {
    order == "weight" || order == "freq" && options.frequency.is_some()
}
