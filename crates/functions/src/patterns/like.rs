//! The LIKE operator of WHERE, as a function of a value, a pattern and an escape character.

use crate::Param::Text;
use crate::call::{Outcome, truth};
use crate::{Call, Fault, Function, Supervisor};

pub(crate) static FUNCTIONS: &[Function] = &[Function::number("like", &[Text; 3], 2, like)];

/// Texts of SAS's greatest length need at most a quarter of this many comparisons.
const MAX_STEPS: u64 = 1 << 30;
/// How many comparisons are made between two looks for a cancel.
const CANCEL_STEPS: u64 = 1 << 20;

fn like(call: &mut Call<'_>) -> Outcome {
    matches(call.text(0), call.text(1), call.text(2).chars().next(), MAX_STEPS, &call.env.supervisor)
}

/// Only the latest `%` is ever retried, since a later start for an earlier one cannot help.
fn matches(text: &str, pattern: &str, escape: Option<char>, most_steps: u64, supervisor: &Supervisor) -> Outcome {
    let (mut text, mut pattern, mut retry) = (text.chars(), pattern.chars(), None);
    for step in 0..most_steps {
        if (step + 1).is_multiple_of(CANCEL_STEPS) {
            supervisor.check()?;
        }
        let is_match = match pattern.next() {
            Some(first) if Some(first) == escape => text.next() == pattern.next().or(escape),
            Some('%') if pattern.as_str().is_empty() => return truth(true),
            Some('%') => {
                retry = Some((text.clone(), pattern.clone()));
                true
            }
            Some('_') => text.next().is_some(),
            Some(literal) => text.next() == Some(literal),
            None if text.as_str().is_empty() => return truth(true),
            None => false,
        };
        if !is_match {
            let Some((unmatched, after_percent)) = &mut retry else { return truth(false) };
            if unmatched.next().is_none() {
                return truth(false);
            }
            (text, pattern) = (unmatched.clone(), after_percent.clone());
        }
    }
    Err(Fault::Fatal(format!("LIKE gave up after {most_steps} comparisons")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparisons_are_limited() {
        let (text, pattern) = ("a".repeat(100), format!("%{}b", "a".repeat(50)));
        let within = |most_steps| matches(&text, &pattern, None, most_steps, &Supervisor::default());
        assert_eq!(within(1000), Err(Fault::Fatal("LIKE gave up after 1000 comparisons".into())));
        assert_eq!(within(MAX_STEPS), Ok(0.0));
    }
}
