//! Subqueries. One that is correlated runs once, as a join with the distinct values that it takes from outside.

use std::iter::repeat;
use std::sync::Arc;

use maser_engine::{Column, Frame, Select, Source};
use maser_step::{Error, Result, Selected};
use maser_syntax::tree::expression::{Comparison, Relation, Term};
use maser_syntax::{Span, Spanned};

use super::{Domain, Runner};
use crate::sas::columns::{of_numbers, require_same_kind};
use crate::sas::invalid_with_help;
use crate::sas::matching::{Keys, require_comparable};
use crate::sas::nodes::{self, INNER, Side};
use crate::sas::plan::{Slot, Subquery, Test};
use crate::sas::rows::{NO_ROW, Picks, Rows, frame_of, groups, mapped, sorted, source_of, take};

/// For each row of the outer query and of the subquery, the set of parameters that it belongs to.
struct Owners {
    outer: Picks,
    inner: Picks,
    count: usize,
}

impl Runner<'_, '_> {
    /// A subquery's value as `slot`, for each of `outer`, which have the slots that it needs.
    pub(super) fn subquery(&mut self, subquery: &Subquery, slot: Slot, outer: &Rows) -> Result<Rows> {
        let ctx = self.ctx;
        if let (Test::Any(value, Relation::Equal), []) = (subquery.test, &subquery.parameters[..]) {
            let (inner, listed) = (self.uncorrelated_rows(subquery)?, subquery.plan.outputs[0].slot);
            if outer.are_for_workers(ctx) || inner.are_for_workers(ctx) {
                require_comparable(outer.column(value), inner.column(listed), &subquery.span)?;
                return nodes::among(ctx, (outer, value), (&inner, listed), slot);
            }
        }
        if !outer.are_for_workers(ctx) {
            return Rows::of_column(self.values(subquery, outer)?, slot);
        }
        // It is answered for the distinct values that it needs, and the answers go back to the rows.
        let tested = if let Test::Any(value, _) = subquery.test { Some(value) } else { None };
        let keys = Vec::from_iter(subquery.parameters.iter().map(|&(outer, _)| outer).chain(tested));
        let asked = if keys.is_empty() { Rows::without_columns(1) } else { nodes::distinct(ctx, outer, &keys, &[])? };
        let answers = match tested.is_none() && asked.are_for_workers(ctx) {
            true => self.values_on_workers(subquery, slot, nodes::columns(ctx, &asked, &keys)?)?,
            false => Rows::of_column(self.values(subquery, &asked)?, slot)?,
        };
        let outer = Side { rows: outer.clone(), keys: keys.clone(), carried: Vec::new() };
        nodes::join(ctx, INNER, [outer, Side { rows: answers.beside(asked), keys, carried: vec![slot] }])
    }

    /// EXISTS or a scalar as `slot`, for each of many distinct sets of parameters.
    fn values_on_workers(&mut self, subquery: &Subquery, slot: Slot, sets: Arc<dyn Source>) -> Result<Rows> {
        let (ctx, owner, value) = (self.ctx, subquery.owner, subquery.plan.outputs[0].slot);
        let slots = Vec::from_iter(subquery.parameters.iter().map(|&(_, inner)| inner).chain([owner]));
        let domain = Domain { rows: Rows::of_source(nodes::numbered(sets), &slots)?, owner };
        let mut rows = self.rows(&subquery.plan, Some(&domain))?;
        if matches!(subquery.test, Test::Exists) {
            return nodes::among(ctx, (&domain.rows, owner), (&rows, owner), slot);
        }
        self.compute(&mut rows, &[value])?;
        let side = |rows, carried| Side { rows, keys: vec![owner], carried };
        if nodes::distinct(ctx, &rows, &[owner], &[])?.count() < rows.count() {
            return Err(several_rows(&subquery.span));
        }
        let values = nodes::join(ctx, [true, false], [side(domain.rows, Vec::new()), side(rows, vec![value])])?;
        let column = Column { label: None, ..values.column(value).clone() };
        Rows::of_source(Arc::new(Select::described(values.source(ctx, &[value])?, vec![(0, column)])?), &[slot])
    }

    fn values(&mut self, subquery: &Subquery, outer: &Rows) -> Result<Frame> {
        let (ctx, span) = (self.ctx, &subquery.span);
        let (mut rows, owners) = self.owned_rows(subquery, outer)?;
        let mut sizes = vec![0_usize; owners.count];
        owners.inner.iter().for_each(|&owner| sizes[owner as usize] += 1);
        let has_rows = || owners.outer.iter().map(|&owner| sizes[owner as usize] > 0);
        let truths = |holds: &mut dyn Iterator<Item = bool>| of_numbers(ctx, holds.map(f64::from).collect());
        let mut values = || self.frame(&mut rows, &[subquery.plan.outputs[0].slot]);
        match subquery.test {
            Test::Exists => truths(&mut has_rows()),
            Test::Scalar if owners.outer.iter().any(|&owner| sizes[owner as usize] > 1) => Err(several_rows(span)),
            Test::Scalar => {
                let only = owners.last_rows(ctx, 0..owners.inner.len() as u32)?;
                Ok(take(ctx, &values()?, &only)?.described(|column| Column { label: None, ..column }))
            }
            Test::Any(value, Relation::Equal) => {
                let mut keys = Keys::new(outer.count(), owners.inner.len());
                if owners.count > 1 {
                    let [a, b] = [&owners.outer, &owners.inner]
                        .map(|side| Frame::of_numbers(side.len(), std::slice::from_ref(side)));
                    keys.add(ctx, &a, &b)?;
                }
                let (tested, values) = (outer.frame(ctx, &[value])?, values()?);
                require_comparable(&tested.columns()[0], &values.columns()[0], span)?;
                keys.add(ctx, &tested, &values)?;
                truths(&mut keys.matches(ctx)?.1.iter().map(|&group| group != NO_ROW))
            }
            Test::Any(value, relation) => {
                let values = values()?;
                let holds = self.against_extremes(outer.frame(ctx, &[value])?, relation, &values, &owners, span)?;
                truths(
                    &mut holds
                        .numbers(ctx, 0)?
                        .iter()
                        .zip(has_rows())
                        .map(|(&holds, has_rows)| holds == 1.0 && has_rows),
                )
            }
        }
    }

