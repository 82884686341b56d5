//! Asking for memory before it is needed.

/// States of more bytes outgrow the nearer caches, and are asked for so many rows ahead.
const CACHED_BYTES: usize = 1 << 18;
const AHEAD: usize = 32;

/// Adds the values to the states of their groups, in order.
#[inline(always)]
pub fn add_rows<S>(states: &mut [S], groups: &[u32], values: &[f64], add: impl Fn(&mut S, f64)) {
    let ahead = groups.get(AHEAD..).filter(|_| size_of_val(states) > CACHED_BYTES).unwrap_or_default();
    let (early, late) = values.split_at(ahead.len());
    for ((&later, &group), &value) in ahead.iter().zip(groups).zip(early) {
        prefetch(states, later as usize);
        add(&mut states[group as usize], value);
    }
    groups[ahead.len()..].iter().zip(late).for_each(|(&group, &value)| add(&mut states[group as usize], value));
}

/// Starts to bring `items[at]` into the cache. `at` may be past the end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 has a stable prefetch"))]
pub fn prefetch<T>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, which is only a hint and does not fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast());
    }
}
