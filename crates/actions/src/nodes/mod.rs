//! Work on other machines.
//!
//! The engine's [`spread`](maser_engine::spread) module has the tables and the jobs. This one carries them over a
//! [`transport`], with what a job needs of its session.

pub(crate) mod files;
mod fingerprint;
pub(crate) mod link;
pub mod transport;
mod wire;
mod worker;

use maser_engine::spread::Registry;

pub use self::worker::Worker;

/// The jobs and sources of this crate and of those below it.
pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.recipe::<files::FilesRecipe>();
    registry.job::<crate::sort::Divide>();
    registry.task::<crate::each_group::EachGroup<crate::aggregate::Plan>>();
    registry.job::<crate::aggregate::OneGroup>();
    crate::census::register(&mut registry);
    crate::formatted::register(&mut registry);
    crate::runs::register(&mut registry);
    crate::tabulate::register(&mut registry);
    crate::transpose::register(&mut registry);
    maser_storage::register(&mut registry);
    crate::upkeep::register(&mut registry);
    registry
}
