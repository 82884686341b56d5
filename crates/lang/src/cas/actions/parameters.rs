//! What an action declares of its parameters, and the arguments that fit that.

use maser_syntax::vocabulary::words;

use crate::cas::value::{Dictionary, Value};
use crate::{Error, Result};

pub(in crate::cas) struct Parameter {
    pub(in crate::cas) name: &'static str,
    /// Other spellings, with blanks between them.
    aliases: &'static str,
    pub(in crate::cas) kind: Kind,
    pub(super) is_required: bool,
    pub(super) role: Option<Role>,
}

/// What a client may put in a parameter when it is given a table.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// The table with its chosen rows and columns.
    Input,
    Output,
    TableName,
    Caslib,
}

pub(in crate::cas) enum Kind {
    Flag,
    /// A whole number that is not negative.
    Count,
    /// A whole number, which arrives as 0 if it is negative.
    Position,
    Number,
    Text,
    /// Text that chooses rows. Nil arrives as a blank, where any other parameter would be left out.
    Condition,
    /// One of these words, which arrives in lower case.
    Choice(&'static str),
    /// An array, for which one element may stand.
    List(&'static Kind),
    /// A dictionary, for which the value of its first parameter may stand.
    Record(&'static [Parameter]),
    Any,
    /// Any value, which cannot change a result.
    Inert,
}

impl Parameter {
    /// Takes every parameter that is not declared.
    pub(super) const OTHERS: Self = Self::new("*", Kind::Any);

    pub(super) const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, aliases: "", kind, is_required: false, role: None }
    }

    pub(super) const fn required(name: &'static str, kind: Kind) -> Self {
        Self { name, aliases: "", kind, is_required: true, role: None }
    }

    pub(super) const fn inert(name: &'static str) -> Self {
        Self::new(name, Kind::Inert)
    }

    pub(super) const fn alias(mut self, aliases: &'static str) -> Self {
        self.aliases = aliases;
        self
    }

    pub(super) const fn role(mut self, role: Role) -> Self {
        self.role = Some(role);
        self
    }
}

/// The parameter that `key` names among those of `owner`.
pub(in crate::cas) fn parameter(declared: &'static [Parameter], owner: &str, key: &str) -> Result<&'static Parameter> {
    let is_named = |parameter: &&Parameter| {
        parameter.name == Parameter::OTHERS.name
            || words(parameter.aliases).chain([parameter.name]).any(|name| name.eq_ignore_ascii_case(key))
    };
    declared.iter().find(is_named).ok_or_else(|| {
        let effective = declared.iter().filter(|parameter| !matches!(parameter.kind, Kind::Inert));
        let names: Vec<&str> = effective.map(|parameter| parameter.name).collect();
        let help = if names.is_empty() { "it takes none".to_owned() } else { format!("it takes {}", names.join(", ")) };
        Error::program(format!("{key}= is not a parameter of {owner}"))
            .suggesting(key, declared.iter().map(|parameter| parameter.name))
            .with_help(help)
    })
}

impl Kind {
    /// What reflection calls it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Flag => "boolean",
            Self::Count | Self::Position => "int64",
            Self::Number => "double",
            Self::Text | Self::Condition | Self::Choice(_) => "string",
            Self::List(_) | Self::Record(_) => "value_list",
            Self::Any | Self::Inert => "any",
        }
    }

