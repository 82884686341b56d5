//! Merging partial results pairwise, in a tree that depends only on how many there are.
//!
//! Whoever has a stretch of the parts can therefore merge it down to a few branches, and the whole has the same bits
//! however the parts were shared out.

use std::ops::Range;

use crate::{Result, parallel};

/// The merged results of some branches of a tree, in order, each with its parts.
pub type Branches<T> = Vec<(Range<usize>, T)>;

fn halves(parts: &Range<usize>) -> [Range<usize>; 2] {
    let middle = parts.start + parts.len().next_power_of_two() / 2;
    [parts.start..middle, middle..parts.end]
}

/// Merges the results of the parts of one branch, which has at least one. Call on the context's threads.
pub fn fold<T: Send>(
    parts: Range<usize>,
    of_part: &(impl Fn(usize) -> Result<T> + Sync),
    merge: &(impl Fn(&mut T, T) + Sync),
) -> Result<T> {
    if parts.len() == 1 {
        return of_part(parts.start);
    }
    let [first, second] = halves(&parts);
    let (first, second) = rayon::join(|| fold(first, of_part, merge), || fold(second, of_part, merge));
    let mut merged = first?;
    merge(&mut merged, second?);
    Ok(merged)
}

/// About the most results that [`fold`] holds at once.
pub fn most_held(parts: usize, threads: usize) -> usize {
    parts.min(threads * (parts.max(1).ilog2() as usize + 2))
}

/// The largest branches of a tree of `all` parts that lie within `own`, each folded. Call on the context's threads.
pub fn branches<T: Send>(
    all: usize,
    own: Range<usize>,
    of_part: &(impl Fn(usize) -> Result<T> + Sync),
    merge: &(impl Fn(&mut T, T) + Sync),
) -> Result<Branches<T>> {
    let (mut within, mut pending) = (Vec::new(), Vec::from_iter(Some(0..all)));
    while let Some(branch) = pending.pop() {
        match own.end.min(branch.end).saturating_sub(own.start.max(branch.start)) {
            0 => {}
            shared if shared == branch.len() => within.push(branch),
            _ => pending.extend(halves(&branch).into_iter().rev()),
        }
    }
    parallel::try_map_in_order(within, |branch| Ok((branch.clone(), fold(branch, of_part, merge)?)))
}

/// Merges branches that cover a whole tree, as [`fold`] would. `None` if there are none.
pub fn graft<T>(branches: Branches<T>, merge: &impl Fn(&mut T, T)) -> Option<T> {
    fn grow<T>(parts: Range<usize>, rest: &mut Branches<T>, merge: &impl Fn(&mut T, T)) -> Option<T> {
        if rest.last()?.0.len() >= parts.len() {
            return rest.pop().map(|(_, merged)| merged);
        }
        let [first, second] = halves(&parts);
        let mut merged = grow(first, rest, merge)?;
        merge(&mut merged, grow(second, rest, merge)?);
        Some(merged)
    }
    let all = 0..branches.last()?.0.end;
    grow(all, &mut branches.into_iter().rev().collect(), merge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_merge_in_one_order_however_they_are_shared_out() {
        let of_part = |part: usize| Ok(part.to_string());
        let merge = |all: &mut String, more: String| *all = format!("({all} {more})");
        assert_eq!(fold(0..7, &of_part, &merge).unwrap(), "(((0 1) (2 3)) ((4 5) 6))");
        for all in 1..20 {
            for (first, second) in (0..=all).flat_map(|first| (first..=all).map(move |second| (first, second))) {
                let shares = [0..first, first..second, second..all];
                let shares = shares.map(|own| branches(all, own, &of_part, &merge).unwrap());
                assert_eq!(graft(shares.concat(), &merge), fold(0..all, &of_part, &merge).ok());
            }
        }
    }
}
