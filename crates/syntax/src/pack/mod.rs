//! Trees as bytes, so that another process of the same build can compile them.
//!
//! This is not serde because spans share their source, which must go once, and because a tree may be deeper than a
//! thread's stack allows. Doubles keep every bit.

mod plain;
mod trees;

use std::collections::HashMap;
use std::sync::Arc;

use crate::Source;

/// What can be turned into bytes and back.
pub trait Pack: Sized {
    /// Adds its bytes.
    fn pack(&self, to: &mut Packer);

    /// Reads what [`Self::pack`] wrote; `None` if the bytes are anything else.
    fn unpack(from: &mut Unpacker<'_>) -> Option<Self>;
}

/// The bytes of one value.
pub fn pack(value: &impl Pack) -> Vec<u8> {
    let mut packer = Packer::default();
    value.pack(&mut packer);
    packer.finish()
}

/// The value that [`pack`] was given.
pub fn unpack<T: Pack>(bytes: &[u8]) -> Option<T> {
    let mut unpacker = Unpacker::new(bytes);
    unpacker.take().filter(|_| unpacker.rest.is_empty())
}

/// Gathers the bytes of several values.
#[derive(Default)]
pub struct Packer {
    bytes: Vec<u8>,
    /// The number of each source that has been written, by its address, which holding it keeps its own.
    pub(crate) sources: HashMap<usize, (usize, Arc<Source>)>,
}

impl Packer {
    /// Adds a value.
    pub fn put(&mut self, value: &impl Pack) {
        value.pack(self);
    }

    /// Adds what [`Unpacker::take`] reads as a `Vec`.
    pub fn put_all<T: Pack>(&mut self, values: &[T]) {
        self.put(&values.len());
        deeper(|| values.iter().for_each(|value| value.pack(self)));
    }

    /// Adds what [`Unpacker::text`] reads.
    pub fn put_text(&mut self, text: &str) {
        self.put(&text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// The bytes.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

/// Reads values in the order in which a [`Packer`] was given them.
pub struct Unpacker<'a> {
    rest: &'a [u8],
    pub(crate) sources: Vec<Arc<Source>>,
}

impl<'a> Unpacker<'a> {
    /// Starts at the first of these bytes.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, sources: Vec::new() }
    }

    /// The next value.
    pub fn take<T: Pack>(&mut self) -> Option<T> {
        T::unpack(self)
    }

    /// The next text.
    pub fn text(&mut self) -> Option<&'a str> {
        let length = self.take()?;
        str::from_utf8(self.bytes(length)?).ok()
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }
}

/// Runs one level of a tree.
fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}

/// Implements [`Pack`] for structs, each given with all its fields: `Rename { old, new }`.
#[macro_export]
macro_rules! pack_structs {
    ($($name:ty { $($field:ident),* $(,)? })*) => {$(
        impl $crate::pack::Pack for $name {
            fn pack(&self, to: &mut $crate::pack::Packer) {
                $(to.put(&self.$field);)*
            }

            fn unpack(from: &mut $crate::pack::Unpacker<'_>) -> Option<Self> {
                Some(Self { $($field: from.take()?),* })
            }
        }
    )*};
}

/// Implements [`Pack`] for enums, each given with a pattern for every variant: `Test { While(test), Until(test) }`.
#[macro_export]
macro_rules! pack_enums {
    ($($name:ty { $($variant:ident $(($($item:ident),*))? $({$($field:ident),*})?),* $(,)? })*) => {$(
        const _: () = {
            enum Tag { $($variant),* }

            impl $crate::pack::Pack for $name {
                fn pack(&self, to: &mut $crate::pack::Packer) {
                    match self {$(
                        Self::$variant $(($($item),*))? $({$($field),*})? => {
                            to.put(&(Tag::$variant as u8));
                            $($(to.put($item);)*)?
                            $($(to.put($field);)*)?
                        }
                    )*}
                }

                fn unpack(from: &mut $crate::pack::Unpacker<'_>) -> Option<Self> {
                    let tag: u8 = from.take()?;
                    $(if tag == Tag::$variant as u8 {
                        $($(let $item = from.take()?;)*)?
                        $($(let $field = from.take()?;)*)?
                        return Some(Self::$variant $(($($item),*))? $({$($field),*})?);
                    })*
                    None
                }
            }
        };
    )*};
}