    /// The value in this kind's one form. `path` names the parameter in messages.
    fn conform(&self, value: &Value, path: &str) -> Result<Value> {
        let word = || value.text().map(|text| text.trim().to_lowercase()).unwrap_or_default();
        let conformed = match (self, value) {
            (Self::Any | Self::Inert, _) => Ok(value.clone()),
            (Self::List(kind), _) => {
                return value
                    .elements()
                    .iter()
                    .map(|element| kind.conform(element, path))
                    .collect::<Result<_>>()
                    .map(Value::List);
            }
            (Self::Record(declared), _) => {
                let given = match (value, value.elements()) {
                    (Value::Dictionary(given), _) | (_, [Value::Dictionary(given)]) => given.clone(),
                    (_, elements) => elements
                        .iter()
                        .zip(1..)
                        .map(|(value, number)| (usize::to_string(&number), value.clone()))
                        .collect(),
                };
                return Arguments::conform(&given, declared, path).map(|arguments| Value::Dictionary(arguments.0));
            }
            (Self::Flag, _) => match word().as_str() {
                "true" | "yes" | "1" => Ok(true.into()),
                "false" | "no" | "0" => Ok(false.into()),
                _ => Err(value.unlike("true or false")),
            },
            (Self::Position, _) if value.number().is_ok_and(|number| number < 0.0) => Ok(Value::Integer(0)),
            (Self::Count | Self::Position, _) => {
                value.count().map(|count| Value::Integer(count.try_into().unwrap_or(i64::MAX)))
            }
            (Self::Number, _) => value.number().map(Value::Double),
            (Self::Condition, Value::Nothing) => Ok("".into()),
            (Self::Text | Self::Condition, _) => value.text().map(Value::Text),
            (Self::Choice(choices), _) => {
                let word = if let Value::Boolean(truth) = value {
                    if *truth { "yes" } else { "no" }.to_owned()
                } else {
                    word()
                };
                let choice = words(choices).find(|choice| *choice == word).map(Value::from);
                choice.ok_or_else(|| value.unlike(&format!("one of {}", Vec::from_iter(words(choices)).join(", "))))
            }
        };
        conformed.map_err(|error| Error::program(format!("in {path}=, {}", error.message())))
    }
}

/// Parameters that fit their declaration, under their declared names. So a getter finds its kind or nothing.
#[derive(Clone, Default)]
pub(in crate::cas) struct Arguments(pub(super) Dictionary);

impl Arguments {
    pub(super) fn conform(given: &Dictionary, declared: &'static [Parameter], owner: &str) -> Result<Self> {
        let mut conformed = Dictionary::default();
        for (key, value) in given.iter() {
            // A value without a key stands first, and is the first parameter's.
            let parameter = match declared.first() {
                Some(first) if &**key == "1" => first,
                _ => parameter(declared, owner, key)?,
            };
            if matches!(value, Value::Nothing) && !matches!(parameter.kind, Kind::Condition) {
                continue;
            }
            let name = if parameter.name == Parameter::OTHERS.name { key } else { parameter.name };
            if conformed.get(name).is_some() {
                return Err(Error::program(format!("{name}= of {owner} is given twice")));
            }
            conformed.insert(name, parameter.kind.conform(value, &format!("{owner}.{name}"))?);
        }
        match declared.iter().find(|parameter| parameter.is_required && conformed.get(parameter.name).is_none()) {
            Some(lacking) => Err(Error::program(format!("{owner} needs {}=", lacking.name))),
            None => Ok(Self(conformed)),
        }
    }

    pub(super) fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        self.value(name).map(Value::is_true)
    }

    /// A flag that is off unless it is given.
    pub(super) fn is_set(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub(super) fn count(&self, name: &str) -> Option<usize> {
        self.value(name)?.count().ok()
    }

    pub(super) fn number(&self, name: &str) -> Option<f64> {
        self.value(name)?.number().ok()
    }

    /// Blank text counts as none.
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        match self.value(name)? {
            Value::Text(text) if !text.trim().is_empty() => Some(text),
            _ => None,
        }
    }

    /// The text of a required parameter.
    pub(super) fn required_text(&self, name: &str) -> Result<&str> {
        self.text(name).map(str::trim_end).ok_or_else(|| Error::program(format!("{name}= is blank")))
    }

    /// The text of a parameter that may be left out, but not blank.
    pub(super) fn filled_text(&self, name: &str) -> Result<Option<&str>> {
        self.value(name).map(|_| self.required_text(name)).transpose()
    }

    pub(super) fn record(&self, name: &str) -> Option<Self> {
        self.records(name).pop()
    }

    pub(super) fn list(&self, name: &str) -> &[Value] {
        self.value(name).map_or(&[], Value::elements)
    }

    pub(super) fn texts(&self, name: &str) -> Vec<String> {
        self.list(name).iter().map(|value| value.to_string().trim_end().to_owned()).collect()
    }

    pub(super) fn records(&self, name: &str) -> Vec<Self> {
        let record =
            |value: &Value| if let Value::Dictionary(entries) = value { Some(Self(entries.clone())) } else { None };
        self.list(name).iter().filter_map(record).collect()
    }

    /// The `name` of each record of a list.
    pub(super) fn names(&self, name: &str) -> Vec<String> {
        self.records(name).iter().flat_map(|record| record.texts("name")).collect()
    }
}
