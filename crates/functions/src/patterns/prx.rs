//! The PRX functions and routines.

use std::collections::HashMap;
use std::ops::Range;

use maser_missing::MISSING;

use super::perl::{Groups, Pattern};
use crate::Effect::State;
use crate::Param::{AnyTrimmed, Number, NumberVariable, Padded, Text, TextVariable};
use crate::call::{DONE, Outcome, require, trim};
use crate::text::{position, slice};
use crate::{Call, Fault, Function, Param, Supervisor};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::number("prxparse", &[Text], 1, |call| call.env.patterns.parse(&call.env.supervisor, call.text(0)))
        .with(State),
    Function::number("prxmatch", &[AnyTrimmed, Padded], 2, prxmatch).with(State),
    Function::text("prxchange", &[AnyTrimmed, Number, Padded], 3, |call| replace(call).and(DONE)).with(State),
    Function::text("prxposn", &[Number, Number, Padded], 3, |call| {
        let Range { start, end } = group(call)?.unwrap_or_default();
        call.put(slice(call.padded(2), start as i64, end as i64))
    })
    .with(State),
    Function::number("prxparen", &[Number], 1, |call| {
        Ok(by_id(call)?.groups.iter().rposition(Option::is_some).map_or(MISSING, |last| last as f64))
    })
    .with(State),
    Function::routine("prxsubstr", &[Number, Padded, NumberVariable, NumberVariable], 3, |call| {
        let text = call.padded(1);
        let found = search(call, text, 0)?;
        assign_place(call, 2, found)
    })
    .with(State),
    Function::routine("prxposn", &[Number, Number, NumberVariable, NumberVariable], 3, |call| {
        let found = group(call)?;
        assign_place(call, 2, found)
    })
    .with(State),
    Function::routine("prxnext", NEXT_PARAMS, 6, prxnext).with(State),
    Function::routine("prxchange", CHANGE_PARAMS, 3, change_in_place).with(State),
    Function::routine("prxfree", &[NumberVariable], 1, |call| {
        call.site.assign_number(0, MISSING);
        call.env.patterns.free(call.whole(0)?)
    })
    .with(State),
];

const NEXT_PARAMS: &[Param] = &[Number, NumberVariable, Number, Padded, NumberVariable, NumberVariable];
const CHANGE_PARAMS: &[Param] =
    &[Number, Number, TextVariable, TextVariable, NumberVariable, NumberVariable, NumberVariable];

const MAX_PATTERNS: usize = 10_000;

/// The patterns that PRXPARSE has given ids.
#[derive(Default)]
pub(crate) struct Patterns {
    ids: HashMap<String, usize>,
    /// By id, from 1. A freed slot is used again.
    slots: Vec<Option<Parsed>>,
}

struct Parsed {
    source: String,
    pattern: Pattern,
    /// Of the latest search.
    groups: Groups,
}

impl Patterns {
    fn parse(&mut self, supervisor: &Supervisor, source: &str) -> Outcome {
        if let Some(&id) = self.ids.get(source) {
            return Ok(id as f64);
        }
        require(!source.is_empty())?;
        if self.ids.len() == MAX_PATTERNS {
            return Err(Fault::Fatal(format!("{MAX_PATTERNS} patterns are in use; release some with CALL PRXFREE")));
        }
        let parsed =
            Parsed { source: source.into(), pattern: Pattern::compile(supervisor, source)?, groups: Groups::new() };
        let free = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[free] = Some(parsed);
        self.ids.insert(source.into(), free + 1);
        Ok((free + 1) as f64)
    }

    fn slot(&mut self, id: i64) -> Option<&mut Option<Parsed>> {
        self.slots.get_mut(usize::try_from(id - 1).ok()?)
    }

    fn get(&mut self, id: Result<i64, Fault>) -> Result<&mut Parsed, Fault> {
        let parsed = id.ok().and_then(|id| self.slot(id)?.as_mut());
        parsed.ok_or_else(|| Fault::Fatal("the pattern id is not one that PRXPARSE gave; is it retained?".into()))
    }

    fn free(&mut self, id: i64) -> Outcome {
        if let Some(parsed) = self.slot(id).and_then(Option::take) {
            self.ids.remove(&parsed.source);
        }
        DONE
    }
}

/// Searches with the pattern whose id is the first argument, which keeps the groups.
fn search(call: &mut Call<'_>, text: &str, from: usize) -> Result<Option<Range<usize>>, Fault> {
    let parsed = call.env.patterns.get(call.whole(0))?;
    parsed.pattern.capture(&call.env.supervisor, text, from, &mut parsed.groups)
}

fn by_id<'c>(call: &'c mut Call<'_>) -> Result<&'c mut Parsed, Fault> {
    call.env.patterns.get(call.whole(0))
}

fn group(call: &mut Call<'_>) -> Result<Option<Range<usize>>, Fault> {
    let number = usize::try_from(call.whole(1)?).map_err(|_| Fault::Invalid)?;
    Ok(by_id(call)?.groups.get(number).cloned().flatten())
}

/// Assigns a position, and the length in the argument after it if there is one.
fn assign_place(call: &mut Call<'_>, argument: usize, found: Option<Range<usize>>) -> Outcome {
    call.site.assign_number(argument, position(found.as_ref().map(|found| found.start)));
    if call.has(argument + 1) {
        call.site.assign_number(argument + 1, found.map_or(0, |found| found.len()) as f64);
    }
    DONE
}

fn prxmatch(call: &mut Call<'_>) -> Outcome {
    let text = call.padded(1);
    let found = if call.is_text(0) {
        let source = call.text(0);
        call.site
            .cache
            .get(source, |source| Pattern::compile(&call.env.supervisor, source))?
            .find(&call.env.supervisor, text)?
    } else {
        search(call, text, 0)?
    };
    Ok(position(found.map(|found| found.start)))
}

/// Writes the changed text, and gives the number of changes.
fn replace(call: &mut Call<'_>) -> Result<i64, Fault> {
    let (source, times, text) = (call.text(0), call.whole(1)?, call.padded(2));
    if call.is_text(0) {
        let pattern = call.site.cache.get(source, |source| Pattern::compile(&call.env.supervisor, source))?;
        pattern.replace(&call.env.supervisor, text, times, &mut call.site.groups, call.out)
    } else {
        let parsed = call.env.patterns.get(call.whole(0))?;
        parsed.pattern.replace(&call.env.supervisor, text, times, &mut parsed.groups, call.out)
    }
}

fn change_in_place(call: &mut Call<'_>) -> Outcome {
    let changes = replace(call)?;
    let target = if call.has(3) { 3 } else { 2 };
    call.site.assign_text(target, call.out);
    let (length, room) = (trim(call.out).len(), call.padded(target).len());
    for (argument, value) in [(4, length.min(room) as f64), (5, f64::from(length > room)), (6, changes as f64)] {
        if call.has(argument) {
            call.site.assign_number(argument, value);
        }
    }
    DONE
}

/// Searches from one position to another, or to the last character that is not blank, and moves the first on.
fn prxnext(call: &mut Call<'_>) -> Outcome {
    let (start, stop) = (call.whole(1)?.max(1), call.whole(2)?);
    let text = if stop < 0 { call.text(3) } else { slice(call.padded(3), 0, stop) };
    let from = start as usize - 1;
    let found = if from < text.len() {
        search(call, text, text.ceil_char_boundary(from))?
    } else {
        by_id(call).map(|_| None)?
    };
    if let Some(found) = &found {
        call.site.assign_number(1, (found.end.max(found.start + 1) + 1) as f64);
    }
    assign_place(call, 4, found)
}
