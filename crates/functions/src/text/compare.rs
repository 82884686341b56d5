//! How texts differ, and how they sound.

use super::case::upper;
use super::characters::Modifiers;
use super::edit::inside_name_literal;
use super::slice;
use crate::Param::{Any, Padded, Text};
use crate::call::{DONE, Outcome, trim};
use crate::{Call, Fault, Function};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::number("compare", &[Padded, Padded, Text], 2, compare),
    Function::number("complev", &[Padded, Padded, Any, Any], 2, complev),
    Function::text("soundex", &[Text], 1, soundex),
];

/// An edit distance takes time in proportion to the product of two lengths.
const MAX_DISTANCE_BYTES: usize = 32_767;
/// Up to this product it takes too little time for a cancel to matter.
const BRIEF_CELLS: usize = 1 << 24;

/// The first two arguments without trailing blanks, after the modifiers: L drops leading blanks, N reads name
/// literals, I and N ignore case, and a colon cuts the longer to the length of the shorter.
fn operands<'s>(call: &'s mut Call<'_>, modifiers: &str) -> Result<[&'s str; 2], Fault> {
    let modifiers = Modifiers::parse(modifiers, const { Modifiers::of(b"iln:") })?;
    let mut texts = [call.padded(0), call.padded(1)];
    for (text, scratch) in texts.iter_mut().zip(&mut call.site.texts) {
        if modifiers.has(b'l') {
            *text = text.trim_start_matches(' ');
        }
        if modifiers.has(b'i') || modifiers.has(b'n') {
            scratch.clear();
            match inside_name_literal(trim(text)).filter(|_| modifiers.has(b'n')) {
                Some(name) => scratch.extend(name.map(upper)),
                None => scratch.extend(text.chars().map(upper)),
            }
            *text = scratch;
        }
    }
    let length = if modifiers.has(b':') { texts[0].len().min(texts[1].len()).max(1) as i64 } else { i64::MAX };
    Ok(texts.map(|text| trim(slice(text, 0, length))))
}

/// The position of the first difference, negative if the first text sorts lower.
fn compare(call: &mut Call<'_>) -> Outcome {
    let modifiers = call.text(2);
    let texts = operands(call, modifiers)?;
    let bytes_at = |offset: usize| texts.map(|text| text.as_bytes().get(offset).copied().unwrap_or(b' '));
    let difference = (0..texts[0].len().max(texts[1].len())).find_map(|offset| {
        let [left, right] = bytes_at(offset);
        (left != right).then(|| (offset + 1) as f64 * if left < right { -1.0 } else { 1.0 })
    });
    Ok(difference.unwrap_or(0.0))
}

fn complev(call: &mut Call<'_>) -> Outcome {
    let (cutoff, modifiers) = (call.number(2), call.padded_or(2, call.padded(3)));
    let [left, right] = operands(call, modifiers)?;
    if left.len().max(right.len()) > MAX_DISTANCE_BYTES {
        return Err(Fault::Fatal(format!("an edit distance takes texts of at most {MAX_DISTANCE_BYTES} bytes")));
    }
    let distance = if left.len() * right.len() <= BRIEF_CELLS {
        strsim::levenshtein(left, right)
    } else {
        let (left, right) = (left.to_owned(), right.to_owned());
        let bytes = size_of::<usize>() * (left.len() + right.len());
        call.env.supervisor.aside(bytes, move |_| strsim::levenshtein(&left, &right))?
    } as f64;
    Ok(if cutoff >= 0.0 { distance.min(cutoff) } else { distance })
}

/// SAS's form, which is neither cut nor filled to four characters.
fn soundex(call: &mut Call<'_>) -> Outcome {
    let class = |letter| match letter {
        'B' | 'F' | 'P' | 'V' => Some('1'),
        'C' | 'G' | 'J' | 'K' | 'Q' | 'S' | 'X' | 'Z' => Some('2'),
        'D' | 'T' => Some('3'),
        'L' => Some('4'),
        'M' | 'N' => Some('5'),
        'R' => Some('6'),
        _ => None,
    };
    let mut letters = call.stripped(0).chars().map(upper);
    let Some(first) = letters.next() else { return DONE };
    let mut previous = class(first);
    let digits = letters.map(class).filter(|&next| std::mem::replace(&mut previous, next) != next).flatten();
    call.put_chars([first].into_iter().chain(digits))
}
