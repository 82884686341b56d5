//! Numbers, text and containers as bytes.

use std::ops::RangeInclusive;

use super::{Pack, Packer, Unpacker, deeper};

macro_rules! pack_numbers {
    ($($number:ty),*) => {$(
        impl Pack for $number {
            fn pack(&self, to: &mut Packer) {
                to.bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
                Some(Self::from_le_bytes(from.bytes(size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}

pack_numbers!(u8, u32, u64, i64, i128, f64);

/// Counts and positions are mostly small, so each byte holds seven bits and says whether more follow.
impl Pack for usize {
    fn pack(&self, to: &mut Packer) {
        let mut rest = *self;
        while rest >= 0x80 {
            to.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        to.bytes.push(rest as u8);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let mut number = 0;
        for shift in (0..Self::BITS).step_by(7) {
            let byte: u8 = from.take()?;
            number |= Self::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}

impl Pack for bool {
    fn pack(&self, to: &mut Packer) {
        to.put(&u8::from(*self));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        from.take::<u8>()?.try_into().ok()
    }
}

impl Pack for char {
    fn pack(&self, to: &mut Packer) {
        to.put(&u32::from(*self));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        Self::from_u32(from.take()?)
    }
}

impl Pack for String {
    fn pack(&self, to: &mut Packer) {
        to.put_text(self);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        from.text().map(str::to_owned)
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, to: &mut Packer) {
        to.put(&self.is_some());
        self.iter().for_each(|value| to.put(value));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        if from.take()? { from.take().map(Some) } else { Some(None) }
    }
}

impl<T: Pack> Pack for Box<T> {
    fn pack(&self, to: &mut Packer) {
        deeper(|| T::pack(self, to));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        deeper(|| from.take().map(Self::new))
    }
}

impl<T: Pack> Pack for Vec<T> {
    fn pack(&self, to: &mut Packer) {
        to.put_all(self);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        let count: usize = from.take()?;
        deeper(|| (0..count).map(|_| from.take()).collect())
    }
}

impl<T: Pack, const N: usize> Pack for [T; N] {
    fn pack(&self, to: &mut Packer) {
        to.put_all(self);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        from.take::<Vec<T>>()?.try_into().ok()
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, to: &mut Packer) {
        to.put(&self.0);
        to.put(&self.1);
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        Some((from.take()?, from.take()?))
    }
}

impl Pack for RangeInclusive<i64> {
    fn pack(&self, to: &mut Packer) {
        to.put(&(*self.start(), *self.end()));
    }

    fn unpack(from: &mut Unpacker<'_>) -> Option<Self> {
        Some(from.take()?..=from.take()?)
    }
}
