//! Names, texts and paths as a program or a message spells them.

/// A count with its noun, such as "1 row" or "27,004 rows".
pub fn counted(count: usize, noun: &str) -> String {
    let mut digits = count.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text as a constant in which nothing is resolved.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A name as a program may write it, whatever characters it has.
pub(crate) fn name_literal(name: &str) -> String {
    quoted(name) + "n"
}

/// The path of a file in a folder.
pub(crate) fn path_in(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// Parquet takes the place of SASHDAT.
pub(crate) fn as_parquet(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((stem, ending)) if ending.eq_ignore_ascii_case("sashdat") => format!("{stem}.parquet"),
        _ => name.to_owned(),
    }
}
