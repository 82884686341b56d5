//! Descriptions of the actions, for people and for clients. All come from the actions' own declarations.

use maser_syntax::vocabulary::words;

use super::builtins::dictionary;
use super::input::TABLE_FIELDS;
use super::output::OUTPUT;
use super::{Action, Call, Kind, Parameter, Role, SETS, find, find_set};
use crate::cas::value::{COUNT, Dictionary, ResultTable, TEXT, Value};
use crate::{Error, Result};

const CHOICE: &[Parameter] = &[
    Parameter::new("action", Kind::Text),
    Parameter::new("actionSet", Kind::Text),
    Parameter::inert("showHidden"),
    Parameter::inert("showLabels"),
    Parameter::inert("verbose"),
];

pub(super) const HELP: Action =
    Action { name: "help", summary: "Lists actions, or the parameters of one.", parameters: CHOICE, run: help };

pub(super) const REFLECT: Action = Action {
    name: "reflect",
    summary: "Describes actions and their parameters as values.",
    parameters: CHOICE,
    run: reflect,
};

pub(super) const COMMON: Action = Action {
    name: "casCommon",
    summary: "Declares what describes a table that is read, and one that is written.",
    parameters: &[Parameter::new("casTable", Kind::Record(TABLE_FIELDS)), Parameter::new("casOutTable", OUTPUT)],
    run: |_| Err(Error::program("casCommon only declares parameters").with_help("builtins.reflect shows them")),
};

/// The sets that `action=` or `actionSet=` asks for, each with its actions that are meant.
fn chosen(call: &Call<'_>) -> Result<Vec<(&'static str, &'static [Action])>> {
    Ok(match (call.arguments.text("action"), call.arguments.text("actionSet")) {
        (Some(action), _) => find(action).map(|(set, action)| vec![(set.name, std::slice::from_ref(action))])?,
        (None, Some(set)) => find_set(set).map(|set| vec![(set.name, set.actions)])?,
        (None, None) => SETS.iter().map(|set| (set.name, set.actions)).collect(),
    })
}

fn help(call: &mut Call<'_>) -> Result<()> {
    for (set, actions) in chosen(call)? {
        let table = match actions {
            [action] if call.arguments.text("action").is_some() => {
                let row =
                    |own: &Parameter| [own.name.into(), own.kind.name().into(), Value::Integer(own.is_required.into())];
                let (title, columns) = (
                    format!("Parameters of {set}.{}", action.name),
                    [("name", TEXT), ("type", TEXT), ("required", COUNT)],
                );
                ResultTable::of_rows(action.name, &title, &columns, action.parameters.iter().map(row))?
            }
            _ => {
                let rows = actions.iter().map(|action| [action.name, action.summary].map(Value::from));
                ResultTable::of_rows(set, &format!("Actions of {set}"), &[("name", TEXT), ("description", TEXT)], rows)?
            }
        };
        call.give_table(table);
    }
    Ok(())
}

/// The sets have numbers for keys, since clients take them as an array.
fn reflect(call: &mut Call<'_>) -> Result<()> {
    let action = |action: &Action| {
        dictionary([
            ("name", action.name.into()),
            ("desc", action.summary.into()),
            ("params", reflected(action.parameters)),
        ])
    };
    for (position, (set, actions)) in chosen(call)?.into_iter().enumerate() {
        let actions = Value::List(actions.iter().map(action).collect());
        let described = dictionary([("name", set.into()), ("label", set.into()), ("actions", actions)]);
        call.give(&(position + 1).to_string(), described);
    }
    Ok(())
}

fn reflected(parameters: &[Parameter]) -> Value {
    let described = |Parameter { name, kind, is_required, role, .. }: &Parameter| {
        let mut entries = Dictionary::from_iter([("name", Value::from(*name)), ("parmType", kind.name().into())]);
        entries.insert("isRequired", *is_required);
        role.iter().for_each(|role| entries.insert(role.flag(), true));
        match if let Kind::List(element) = kind { element } else { kind } {
            Kind::Record(fields) => entries.insert("parmList", reflected(fields)),
            Kind::Choice(choices) => entries
                .insert("allowedValues", Value::List(words(choices).map(|word| word.to_uppercase().into()).collect())),
            _ => {}
        }
        Value::Dictionary(entries)
    };
    Value::List(parameters.iter().filter(|parameter| parameter.name != Parameter::OTHERS.name).map(described).collect())
}

impl Role {
    fn flag(self) -> &'static str {
        match self {
            Self::Input => "isTableDef",
            Self::Output => "isOutTableDef",
            Self::TableName => "isTableName",
            Self::Caslib => "isCasLib",
        }
    }
}
