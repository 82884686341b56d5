//! Sizes in words.

use bytesize::ByteSize;
use indicatif::HumanCount;

/// A size both exact and rounded.
pub fn size(bytes: u64) -> String {
    let rounded = if bytes < bytesize::KIB { String::new() } else { format!(" ({})", ByteSize(bytes)) };
    format!("{} bytes{rounded}", HumanCount(bytes))
}
