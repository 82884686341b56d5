//! Joining two sides: equal keys give the candidates, and the other conditions are tested on those.

use std::collections::BTreeSet;
use std::iter::repeat;
use std::sync::Arc;

use maser_engine::kernels::require_sortable;
use maser_engine::spread::FEW_ROWS;
use maser_engine::{Frame, Layout, Stack, Table};
use maser_step::Result;
use maser_syntax::tree::proc_sql::JoinKind;

use super::Runner;
use crate::sas::matching::{Candidates, Keys, Pairs, require_comparable};
use crate::sas::nodes::{self, INNER, Side};
use crate::sas::plan::{Condition, Slot};
use crate::sas::rows::{Picks, Rows, sorted};

/// So many candidates are tested at a time.
const WAVE_PAIRS: usize = 1 << 22;

impl Runner<'_, '_> {
    /// If a condition says that a value of `left` equals one of `right`, those two.
    pub(super) fn key_of(&self, condition: &Condition, left: &Rows, right: &Rows) -> Option<[Slot; 2]> {
        let is_of =
            |slot: Slot, rows: &Rows| !self.slots[slot].leaves.is_empty() && self.rests_on(slot, |leaf| rows.has(leaf));
        let [a, b] = condition.sides?;
        [[a, b], [b, a]].into_iter().find(|&[first, second]| is_of(first, left) && is_of(second, right))
    }

    /// An inner join is in the order of its left side. An outer one is sorted by its keys, as SAS leaves it.
    pub(super) fn join(
        &mut self,
        kind: JoinKind,
        mut left: Rows,
        mut right: Rows,
        conditions: Vec<&Condition>,
    ) -> Result<Rows> {
        let (mut keys, mut others) = (Vec::new(), Vec::new());
        for condition in conditions {
            let Some([a, b]) = self.key_of(condition, &left, &right) else {
                others.push(condition);
                continue;
            };
            self.compute(&mut left, &[a])?;
            self.compute(&mut right, &[b])?;
            require_comparable(left.column(a), right.column(b), &condition.expression.span)?;
            keys.push([a, b]);
        }
        let keeps = [JoinKind::Left, JoinKind::Right].map(|side| kind == side || kind == JoinKind::Full);
        let goes_by_keys = !keys.is_empty() && others.is_empty();
        let can_be_tested = kind != JoinKind::Full && others.iter().all(|other| !self.slots[other.slot].is_volatile);
        let workers_can =
            goes_by_keys || can_be_tested && (!keys.is_empty() || left.count().min(right.count()) <= FEW_ROWS);
        match workers_can && (left.are_for_workers(self.ctx) || right.are_for_workers(self.ctx)) {
            true => self.join_on_workers(keeps, [left, right], &keys, others),
            false => self.join_here(keeps, [left, right], &keys, others),
        }
    }

    fn join_here(
        &mut self,
        keeps: [bool; 2],
        [left, right]: [Rows; 2],
        key_slots: &[[Slot; 2]],
        others: Vec<&Condition>,
    ) -> Result<Rows> {
        let (ctx, counts) = (self.ctx, [left.count(), right.count()]);
        require_sortable(left.count().max(right.count()))?;
        let mut keys = Keys::new(left.count(), right.count());
        for &[a, b] in key_slots {
            keys.add(ctx, &left.frame(ctx, &[a])?, &right.frame(ctx, &[b])?)?;
        }
        let mut pairs = self.partners([&left, &right], &keys.candidates(ctx)?, others)?;
        if keeps != INNER {
            pairs.add_lone_rows(ctx, keeps, counts)?;
            let leading = pairs.leading_rows(keeps, counts)?;
            let by_key = keys.stacked(ctx)?.take(ctx, &leading)?.beside(&Frame::of_numbers(leading.len(), &[leading]));
            let order = sorted(ctx, &by_key, repeat(false))?;
            pairs = Pairs::of(ctx, order.len(), order.into_iter().map(|pair| pairs.get(pair)))?;
        }
        // Where each left row has one partner, the left side's columns need not be gathered.
        let keeps_left = pairs.left.iter().copied().eq(0..left.count() as u32);
        drop(pairs.memory);
        let left = if keeps_left { left.rearranged() } else { left.take(ctx, pairs.left)? };
        Ok(left.beside(right.take(ctx, pairs.right)?))
    }

