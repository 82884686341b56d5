//! `--state`: shared tables on disk, where a change is durable before it shows.
//!
//! A table on disk is a tree of parts, as it is in memory, and a change writes only the parts that are new, into one
//! new segment file. It takes effect when the manifest, which names each table's root, has been replaced.

mod folder;
mod load;
mod parts;
mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use folder::{Folder, Part};
use maser_actions::{Alteration, Catalog, Context, Keeper, Key, Record};
use parts::Stored;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, locked};

pub(crate) struct State {
    folder: Folder,
    /// Held while the manifest is replaced, and never while rows are written.
    tables: Mutex<Tables>,
}

type Tables = BTreeMap<Key, Arc<Entry>>;

struct Entry {
    record: Record,
    stored: Arc<Stored>,
}

/// A table in the manifest.
#[derive(Serialize, Deserialize)]
struct Listing<R> {
    record: R,
    root: Part,
}

/// Opens a state folder, which is made if need be. Gives the catalog that it keeps, and the folder for users' files.
pub(crate) fn open(path: &Path, ctx: &maser_engine::Context) -> Result<(Catalog, PathBuf)> {
    let (folder, listings): (_, Vec<Listing<Record>>) = Folder::open(path).map_err(|error| Error::file(path, error))?;
    let (mut tables, mut restored) = (Tables::new(), Vec::new());
    for Listing { record, root } in listings {
        let failed = |error| Error::file(path, format!("cannot load the table {}: {error}", record.key));
        let (table, stored) = load::load(ctx, &folder, root).map_err(failed)?;
        tables.insert(record.key.clone(), Arc::new(Entry { record: record.clone(), stored: Arc::new(stored) }));
        restored.push((record, table));
    }
    folder.keep_only(&segments(tables.values())).map_err(|error| Error::file(path, error))?;
    let personal = folder.personal();
    Ok((Catalog::kept_by(Arc::new(State { folder, tables: Mutex::new(tables) }), restored), personal))
}

impl Keeper for State {
    fn keep(&self, ctx: &Context, changes: &[Alteration<'_>]) -> maser_actions::Result<()> {
        self.commit(ctx, changes).or_else(|error| {
            ctx.check()?;
            let message = format!("the server could not save the change, so it was not made: {error}");
            Err(maser_actions::Error::of_source(message))
        })
    }

    fn forget(&self, key: &Key) {
        let mut tables = locked(&self.tables);
        // If this fails, the next change leaves the table out of the manifest, and the next start removes its files.
        if let Some(entry) = tables.remove(key)
            && self.publish(&tables, true).is_ok()
        {
            self.folder.remove(&segments([&entry]));
        }
    }
}

impl State {
    fn commit(&self, ctx: &Context, changes: &[Alteration<'_>]) -> io::Result<()> {
        let old = Vec::from_iter(changes.iter().map(|change| locked(&self.tables).get(change.key()).cloned()));
        let (mut new, mut drafts) = (Vec::new(), Vec::new());
        for (change, own) in changes.iter().zip(&old) {
            new.push(match *change {
                Alteration::Store { record, table, .. } => {
                    // A table that gets a new name takes its parts along.
                    let moved = changes.iter().zip(&old).find(|(other, _)| matches!(other, Alteration::Remove(_)));
                    let before =
                        own.as_ref().or(moved.filter(|_| changes.len() == 2).and_then(|(_, old)| old.as_ref()));
                    let (stored, draft) = save::save(ctx, &self.folder, table, before.map(|entry| &*entry.stored))?;
                    drafts.push(draft);
                    Some(Arc::new(Entry { record: record.clone(), stored: Arc::new(stored) }))
                }
                Alteration::Amend(record) => {
                    own.as_ref().map(|own| Arc::new(Entry { record: record.clone(), stored: Arc::clone(&own.stored) }))
                }
                Alteration::Remove(_) => None,
            });
        }

        let mut tables = locked(&self.tables);
        let mut next = tables.clone();
        for (change, entry) in changes.iter().zip(&new) {
            match entry {
                Some(entry) => next.insert(change.key().clone(), Arc::clone(entry)),
                None => next.remove(change.key()),
            };
        }
        if let Err(error) = self.publish(&next, drafts.is_empty()) {
            // The new manifest may be in place and only not known to be durable. Its files stay unless that is undone.
            if self.publish(&tables, true).is_err() {
                drafts.into_iter().for_each(folder::Draft::keep);
            }
            return Err(error);
        }
        drafts.into_iter().for_each(folder::Draft::keep);
        *tables = next;
        drop(tables);
        self.folder.remove(&(&segments(old.iter().flatten()) - &segments(new.iter().flatten())));
        Ok(())
    }

    fn publish(&self, tables: &Tables, may_use_reserve: bool) -> io::Result<()> {
        let listings = tables.values().map(|entry| Listing { record: &entry.record, root: entry.stored.root });
        self.folder.publish(&Vec::from_iter(listings), may_use_reserve)
    }
}

fn segments<'a>(entries: impl IntoIterator<Item = &'a Arc<Entry>>) -> BTreeSet<u64> {
    entries.into_iter().flat_map(|entry| entry.stored.segments.keys().copied()).collect()
}
