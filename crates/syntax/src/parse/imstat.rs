//! The statements of PROC IMSTAT, and LOAD.

use super::cursor::Cursor;
use crate::tree::{
    Analysis, Counting, DataSet, Fetch, Groups, Imstat, Load, Measure, Ordering, Partition, Save, Variables,
};
use crate::vocabulary::{self, Options};
use crate::{Error, Result, Span, Spanned, TokenKind};

/// The options of LOAD that take no value, and so could be mistaken for a name in the list before them.
const LOAD_SWITCHES: [&str; 2] = ["replace", "append"];

impl Cursor<'_> {
    /// The rest of the statement that `keyword` begins, or `None` if PROC IMSTAT has no such statement.
    pub(super) fn imstat_statement(&mut self, keyword: &str, span: &Span) -> Result<Option<Imstat>> {
        if let Some(analysis) = self.statistic(keyword, span)? {
            return Ok(Some(Imstat::Analysis(analysis)));
        }
        if let Some(upkeep) = self.upkeep_statement(keyword, span)? {
            return Ok(Some(Imstat::Upkeep(Box::new(upkeep))));
        }
        if let Some(recall) = self.recall_statement(keyword)? {
            return Ok(Some(Imstat::Recall(Box::new(recall))));
        }
        Ok(Some(match keyword {
            "load" => Imstat::Load(self.load()?),
            "table" => Imstat::Table((!self.at_end()).then(|| self.active_data_set()).transpose()?),
            "droptable" => Imstat::DropTable(self.optional_data_set()?),
            "partition" => Imstat::Partition(self.partition()?),
            "summary" => Imstat::Analysis(self.analysis(&vocabulary::SUMMARY, Measure::Statistics(Vec::new()))?),
            "percentile" => Imstat::Analysis(self.analysis(&vocabulary::PERCENTILE, Measure::Percentiles(Vec::new()))?),
            "fetch" => Imstat::Fetch(self.fetch()?),
            "numrows" => self.plain(&Options::none("NUMROWS"), Imstat::NumRows)?,
            "columninfo" => self.plain(&Options::none("COLUMNINFO"), Imstat::ColumnInfo)?,
            "partitioninfo" => self.plain(&Options::none("PARTITIONINFO"), Imstat::PartitionInfo)?,
            "tableinfo" => Imstat::TableInfo(self.server(&vocabulary::TABLEINFO)?),
            "promote" => self.promote()?,
            "save" => Imstat::Save(self.save(span)?),
            "corr" | "histogram" | "boxplot" | "kde" => Imstat::Analysis(self.distribution(keyword)?),
            _ => return Ok(None),
        }))
    }

    fn optional_data_set(&mut self) -> Result<Option<DataSet>> {
        if self.at_end() { Ok(None) } else { self.data_set().map(Some) }
    }

    /// A statement that has no built options.
    pub(super) fn plain<T>(&mut self, options: &Options, statement: T) -> Result<T> {
        self.slash_options(options, |_, _, _| Ok(()))?;
        Ok(statement)
    }

    fn load(&mut self) -> Result<Load> {
        let mut inputs = vec![self.input()?];
        self.eat_symbol(',');
        while self.at_table() && !self.at_word("as") && !LOAD_SWITCHES.iter().any(|word| self.at_word(word)) {
            inputs.push(self.input()?);
            self.eat_symbol(',');
        }
        if self.peek().is_some_and(|token| token.is_symbol('/') && !token.spaced) {
            return Err(self.expected("AS or an option").with_help("a path goes in quotes"));
        }
        let table = if self.eat_word("as") { Some(self.table_name()?) } else { None };
        // The options may also be written as a data set's or as IMSTAT's.
        let parenthesized = self.eat_symbol('(');
        self.eat_symbol('/');
        let options = self.table_options(&vocabulary::LOAD, &LOAD_SWITCHES)?;
        super::table::refuse_temporary(&options)?;
        if parenthesized {
            self.expect_symbol(')')?;
        }
        Ok(Load { inputs, table, options })
    }

    fn partition(&mut self) -> Result<Partition> {
        let key = self.some_variables(&[])?;
        let (mut ordering, mut no_missing, mut formats) = (OrderingOptions::default(), None, Vec::new());
        self.slash_options(&vocabulary::PARTITION, |cursor, name, span| match name {
            "nomissing" => {
                no_missing = Some(span.clone());
                Ok(())
            }
            "formats=" => cursor.format_list().map(|list| formats = list),
            _ => ordering.read(cursor, name, span),
        })?;
        Ok(Partition { key, ordering: ordering.finish()?, formats, no_missing })
    }

    pub(super) fn analysis(&mut self, options: &Options, measure: Measure) -> Result<Analysis> {
        let variables = self.variables_until(&[])?;
        self.analysis_of(variables, options, measure)
    }

    /// The options of a statement whose variables have been read.
    pub(super) fn analysis_of(
        &mut self,
        variables: Vec<Spanned<Variables>>,
        options: &Options,
        measure: Measure,
    ) -> Result<Analysis> {
        let formats_its_variables =
            matches!(measure, Measure::Counts(Counting::Frequency | Counting::TopK | Counting::GroupBy, _));
        let mut analysis = Analysis::new(variables, measure);
        self.slash_options(options, |cursor, name, span| {
            match (name, &mut analysis.measure) {
                ("groupby=" | "partition", _) if !matches!(analysis.groups, Groups::All) => {
                    return Err(Error::invalid(span, "GROUPBY= and PARTITION exclude each other")
                        .with_help("to group within partitions, list the key variables in GROUPBY= too"));
                }
                ("groupby=", _) => analysis.groups = Groups::By(cursor.variable_value()?),
                ("partition", _) => analysis.groups = cursor.partition_groups(span)?,
                ("formats=", _) => analysis.formats = cursor.format_list()?,
                ("temptable", _) => analysis.temporary = true,
                ("descending", _) => analysis.descending = true,
                ("groupbylimit=", _) => analysis.group_limit = Some(cursor.count()?),
                (_, Measure::Distribution(own)) => cursor.distribution_option(own, name)?,
                (_, Measure::Statistics(names)) if name == "stats=" => *names = cursor.statistic_names()?,
                (_, Measure::Statistics(_) | Measure::Sets { .. }) => analysis.order_by = cursor.statistic_names()?,
                (_, Measure::Percentiles(percents)) => {
                    cursor.one_or_several(|cursor| cursor.percents().map(|more| percents.extend(more)))?;
                }
                (_, Measure::Counts(_, own)) => cursor.counting_option(own, name)?,
                (_, Measure::Periods(own)) => cursor.aggregate_option(own, name)?,
            }
            Ok(())
        })?;
        match analysis.formats.first() {
            Some(format) if !formats_its_variables && !matches!(analysis.groups, Groups::By(_)) => {
                Err(Error::invalid(&format.span, "FORMATS= is for the variables of GROUPBY=, which is not given"))
            }
            _ => Ok(analysis),
        }
    }

    /// The value of FORMATS=, such as `("8.2", "", "$10")`. The quotes may be left out where a name has its period.
    pub(super) fn format_list(&mut self) -> Result<Vec<Spanned<String>>> {
        let mut formats = Vec::new();
        self.one_or_several(|cursor| cursor.quoted_format().map(|format| formats.push(format)))?;
        Ok(formats)
    }

    pub(super) fn quoted_format(&mut self) -> Result<Spanned<String>> {
        match self.next_if(|token| token.kind == TokenKind::Text) {
            Some(token) => Ok(Spanned::new(token.text.clone(), token.span.clone())),
            None => self.format("a format in quotes"),
        }
    }

    /// What follows the option PARTITION: nothing, `="a","b"` or `=("a" "b")`.
    pub(super) fn partition_groups(&mut self, option: &Span) -> Result<Groups> {
        if !self.eat_symbol('=') {
            return Ok(Groups::Partitions(option.clone()));
        }
        let mut key = Vec::new();
        while key.is_empty() || self.eat_symbol(',') {
            self.one_or_several(|cursor| cursor.key().map(|part| key.push(part)))?;
        }
        Ok(Groups::Partition(Spanned::new(key, self.since(option))))
    }

    fn fetch(&mut self) -> Result<Fetch> {
        let mut fetch = Fetch { variables: self.variables_until(&[])?, ..Fetch::default() };
        let mut ordering = OrderingOptions::default();
        self.slash_options(&vocabulary::FETCH, |cursor, name, span| {
            match name {
                "from=" => fetch.from = Some(cursor.count()?),
                "to=" => fetch.to = Some(cursor.count()?),
                "format" => fetch.format = true,
                "formats=" => fetch.formats = cursor.format_list()?,
                "out=" => fetch.out = Some(cursor.data_set()?),
                _ => ordering.read(cursor, name, span)?,
            }
            match (fetch.from, fetch.to) {
                (Some(from), Some(to)) if to < from => {
                    Err(Error::invalid(&cursor.since(span), format!("TO={to} lies before FROM={from}")))
                }
                _ => Ok(()),
            }
        })?;
        Ok(Fetch { ordering: ordering.finish()?, ..fetch })
    }

    fn promote(&mut self) -> Result<Imstat> {
        let table = self.table_name()?;
        let (mut tag, mut mode) = (None, None);
        self.slash_options(&vocabulary::PROMOTE, |cursor, name, _| match name {
            "perm=" => cursor.file_mode().map(|given| mode = Some(given)),
            _ => cursor.loose_value().map(|name| tag = Some(name)),
        })?;
        Ok(Imstat::Promote { table, tag, mode })
    }

    pub(super) fn save(&mut self, keyword: &Span) -> Result<Save> {
        const USAGE: &str = "write save path=\"folder\"; or save path=\"file.parquet\" fullpath;";
        if self.at_kind(TokenKind::Text) {
            return Err(self.expected("PATH=").with_help(USAGE));
        }
        self.eat_symbol('/');
        let (mut path, mut full_path, mut csv, mut formulas, mut replace) = (None, false, false, None, false);
        self.options(&vocabulary::SAVE, |cursor, name, _| {
            match name {
                "path=" => path = Some(cursor.string("a path in quotes")?),
                "fullpath" => full_path = true,
                "csv" => csv = true,
                "formulas=" => formulas = Some(cursor.loose_value()?),
                _ => replace = cursor.switch()?,
            }
            Ok(())
        })?;
        let path = path.ok_or_else(|| Error::invalid(keyword, "SAVE needs PATH=").with_help(USAGE))?;
        Ok(Save { path, full_path, csv, formulas, replace })
    }
}

/// ORDERBY= and DESCENDING, which may come in either order.
#[derive(Default)]
struct OrderingOptions {
    ordering: Ordering,
    descending: Option<Span>,
}

impl OrderingOptions {
    fn read(&mut self, cursor: &mut Cursor<'_>, name: &str, span: &Span) -> Result<()> {
        if name == "orderby=" {
            self.ordering.keys = cursor.order_keys()?;
            return Ok(());
        }
        self.descending = Some(span.clone());
        if cursor.eat_symbol('=') {
            self.ordering.descending = cursor.variable_value()?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Ordering> {
        let Some(span) = self.descending else { return Ok(self.ordering) };
        if self.ordering.keys.is_empty() {
            return Err(Error::invalid(&span, "DESCENDING picks from the variables of ORDERBY=, which is not given"));
        }
        if self.ordering.descending.is_empty() {
            self.ordering.keys.iter_mut().for_each(|key| key.descending = true);
        }
        Ok(self.ordering)
    }
}
