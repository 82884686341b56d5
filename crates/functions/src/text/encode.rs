//! Character codes, escapes and digests.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::Digest;

use crate::Param::{Number, Padded, Text};
use crate::call::{DONE, Outcome, require, unsupported};
use crate::{Call, Fault, Function, binary};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::text("byte", &[Number], 1, |call| {
        let code = u8::try_from(call.whole(0)?).map_err(|_| Fault::Invalid)?;
        call.put_chars([char::from(code)].into_iter())
    })
    .of_code(),
    Function::number("rank", &[Text], 1, |call| Ok(binary::bytes(call.text(0)).next().unwrap_or(b' ').into())),
    Function::text("collate", &[Number; 3], 1, collate),
    Function::text("urlencode", &[Padded], 1, |call| {
        utf8_percent_encode(call.padded(0), URL_ESCAPED).try_fold(0.0, |_, piece| call.put(piece))
    }),
    Function::text("urldecode", &[Padded], 1, urldecode),
    Function::text("htmlencode", &[Padded], 1, |call| {
        let text = call.padded(0);
        substitute(call, text, ENTITIES[..3].iter().copied())
    }),
    Function::text("htmldecode", &[Padded], 1, |call| {
        let text = call.padded(0);
        substitute(call, text, ENTITIES.iter().map(|&(plain, entity)| (entity, plain)))
    }),
    Function::text("md5", &[Padded], 1, digest::<md5::Md5>),
    Function::text("sha256", &[Padded], 1, digest::<sha2::Sha256>),
    Function::text("sha256hex", &[Padded], 1, |call| hex_digest::<sha2::Sha256>(call, 0)),
    Function::text("hashing", &[Text, Padded], 2, |call| match call.keyword(0).bytes() {
        b"md5" => hex_digest::<md5::Md5>(call, 1),
        b"sha1" => hex_digest::<sha1::Sha1>(call, 1),
        b"sha256" => hex_digest::<sha2::Sha256>(call, 1),
        b"sha384" => hex_digest::<sha2::Sha384>(call, 1),
        b"sha512" => hex_digest::<sha2::Sha512>(call, 1),
        _ => Err(unsupported("hashing method", call.stripped(0))),
    }),
];

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

/// HTMLENCODE writes the first three.
const ENTITIES: [(&str, &str); 5] = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")];

/// The ASCII characters from one code to another, or so many of them.
fn collate(call: &mut Call<'_>) -> Outcome {
    let first = call.whole(0)?;
    let last = call.whole_or(1, first + call.whole_or(2, 128)? - 1)?.min(127);
    require((0..=last).contains(&first))?;
    call.put_chars((first as u8..=last as u8).map(char::from))
}

fn urldecode(call: &mut Call<'_>) -> Outcome {
    for (index, piece) in call.padded(0).split('+').enumerate() {
        call.put_blanks(usize::from(index > 0))?;
        call.put(&percent_decode_str(piece).decode_utf8().map_err(|_| Fault::Invalid)?)?;
    }
    DONE
}

fn substitute<'p>(
    call: &mut Call<'_>,
    mut text: &str,
    pairs: impl Iterator<Item = (&'p str, &'p str)> + Clone,
) -> Outcome {
    while let Some(next) = text.chars().next() {
        let unchanged = &text[..next.len_utf8()];
        let (old, new) = pairs.clone().find(|(old, _)| text.starts_with(old)).unwrap_or((unchanged, unchanged));
        call.put(new)?;
        text = &text[old.len()..];
    }
    DONE
}

fn digest_of<D: Digest>(text: &str) -> sha2::digest::Output<D> {
    if text.is_ascii() { D::digest(text) } else { D::digest(binary::bytes(text).collect::<Vec<_>>()) }
}

fn digest<D: Digest>(call: &mut Call<'_>) -> Outcome {
    call.put_chars(digest_of::<D>(call.padded(0)).into_iter().map(binary::character))
}

fn hex_digest<D: Digest>(call: &mut Call<'_>, argument: usize) -> Outcome {
    call.put_chars(digest_of::<D>(call.padded(argument)).into_iter().flat_map(binary::hex_digits))
}
