//! Variables and definitions by name, with the memory that they take.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use super::code::{Definition, Operation};
use super::symbols::Value;

/// About what an entry takes besides its texts.
const ENTRY_BYTES: usize = 256;

/// The variables of one scope.
#[derive(Default)]
pub(super) struct Table {
    values: BTreeMap<String, Value>,
    bytes: usize,
}

pub(super) fn variable_bytes(name: &str, value: &str) -> usize {
    ENTRY_BYTES + name.len() + value.len()
}

impl Table {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn insert(&mut self, name: String, value: Value) -> Option<Value> {
        let (overhead, length) = (variable_bytes(&name, ""), value.text.text().len());
        let old = self.values.insert(name, value);
        self.bytes += overhead + length;
        self.bytes -= old.as_ref().map_or(0, |old| overhead + old.text.text().len());
        old
    }

    pub(super) fn remove(&mut self, name: &str) -> Option<Value> {
        self.values.remove(name).inspect(|old| self.bytes -= variable_bytes(name, old.text.text()))
    }

    pub(super) fn make_read_only(&mut self, name: &str) {
        if let Some(value) = self.values.get_mut(name) {
            value.is_read_only = true;
        }
    }
}

impl Deref for Table {
    type Target = BTreeMap<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}

/// The macros of a session. Each keeps alive the whole program that it was written in, which counts once.
#[derive(Default)]
pub(super) struct Definitions {
    by_name: BTreeMap<String, Arc<Definition>>,
    /// How many of them each program has, by its address.
    programs: HashMap<usize, usize>,
    bytes: usize,
}

fn program_of(definition: &Definition) -> usize {
    Arc::as_ptr(definition.text.source()).addr()
}

impl Definitions {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// What adding a definition would add.
    pub(super) fn cost(&self, definition: &Definition) -> usize {
        let is_held = self.programs.contains_key(&program_of(definition));
        let program = if is_held { 0 } else { definition.text.source_text().len() };
        ENTRY_BYTES + program + definition.code.operations.len() * size_of::<Operation>()
    }

    pub(super) fn insert(&mut self, definition: Arc<Definition>) {
        self.remove(&definition.name);
        self.bytes += self.cost(&definition);
        *self.programs.entry(program_of(&definition)).or_default() += 1;
        self.by_name.insert(definition.name.clone(), definition);
    }

    /// Tells whether there was one.
    pub(super) fn remove(&mut self, name: &str) -> bool {
        let Some(old) = self.by_name.remove(name) else { return false };
        if let Some(count @ 2..) = self.programs.remove(&program_of(&old)) {
            self.programs.insert(program_of(&old), count - 1);
        }
        self.bytes -= self.cost(&old);
        true
    }
}

impl Deref for Definitions {
    type Target = BTreeMap<String, Arc<Definition>>;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}
