//! JSON to the parameters of an action.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use maser_lang::{Dictionary, Value};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::refusal::Refusal;

/// The most arrays and objects inside each other.
const MAX_DEPTH: usize = 64;
/// A value takes far more memory than its JSON, so their number has a limit of its own.
const MAX_VALUES: usize = 1_000_000;
/// What Python writes for numbers that JSON lacks. To SAS they are all missing.
const BARE_WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
/// The string that stands for such a word while the text is parsed. It is a noncharacter, which is no part of text.
const MISSING: &str = "\u{fdd0}";

/// An empty body has no parameters.
pub(super) fn parameters(json: &[u8]) -> Result<Dictionary, Refusal> {
    if json.trim_ascii().is_empty() {
        return Ok(Dictionary::default());
    }
    let (json, count) = (without_bare_words(json), Cell::new(0));
    let mut parser = serde_json::Deserializer::from_slice(&json);
    let value = Reader { depth: 0, count: &count }.deserialize(&mut parser);
    match value.and_then(|value| parser.end().map(|()| value)) {
        Ok(Value::Dictionary(parameters)) => Ok(parameters),
        Ok(_) => Err(Refusal::bad_request("the parameters must be a JSON object")),
        Err(error) => Err(Refusal::bad_request(format!("cannot read the parameters as JSON: {error}"))),
    }
}

fn without_bare_words(json: &[u8]) -> Cow<'_, [u8]> {
    let (mut rewritten, mut copied, mut at, mut is_in_string) = (Vec::new(), 0, 0, false);
    while at < json.len() {
        match json[at] {
            b'\\' => at += 1,
            b'"' => is_in_string = !is_in_string,
            b'N' | b'I' | b'-' if !is_in_string => {
                if let Some(word) = BARE_WORDS.iter().find(|word| json[at..].starts_with(word.as_bytes())) {
                    rewritten.extend([&json[copied..at], b"\"", MISSING.as_bytes(), b"\""].into_iter().flatten());
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    if copied == 0 { json.into() } else { [&rewritten, &json[copied..]].concat().into() }
}

/// Builds values directly, which keeps the order of keys.
#[derive(Clone, Copy)]
struct Reader<'a> {
    depth: usize,
    count: &'a Cell<usize>,
}

impl Reader<'_> {
    fn inside<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format!("values lie more than {MAX_DEPTH} levels deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        if self.count.replace(self.count.get() + 1) == MAX_VALUES {
            return Err(de::Error::custom(format!("there are more than {MAX_VALUES} values")));
        }
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nothing)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(i64::try_from(whole).map_or(Value::Double(whole as f64), Value::Integer))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(if text == MISSING { maser_missing::MISSING.into() } else { text.into() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        let inside = self.inside()?;
        std::iter::from_fn(|| elements.next_element_seed(inside).transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (inside, mut dictionary) = (self.inside()?, Dictionary::default());
        while let Some(key) = entries.next_key::<String>()? {
            if dictionary.get(&key).is_some() {
                return Err(de::Error::custom(format!("the key `{key:.100}` is given twice")));
            }
            dictionary.insert(&key, entries.next_value_seed(inside)?);
        }
        Ok(Value::Dictionary(dictionary))
    }
}

#[cfg(test)]
mod tests {
    use super::parameters;

    #[test]
    fn keys_keep_their_order_and_bare_words_are_missing_outside_strings() {
        let json = br#"{"z":[NaN,-Infinity,-1,9223372036854775806],"a":"NaN \" Infinity\\","m":Infinity}"#;
        let read = maser_lang::Value::Dictionary(parameters(json).unwrap());
        assert_eq!(read.to_string(), r#"{z={.,.,-1,9223372036854775806},a=NaN " Infinity\,m=.}"#);
    }
}
