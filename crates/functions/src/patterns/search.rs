//! Searches that stop on a cancel, although the regex crates never look for one.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fancy_regex::{Expr, Input, Match};

use super::perl::Pattern;
use crate::{Fault, Supervisor, Unfinished};

/// A pass over a text takes at worst one step for each byte and each part of the pattern. These take under a second.
const BRIEF_STEPS: usize = 1 << 25;
/// This bounds how long a pass goes on after a cancel.
const MAX_STEPS: usize = 1 << 36;
/// This bounds how long a search that goes on from an earlier match can keep a cancel waiting.
const FEW_PARTS: usize = 64;

/// The characters, classes and assertions of a pattern, with counted repeats written out.
pub(super) fn parts(pattern: &Expr) -> usize {
    match pattern {
        Expr::Repeat { child, lo, hi, .. } => {
            parts(child).saturating_mul(if *hi == usize::MAX { *lo } else { *hi }.max(1))
        }
        other => other.children_iter().map(parts).fold(0, usize::saturating_add).max(1),
    }
}

/// The text of a search. A pattern that backtracks asks for its bytes before each pass, which is the moment to stop.
pub(super) struct Subject<'a> {
    pub(super) text: &'a str,
    steps_of_pass: usize,
    steps_until_look: Cell<usize>,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl Pattern {
    /// Runs `work`, which searches a text from an offset.
    pub(super) fn search<T: Send + 'static>(
        &self,
        supervisor: &Supervisor,
        text: &str,
        from: usize,
        work: impl FnOnce(&Self, &Subject<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let steps = self.parts.saturating_mul(text.len());
        if steps <= BRIEF_STEPS || (from > 0 && self.matches_soon(supervisor, &text[from..])) {
            return Subject::new(text, steps, &supervisor.is_cancelled).stopping(|subject| work(self, subject));
        }
        if steps > MAX_STEPS {
            return Err(Fault::Fatal(
                "the pattern, with its repeats written out, is too long for so long a text".into(),
            ));
        }
        let (pattern, text) = (self.clone(), text.to_owned());
        supervisor.aside(text.len(), move |is_abandoned| {
            Subject::new(&text, steps, is_abandoned).stopping(|subject| work(&pattern, subject))
        })?
    }

    /// Whether to go on from an earlier match in place. A copy of a long text for each would take quadratic time.
    fn matches_soon(&self, supervisor: &Supervisor, rest: &str) -> bool {
        let near = &rest[..rest.floor_char_boundary(BRIEF_STEPS / self.parts)];
        let found =
            || Subject::new(near, BRIEF_STEPS, &supervisor.is_cancelled).stopping(|near| self.next_match(near, 0));
        self.parts <= FEW_PARTS && matches!(found(), Ok(Some(_)))
    }
}

impl<'a> Subject<'a> {
    fn new(text: &'a str, steps_of_pass: usize, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { text, steps_of_pass, steps_until_look: Cell::new(BRIEF_STEPS), is_cancelled }
    }

    /// The matcher keeps nothing from one search to the next, so unwinding out of it harms nothing.
    fn stopping<T>(&self, work: impl FnOnce(&Self) -> Result<T, Fault>) -> Result<T, Fault> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|cause| match cause.downcast::<Unfinished>() {
            Ok(reason) => Err((*reason).into()),
            Err(panic) => resume_unwind(panic),
        })
    }

    #[cold]
    fn look_for_cancel(&self) {
        self.steps_until_look.set(BRIEF_STEPS);
        if cfg!(panic = "unwind") && (self.is_cancelled)() {
            resume_unwind(Box::new(Unfinished::Cancelled));
        }
    }
}

impl Input for Subject<'_> {
    type Match<'t>
        = Match<'t>
    where
        Self: 't;

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        match self.steps_until_look.get().checked_sub(self.steps_of_pass) {
            Some(left) => self.steps_until_look.set(left),
            None => self.look_for_cancel(),
        }
        self.text.as_bytes()
    }

    fn len(&self) -> usize {
        self.text.len()
    }

    fn is_char_boundary(&self, offset: usize) -> bool {
        self.text.is_char_boundary(offset)
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    fn prev_codepoint_ix(&self, offset: usize) -> usize {
        Input::prev_codepoint_ix(self.text, offset)
    }

    fn make_match(&self, start: usize, end: usize) -> Match<'_> {
        Input::make_match(self.text, start, end)
    }

    fn advance_position(&self, offset: usize) -> usize {
        Input::advance_position(self.text, offset)
    }
}
