//! The replacement of `s/pattern/replacement/`.

use super::perl::Groups;
use crate::Fault;
use crate::call::check_length;
use crate::text::case::{lower, upper};

pub(super) enum Piece {
    Literal(String),
    Group(usize),
    /// `\u` or `\l`.
    CaseOfNext(Case),
    /// `\U` or `\L`, or with `None` the `\E` that ends them.
    CaseOfRest(Option<Case>),
}

type Case = fn(char) -> char;

pub(super) fn pieces(mut replacement: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some((piece, rest)) = first_piece(replacement) {
        match (pieces.last_mut(), piece) {
            (Some(Piece::Literal(text)), Piece::Literal(more)) => text.push_str(&more),
            (_, piece) => pieces.push(piece),
        }
        replacement = rest;
    }
    pieces
}

fn first_piece(replacement: &str) -> Option<(Piece, &str)> {
    let mut chars = replacement.chars();
    let literal = |character: char| Piece::Literal(character.into());
    let piece = match chars.next()? {
        '$' => return Some(group_reference(chars.as_str()).unwrap_or((literal('$'), chars.as_str()))),
        '\\' => match chars.next().unwrap_or('\\') {
            digit @ '1'..='9' => Piece::Group(digit as usize - '0' as usize),
            'u' => Piece::CaseOfNext(upper),
            'l' => Piece::CaseOfNext(lower),
            'U' => Piece::CaseOfRest(Some(upper)),
            'L' => Piece::CaseOfRest(Some(lower)),
            'E' => Piece::CaseOfRest(None),
            'n' => literal('\n'),
            'r' => literal('\r'),
            't' => literal('\t'),
            'x' if let Some(code) = chars.as_str().get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) => {
                chars.nth(1);
                literal(code.into())
            }
            other => literal(other),
        },
        other => literal(other),
    };
    Some((piece, chars.as_str()))
}

/// Reads what follows a dollar sign: `1`, `{1}`, or `&` for the whole match.
fn group_reference(text: &str) -> Option<(Piece, &str)> {
    if let Some(rest) = text.strip_prefix('&') {
        return Some((Piece::Group(0), rest));
    }
    let braced = text.strip_prefix('{');
    let number = braced.unwrap_or(text);
    let (digits, rest) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
    Some((Piece::Group(digits.parse().ok()?), if braced.is_some() { rest.strip_prefix('}')? } else { rest }))
}

pub(super) fn expand(pieces: &[Piece], text: &str, groups: &Groups, out: &mut String) -> Result<(), Fault> {
    let (mut case_of_next, mut case_of_rest) = (None, None);
    for piece in pieces {
        let part = match piece {
            Piece::Literal(literal) => literal.as_str(),
            Piece::Group(number) => groups.get(*number).cloned().flatten().and_then(|at| text.get(at)).unwrap_or(""),
            Piece::CaseOfNext(case) => {
                case_of_next = Some(case);
                continue;
            }
            Piece::CaseOfRest(case) => {
                case_of_rest = case.as_ref();
                continue;
            }
        };
        out.extend(part.chars().map(|next| case_of_next.take().or(case_of_rest).map_or(next, |case| case(next))));
        check_length(out.len())?;
    }
    Ok(())
}