    /// The candidates for which `conditions` hold.
    fn partners(
        &mut self,
        [left, right]: [&Rows; 2],
        candidates: &Candidates,
        conditions: Vec<&Condition>,
    ) -> Result<Pairs> {
        let (ctx, mut remaining, mut candidates) = (self.ctx, candidates.count(), candidates.iter());
        if conditions.is_empty() {
            return Pairs::of(ctx, remaining, candidates);
        }
        let mut pairs = Pairs::default();
        // With no candidates there is a wave too, in which a faulty condition is found.
        loop {
            let wave = Pairs::of(ctx, remaining.min(WAVE_PAIRS), candidates.by_ref())?;
            let mut rows = left.take(ctx, wave.left.clone())?.beside(right.take(ctx, wave.right.clone())?);
            let passing = self.passing(&mut rows, conditions.clone())?;
            pairs.add(ctx, passing.len(), passing.into_iter().map(|pair| wave.get(pair)))?;
            remaining -= wave.left.len();
            if remaining == 0 {
                return Ok(pairs);
            }
        }
    }

    fn join_on_workers(
        &mut self,
        keeps: [bool; 2],
        mut rows: [Rows; 2],
        keys: &[[Slot; 2]],
        others: Vec<&Condition>,
    ) -> Result<Rows> {
        let (ctx, tested) = (self.ctx, Vec::from_iter(others.iter().map(|other| other.slot)));
        let side = |runner: &Self, rows: &Rows, side: usize, tested: &[Slot]| Side {
            keys: keys.iter().map(|key| key[side]).collect(),
            carried: runner.carried(rows, tested),
            rows: rows.clone(),
        };
        let needs_one_join =
            if keeps == INNER { !keys.is_empty() || others.is_empty() } else { !keys.is_empty() && others.is_empty() };
        if needs_one_join {
            let pairs = nodes::join(ctx, keeps, [0, 1].map(|at| side(self, &rows[at], at, &tested)))?;
            return self.filter(pairs, others);
        }
        // The pairs that pass are found first. The side that is kept is then joined with them, by its row numbers.
        let (kept, numbers) = (usize::from(keeps[1]), [0, 1].map(|at| Slot(self.slots.count() + at)));
        let other = 1 - kept;
        for (rows, number) in rows.iter_mut().zip(numbers) {
            *rows = rows.clone().beside(Rows::of_source(nodes::numbered(rows.source(ctx, &[])?), &[number])?);
        }
        let pairs = if keys.is_empty() {
            let passing = self.tried_pairs(&rows, numbers, others)?;
            let passing = Side { rows: passing, keys: vec![numbers[other]], carried: vec![numbers[kept]] };
            nodes::join(
                ctx,
                INNER,
                [passing, Side { keys: vec![numbers[other]], ..side(self, &rows[other], other, &[]) }],
            )?
        } else {
            let mut sides = [0, 1].map(|at| side(self, &rows[at], at, &tested));
            sides[kept].carried.push(numbers[kept]);
            let lacking = keys.iter().map(|key| key[other]).filter(|key| !sides[other].carried.contains(key));
            let lacking = BTreeSet::from_iter(lacking);
            sides[other].carried.extend(lacking);
            self.filter(nodes::join(ctx, INNER, sides)?, others)?
        };
        let mut sides = [0, 1].map(|at| side(self, &rows[at], at, &[]));
        sides[other].rows = pairs;
        sides.iter_mut().for_each(|side| side.keys.push(numbers[kept]));
        nodes::join(ctx, keeps, sides)
    }

    /// The row `numbers` of the pairs for which conditions hold. The partners of any one row are in their order.
    ///
    /// The workers try all rows of the large side with as many of the small one at a time as make a wave.
    fn tried_pairs(&mut self, rows: &[Rows; 2], numbers: [Slot; 2], conditions: Vec<&Condition>) -> Result<Rows> {
        let (ctx, tested) = (self.ctx, Vec::from_iter(conditions.iter().map(|condition| condition.slot)));
        let large = usize::from(rows[1].count() > rows[0].count());
        let (small, step) = (&rows[1 - large], WAVE_PAIRS.div_ceil(rows[large].count()));
        let mut passing = Vec::new();
        // With no pairs there is a wave too, in which a faulty condition is found.
        for first in (0..small.count().max(1)).step_by(step) {
            let some = small.take(ctx, Picks::from_iter(first as u32..small.count().min(first + step) as u32))?;
            let sides = [(rows[large].clone(), large), (some, 1 - large)].map(|(rows, at)| {
                let carried = [self.needed(&rows, tested.clone()), vec![numbers[at]]].concat();
                Side { rows, keys: Vec::new(), carried }
            });
            let pairs = self.filter(nodes::join(ctx, INNER, sides)?, conditions.clone())?.source(ctx, &numbers)?;
            passing.push(Table::build_on_workers(ctx, &*pairs, &Layout::default())?.source(pairs.name()));
        }
        Rows::of_source(Arc::new(Stack::new("the pairs", passing)?), &numbers)
    }
}
