//! Trouble that does not end a step, counted for the log.

use std::borrow::Cow;
use std::collections::BTreeMap;

use cranelift_codegen::entity::EntityRef;
use maser_engine::Level;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::builtins::INVALID_ARGUMENT;
use crate::ir::{Program, SiteId};

/// How many details a note keeps, of which the first are logged.
const DETAILS: usize = 5;

/// How often each site met each kind of trouble.
#[derive(Default, Serialize, Deserialize)]
pub struct Notes(BTreeMap<(usize, Cow<'static, str>), Note>);

#[derive(Default, Serialize, Deserialize)]
struct Note {
    count: u64,
    details: Vec<String>,
}

impl Notes {
    /// `what` starts a sentence, such as "Division by zero". `detail` is asked for only the first few times.
    pub fn add(&mut self, site: SiteId, what: &'static str, detail: impl FnOnce() -> Option<String>) {
        let note = self.0.entry((site.index(), what.into())).or_default();
        note.count += 1;
        if note.count <= DETAILS as u64 {
            note.details.extend(detail());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the notes of the next task.
    pub fn merge(&mut self, next: Self) {
        for (key, more) in next.0 {
            let note = self.0.entry(key).or_default();
            note.count += more.count;
            note.details.extend(more.details);
            note.details.truncate(DETAILS);
        }
    }

    /// The notes of numbered tasks, as a run in that order would have them.
    pub fn in_order(mut numbered: Vec<(usize, Self)>) -> Self {
        numbered.sort_by_key(|(number, _)| *number);
        let mut all = Self::default();
        numbered.into_iter().for_each(|(_, notes)| all.merge(notes));
        all
    }

    pub fn log(&self, program: &Program, host: &mut dyn Host) {
        for ((site, what), Note { count, details }) in &self.0 {
            let times = if *count == 1 { String::new() } else { format!(", {count} times") };
            let more = if *count > details.len() as u64 && !details.is_empty() { "..." } else { "." };
            let details = if details.is_empty() { String::new() } else { format!(": {}", details.join("; ")) };
            let line = program.sites[SiteId::new(*site)].line();
            // The details of any other function show its call.
            let inlined = program.inlined.get(&SiteId::new(*site)).filter(|_| *what == INVALID_ARGUMENT);
            let function = inlined.map(|name| format!(" of {}", name.to_uppercase())).unwrap_or_default();
            host.log(Level::Note, &format!("{what}{function} on line {line}{times}{details}{more}"));
        }
    }
}
