//! Matching text against patterns: Perl regular expressions, and LIKE.

pub(crate) mod like;
mod perl;
pub(crate) mod prx;
mod replacement;
mod search;
