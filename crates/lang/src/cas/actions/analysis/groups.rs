//! A statistic's result as CAS gives it: a table for each BY group, or one table in `casOut`.

use maser_actions::{Context, Groups, Report, Scope, with_formatted};
use maser_engine::{Column, Frame, find_column};

use crate::Result;
use crate::cas::actions::Call;
use crate::cas::actions::input::{Input, variables};
use crate::cas::value::{Dictionary, ResultTable, TEXT, Value};

/// The table that lists the BY groups of the tables beside it.
pub(in crate::cas) const GROUP_LIST: &str = "ByGroupInfo";

/// How a result is named.
pub(super) struct Presentation<'a> {
    pub(super) name: &'a str,
    /// It goes on with the name of the table that was analysed.
    pub(super) title: &'a str,
    /// The columns to show, each by its name in the report and in the result; if empty, all. Some may be absent.
    pub(super) columns: &'a [(&'a str, &'a str)],
}

/// Rows in ascending order of their groups, which their first columns hold.
pub(super) struct Figures {
    pub(super) frame: Frame,
    pub(super) groups: usize,
}

impl Input {
    pub(super) fn scope(&self, columns: &[String]) -> Scope {
        let groups = if self.group_by.is_empty() { Groups::All } else { Groups::By(variables(&self.group_by)) };
        Scope { columns: variables(columns), groups, ..Scope::default() }
    }

    pub(super) fn figures(&self, ctx: &Context, report: &Report) -> Result<Figures> {
        let frame = Frame::of(ctx, &report.ordered(ctx)?, &Vec::from_iter(0..report.table.columns().len()))?;
        Ok(Figures { frame, groups: self.group_by.len() })
    }
}

impl Call<'_> {
    /// Writes the figures to `casOut` if that is given, and otherwise gives them.
    pub(super) fn deliver(&mut self, input: &Input, figures: &Figures, presentation: &Presentation<'_>) -> Result<()> {
        if self.arguments.value("casOut").is_none() {
            return self.give_groups("", input, figures, presentation);
        }
        let table = with_formatted(self.ctx(), &figures.frame, figures.groups)?.into_table()?;
        self.store_output(table)
    }

    /// `prefix` goes before each key.
    pub(super) fn give_groups(
        &mut self,
        prefix: &str,
        input: &Input,
        figures: &Figures,
        presentation: &Presentation<'_>,
    ) -> Result<()> {
        let (ctx, Presentation { name, title, .. }) = (self.ctx().clone(), presentation);
        let whole =
            ResultTable::of_frame(name, &format!("{title} for {}", input.name.name()), &figures.shown(presentation));
        if figures.groups == 0 {
            self.give(&format!("{prefix}{name}"), whole);
            return Ok(());
        }
        let keys = figures.frame.select(&Vec::from_iter(0..figures.groups));
        let starts = keys.run_starts(&ctx)?;
        let distinct = keys.take(&ctx, &starts[..starts.len() - 1].to_vec().into())?;
        let mut list =
            ResultTable::of_frame(GROUP_LIST, "BY groups", &with_formatted(&ctx, &distinct, figures.groups)?);
        let key =
            |row| (0..figures.groups).map(|part| list.cell(row, 2 * part + 1).to_string()).collect::<String>().into();
        let joined: Vec<Value> = (0..list.rows()).map(key).collect();
        list.push_column(Column::new("_key_", TEXT), joined)?;
        if self.results.get(&format!("{prefix}{GROUP_LIST}")).is_none() {
            self.give(&format!("{prefix}{GROUP_LIST}"), list.clone());
        }
        for (group, rows) in starts.windows(2).enumerate() {
            ctx.check()?;
            let mut table = whole.slice(rows[0] as usize..rows[1] as usize);
            table.attributes = attributes(&list, group, figures.groups);
            self.give(&format!("{prefix}ByGroup{}.{name}", group + 1), table);
            if let Err(error) = ctx.budget().reserve(self.results.weight().bytes) {
                *self.results = Dictionary::default();
                return Err(crate::Error::from(error).with_help("casOut= keeps many groups in one table"));
            }
        }
        Ok(())
    }
}

impl Figures {
    /// Gives a column after the groups another name, if it is there.
    pub(super) fn renamed(self, old: &str, new: &str) -> Self {
        let rename =
            |column: Column| if column.name == old { Column { name: new.to_owned(), ..column } } else { column };
        let [keys, rest] = [0..self.groups, self.groups..self.frame.columns().len()]
            .map(|part| self.frame.select(&Vec::from_iter(part)));
        Self { frame: keys.beside(&rest.described(rename)), ..self }
    }

    fn shown(&self, presentation: &Presentation<'_>) -> Frame {
        let rest = self.frame.select(&Vec::from_iter(self.groups..self.frame.columns().len()));
        if presentation.columns.is_empty() {
            return rest;
        }
        let renamed = |(own, shown): &(&str, &str)| {
            let column = rest.select(&[find_column(rest.columns(), own).ok()?]);
            Some(column.described(|column| Column { name: (*shown).to_owned(), ..column }))
        };
        presentation
            .columns
            .iter()
            .filter_map(renamed)
            .fold(Frame::without_columns(rest.rows()), |all, one| all.beside(&one))
    }
}

fn attributes(list: &ResultTable, group: usize, variables: usize) -> Dictionary {
    let (mut attributes, mut words) = (Dictionary::default(), Vec::new());
    for part in 0..variables {
        let (name, formatted) = (&list.columns()[2 * part].name, list.cell(group, 2 * part + 1));
        words.push(format!("{name}={formatted}"));
        attributes.insert(&format!("ByVar{}", part + 1), name.as_str());
        attributes.insert(&format!("ByVar{}Value", part + 1), list.cell(group, 2 * part));
        attributes.insert(&format!("ByVar{}ValueFormatted", part + 1), formatted);
        if let Some(format) = list.columns()[2 * part].shown_format() {
            attributes.insert(&format!("ByVar{}Format", part + 1), format);
        }
    }
    attributes.insert("ByGroup", words.join(" "));
    attributes.insert("ByGroupIndex", group + 1);
    attributes
}
