//! GROUP BY, and remerging.

use std::collections::HashMap;

use maser_engine::{Context, Frame, Numbering};
use maser_step::{Result, Selected};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Argument, Constant, Term};
use maser_syntax::tree::proc_sql::Summary;

use super::{Domain, Runner};
use crate::sas::columns::of_numbers;
use crate::sas::measure::Measure;
use crate::sas::nodes::{self, INNER, Side};
use crate::sas::plan::{Select, Slot, Summarized};
use crate::sas::rows::{NO_ROW, Picks, Rows, groups, take};

impl Runner<'_, '_> {
    /// A row for each group, or each row with its group's summaries, in the order of the groups.
    pub(super) fn grouped(&mut self, mut rows: Rows, select: &Select, domain: Option<&Domain>) -> Result<Rows> {
        let key_slots: Vec<Slot> =
            domain.map(|domain| domain.owner).into_iter().chain(select.groups.iter().map(|key| key.0)).collect();
        let arguments = select.summaries.iter().filter_map(|summary| summary.argument);
        self.compute(&mut rows, &key_slots.iter().copied().chain(arguments).collect::<Vec<_>>())?;
        // Without GROUP BY, each row of a domain has a summary even of no rows.
        let listed = domain.filter(|_| select.groups.is_empty() && !select.remerges);
        let on_workers = rows.are_for_workers(self.ctx);
        let for_workers = listed.filter(|domain| on_workers || domain.rows.are_for_workers(self.ctx));
        let mut result = match on_workers {
            true => self.grouped_on_workers(rows, select, key_slots)?,
            false => grouped_here(self.ctx, rows, select, &key_slots, listed.filter(|_| for_workers.is_none()))?,
        };
        if let Some(domain) = for_workers {
            result = self.for_each_owner(result, select, domain)?;
        }
        if select.groups.iter().any(|&(_, descends)| descends) { self.sort(result, &select.groups) } else { Ok(result) }
    }

    fn grouped_on_workers(&mut self, rows: Rows, select: &Select, keys: Vec<Slot>) -> Result<Rows> {
        let (ctx, carried) = (self.ctx, self.carried(&rows, &keys));
        let shown = if select.remerges || keys.is_empty() { &[][..] } else { &carried };
        let summaries = nodes::summarize(ctx, &rows, &keys, shown, &select.summaries)?;
        if !select.remerges {
            return Ok(summaries);
        }
        let order = Vec::from_iter(keys.iter().map(|&key| (key, false)));
        let slots = select.summaries.iter().map(|summary| summary.slot).collect();
        let sides = [Side { rows, keys: keys.clone(), carried }, Side { rows: summaries, keys, carried: slots }];
        self.sort(nodes::join(ctx, INNER, sides)?, &order)
    }

    /// The rows of a domain, each with the summaries of its group. If it has none, its counts are 0.
    fn for_each_owner(&mut self, groups: Rows, select: &Select, &Domain { ref rows, owner }: &Domain) -> Result<Rows> {
        let (ctx, summaries) = (self.ctx, select.summaries.iter().map(|summary| summary.slot).collect());
        let owners = Side { rows: rows.clone(), keys: vec![owner], carried: self.carried(rows, &[owner]) };
        let rows =
            nodes::join(ctx, [true, false], [owners, Side { rows: groups, keys: vec![owner], carried: summaries }])?;
        let or_zero = |Summarized { slot, span, .. }: &Summarized| {
            let values = [slot.at(span), Spanned::new(Term::Constant(Constant::Number(0.0)), span.clone())];
            let call =
                Term::Call(Spanned::new("coalesce".to_owned(), span.clone()), values.map(Argument::Value).into());
            (*slot, Selected { name: slot.name(), value: Spanned::new(call, span.clone()), length: None })
        };
        let (counts, filled): (Vec<Slot>, Vec<Selected>) =
            select.summaries.iter().filter(|summary| is_count(summary)).map(or_zero).unzip();
        let filled = self.select_from(rows.source(ctx, &counts)?, &filled)?;
        Ok(Rows::of_source(filled, &counts)?.rearranged().beside(rows))
    }
}

fn is_count(summarized: &Summarized) -> bool {
    matches!(summarized.summary, Summary::Count | Summary::NMiss)
}

/// If a `domain` is given, the result has its rows.
fn grouped_here(ctx: &Context, rows: Rows, select: &Select, keys: &[Slot], domain: Option<&Domain>) -> Result<Rows> {
    let keys = rows.frame(ctx, keys)?;
    let groups = groups(ctx, &keys)?;

    // `group_of` has each resulting row's group, unless the rows are the groups.
    let (mut result, group_of): (Rows, Option<Picks>) = if select.remerges && groups.of_row().is_sorted() {
        (rows.clone().rearranged(), Some(groups.of_row().clone()))
    } else if select.remerges {
        let order = groups.rows_by_group(ctx)?;
        let group_of = order.iter().map(|&row| groups.of_row()[row as usize]).collect();
        (rows.take(ctx, order)?, Some(group_of))
    } else if let Some(domain) = domain {
        let (owners, mut group_of) =
            (keys.take(ctx, groups.first_rows())?.numbers(ctx, 0)?, vec![NO_ROW; domain.rows.count()]);
        (0..).zip(&owners).for_each(|(group, &owner)| group_of[owner as usize] = group);
        (domain.rows.clone(), Some(group_of.into()))
    } else if !keys.columns().is_empty() {
        (rows.take(ctx, groups.first_rows().clone())?, None)
    } else {
        (Rows::without_columns(1), Some(vec![if rows.count() == 0 { NO_ROW } else { 0 }].into()))
    };

    // By argument, and by whether only its distinct values count.
    let mut tallies = HashMap::new();
    for summarized in &select.summaries {
        let (mut values, mut by_group) = (rows.frame(ctx, summarized.argument.as_slice())?, groups.clone());
        if summarized.distinct && summarized.argument.is_some() {
            (values, by_group) = distinct_values(ctx, &values, &groups)?;
        }
        let tallies = tallies.entry((summarized.argument, summarized.distinct)).or_default();
        let mut column = Measure::of(summarized, &rows)?.of_groups(ctx, &values, &by_group, tallies)?;
        if let Some(group_of) = &group_of {
            column = take(ctx, &column, group_of)?;
            if is_count(summarized) && group_of.contains(&NO_ROW) {
                let counts = column.numbers(ctx, 0)?;
                column =
                    of_numbers(ctx, counts.iter().map(|&count| if count.is_nan() { 0.0 } else { count }).collect())?;
            }
        }
        result = result.beside(Rows::of_column(column, summarized.slot)?);
    }
    Ok(result)
}

/// Each group's distinct values, in ascending order, and their groups.
fn distinct_values(ctx: &Context, values: &Frame, by_group: &Numbering) -> Result<(Frame, Numbering)> {
    let keys = Frame::of_numbers(values.rows(), &[by_group.of_row().clone()]).beside(values);
    let firsts = groups(ctx, &keys)?.first_rows().clone();
    let group_of = firsts.iter().map(|&row| by_group.of_row()[row as usize]).collect();
    Ok((values.take(ctx, &firsts)?, Numbering::of_codes(group_of, by_group.count())))
}