    fn owned_rows(&mut self, subquery: &Subquery, outer: &Rows) -> Result<(Rows, Owners)> {
        let (ctx, Subquery { plan, parameters, owner, .. }) = (self.ctx, subquery);
        if parameters.is_empty() {
            let rows = self.uncorrelated_rows(subquery)?;
            let [outer, inner] = [outer.count(), rows.count()].map(|count| vec![0; count].into());
            return Ok((rows, Owners { outer, inner, count: 1 }));
        }
        let given = outer.frame(ctx, &parameters.iter().map(|&(outer, _)| outer).collect::<Vec<_>>())?;
        let sets = groups(ctx, &given)?;
        let (count, distinct) = (sets.count(), given.take(ctx, sets.first_rows())?);
        let mut rows = Rows::of_column(Frame::of_numbers(count, &[(0..count as u32).collect()]), *owner)?;
        for (position, &(_, inner)) in parameters.iter().enumerate() {
            rows = rows.beside(Rows::of_column(distinct.select(&[position]), inner)?);
        }
        let mut rows = self.rows(plan, Some(&Domain { rows, owner: *owner }))?;
        if matches!(subquery.test, Test::Exists) && rows.are_for_workers(ctx) {
            rows = nodes::distinct(ctx, &rows, &[*owner], &[])?;
        }
        let inner = rows.frame(ctx, &[*owner])?.numbers(ctx, 0)?.iter().map(|&owner| owner as u32).collect();
        Ok((rows, Owners { outer: sets.of_row().clone(), inner, count }))
    }

    /// It runs once, though a join asks for it in every wave of pairs.
    fn uncorrelated_rows(&mut self, Subquery { plan, test, owner, .. }: &Subquery) -> Result<Rows> {
        if let Some(rows) = self.answered.get(owner) {
            return Ok(rows.clone());
        }
        let mut rows = self.rows(plan, None)?;
        if !matches!(test, Test::Exists) {
            self.compute(&mut rows, &[plan.outputs[0].slot])?;
        }
        if !matches!(test, Test::Any(..)) && rows.are_for_workers(self.ctx) {
            // Two rows say as much as many.
            rows = rows.only(|| 0..2);
        }
        self.answered.insert(*owner, rows.clone());
        Ok(rows)
    }

    /// Whether each value stands in a relation to the lowest or the highest of its subquery's values. For any relation
    /// but equality, that is whether it does to any of them.
    fn against_extremes(
        &mut self,
        value: Frame,
        relation: Relation,
        values: &Frame,
        owners: &Owners,
        span: &Span,
    ) -> Result<Frame> {
        let ctx = self.ctx;
        require_same_kind(&value.columns()[0], &values.columns()[0], "the two sides of this comparison", span)?;
        let order = sorted(ctx, values, repeat(false))?.into_iter();
        let (highest, lowest) = (owners.last_rows(ctx, order.clone())?, owners.last_rows(ctx, order.rev())?);
        let mut all = Frame::without_columns(value.rows());
        for (column, slot) in [value, take(ctx, values, &lowest)?, take(ctx, values, &highest)?].into_iter().zip(0..) {
            all = all.beside(&column.described(|column| Column { name: Slot(slot).name(), ..column }));
        }
        let compared = |extreme: usize| {
            let link = (Comparison { relation, prefix: false }, Slot(extreme).at(span));
            Spanned::new(Term::Compare(Box::new(Slot(0).at(span)), vec![link]), span.clone())
        };
        let value = Spanned::new(Term::Or(vec![compared(1), compared(2)]), span.clone());
        frame_of(
            ctx,
            &*self.select_from(source_of(all)?, &[Selected { name: "holds".to_owned(), value, length: None }])?,
        )
    }
}

fn several_rows(span: &Span) -> Error {
    let help = "IN or ANY tests against several rows, and a summary function makes one of them";
    invalid_with_help(span, "this subquery gives more than one row", help)
}

impl Owners {
    /// For each outer row, the last of these inner rows that belongs with it, or [`NO_ROW`].
    fn last_rows(&self, ctx: &maser_engine::Context, inner_rows: impl Iterator<Item = u32>) -> Result<Picks> {
        let mut last = vec![NO_ROW; self.count];
        inner_rows.for_each(|row| last[self.inner[row as usize] as usize] = row);
        mapped(ctx, &self.outer, |owner| last[owner as usize])
    }
}
