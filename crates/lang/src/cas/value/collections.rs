//! Arrays and dictionaries. Copies share their contents until one of them changes.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use super::Value;

/// What a dictionary spends on an entry besides its key and value.
const ENTRY_BYTES: usize = 64;

/// What a value would take if nothing in it were shared. Collections keep theirs up to date, so that a limit costs
/// nothing to test.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::cas) struct Weight {
    pub(in crate::cas) bytes: usize,
    /// At least the number of collections that lie inside each other.
    pub(in crate::cas) depth: usize,
}

impl Weight {
    fn add(&mut self, part: &Value, overhead: usize) {
        let part = part.weight();
        self.bytes = self.bytes.saturating_add(part.bytes).saturating_add(overhead);
        self.depth = self.depth.max(part.depth + 1);
    }

    fn subtract(&mut self, part: &Value, overhead: usize) {
        self.bytes = self.bytes.saturating_sub(part.weight().bytes).saturating_sub(overhead);
    }

    fn update<T>(&mut self, part: &mut Value, change: impl FnOnce(&mut Value) -> T) -> T {
        self.subtract(part, 0);
        let result = change(part);
        self.add(part, 0);
        result
    }
}

/// Values in order.
#[derive(Clone, Debug, Default)]
pub struct List(Arc<(Vec<Value>, Weight)>);

impl List {
    pub(in crate::cas) fn weight(&self) -> Weight {
        self.0.1
    }

    pub(in crate::cas) fn push(&mut self, value: Value) {
        let (values, weight) = Arc::make_mut(&mut self.0);
        weight.add(&value, 0);
        values.push(value);
    }

    /// Changes the element at a position counted from 0, up to which the array grows.
    pub(in crate::cas) fn update<T>(&mut self, position: usize, change: impl FnOnce(&mut Value) -> T) -> T {
        (self.len()..=position).for_each(|_| self.push(Value::Nothing));
        let (values, weight) = Arc::make_mut(&mut self.0);
        weight.update(&mut values[position], change)
    }

    pub(in crate::cas) fn remove(&mut self, position: usize) {
        let (values, weight) = Arc::make_mut(&mut self.0);
        weight.subtract(&values.remove(position), 0);
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.0
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let (values, mut weight) = (Vec::from_iter(values), Weight::default());
        values.iter().for_each(|value| weight.add(value, 0));
        Self(Arc::new((values, weight)))
    }
}

/// Values by keys that match in any letter case, in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Dictionary(Arc<Entries>);

#[derive(Clone, Debug, Default)]
struct Entries {
    /// A removal leaves a gap, until half of them are gaps.
    slots: Vec<Option<(Arc<str>, Value)>>,
    /// By key in lower case.
    positions: HashMap<String, usize>,
    weight: Weight,
}

impl Dictionary {
    pub(in crate::cas) fn weight(&self) -> Weight {
        self.0.weight
    }

    pub(in crate::cas) fn len(&self) -> usize {
        self.0.positions.len()
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Value)> {
        self.0.slots.iter().flatten().map(|(key, value)| (key, value))
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.slots[*self.0.positions.get(&key.to_lowercase())?].as_ref().map(|(_, value)| value)
    }

    /// The entry at a position counted from 0.
    pub(in crate::cas) fn entry(&self, position: usize) -> Option<(&Arc<str>, &Value)> {
        if self.len() < self.0.slots.len() {
            return self.iter().nth(position);
        }
        self.0.slots.get(position)?.as_ref().map(|(key, value)| (key, value))
    }

    /// Sets the value of a key.
    pub fn insert(&mut self, key: &str, value: impl Into<Value>) {
        self.update(key, |own| *own = value.into());
    }

    /// Changes the value of a key, which is added if it is new.
    pub(in crate::cas) fn update<T>(&mut self, key: &str, change: impl FnOnce(&mut Value) -> T) -> T {
        let Entries { slots, positions, weight } = Arc::make_mut(&mut self.0);
        let position = *positions.entry(key.to_lowercase()).or_insert_with(|| {
            slots.push(None);
            slots.len() - 1
        });
        let (_, value) = slots[position].get_or_insert_with(|| {
            weight.add(&Value::Nothing, ENTRY_BYTES + 2 * key.len());
            (key.into(), Value::Nothing)
        });
        weight.update(value, change)
    }

    /// Removes a key, and says whether it was there.
    pub fn remove(&mut self, key: &str) -> bool {
        let Entries { slots, positions, weight } = Arc::make_mut(&mut self.0);
        let Some((key, value)) = positions.remove(&key.to_lowercase()).and_then(|at| slots[at].take()) else {
            return false;
        };
        weight.subtract(&value, ENTRY_BYTES + 2 * key.len());
        if 2 * positions.len() < slots.len() {
            *self = self.iter().map(|(key, value)| (key, value.clone())).collect();
        }
        true
    }
}

impl<K: AsRef<str>> FromIterator<(K, Value)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let mut dictionary = Self::default();
        entries.into_iter().for_each(|(key, value)| dictionary.insert(key.as_ref(), value));
        dictionary
    }
}
