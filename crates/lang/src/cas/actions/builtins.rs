//! Actions that tell of maser and of its other actions.

use super::{Action, ActionSet, Call, Kind, Parameter, SETS, find, find_set, reflection};
use crate::Result;
use crate::cas::value::{COUNT, Dictionary, ResultTable, TEXT, Value};

/// The release of CAS whose ways clients are to expect.
const PROTOCOL_VERSION: &str = "4.00";
const SET_NAME: Parameter = Parameter::required("actionSet", Kind::Text);

pub(super) const SET: ActionSet = ActionSet {
    name: "builtins",
    actions: &[
        Action { name: "about", summary: "Describes maser and the machine.", parameters: &[], run: server_status },
        Action {
            name: "actionSetInfo",
            summary: "Lists the action sets.",
            parameters: &[Parameter::inert("all")],
            run: set_info,
        },
        reflection::COMMON,
        Action {
            name: "echo",
            summary: "Gives its parameters back.",
            parameters: &[Parameter::OTHERS],
            run: |call| {
                call.results.clone_from(&call.arguments.0);
                Ok(())
            },
        },
        reflection::HELP,
        Action {
            name: "listNodes",
            summary: "Lists the machines that take actions.",
            parameters: &[],
            run: |call| node_table(call, "nodelist"),
        },
        Action {
            name: "loadActionSet",
            summary: "Checks that there is an action set. All are always loaded.",
            parameters: &[SET_NAME],
            run: |call| {
                let name = call.arguments.required_text("actionSet")?.to_owned();
                call.workspace.note(&format!("Added action set '{}'.", find_set(&name)?.name));
                call.give("actionset", name);
                Ok(())
            },
        },
        Action { name: "ping", summary: "Does nothing, in the session's turn.", parameters: &[], run: |_| Ok(()) },
        Action {
            name: "queryActionSet",
            summary: "Tells whether there is an action set.",
            parameters: &[SET_NAME],
            run: |call| {
                let name = call.arguments.required_text("actionSet")?.to_owned();
                call.give(&name, find_set(&name).is_ok());
                Ok(())
            },
        },
        Action {
            name: "queryName",
            summary: "Tells which action or action set a name stands for.",
            parameters: &[Parameter::required("name", Kind::Text)],
            run: query_name,
        },
        reflection::REFLECT,
        Action {
            name: "serverStatus",
            summary: "Describes maser and the machine.",
            parameters: &[],
            run: server_status,
        },
    ],
};

pub(super) fn dictionary<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Dictionary(Dictionary::from_iter(entries))
}

fn server_status(call: &mut Call<'_>) -> Result<()> {
    let [name, family] =
        ["SYSSCPL", "SYSSCP"].map(|name| maser_syntax::variable(call.workspace, name).unwrap_or_default().into());
    let system = dictionary([("Hostname", host_name().into()), ("OS Name", name), ("OS Family", family)]);
    call.give(
        "About",
        dictionary([
            ("CAS", "maser".into()),
            ("Version", PROTOCOL_VERSION.into()),
            ("VersionLong", concat!("maser ", env!("CARGO_PKG_VERSION")).into()),
            ("System", system),
        ]),
    );
    let actions: usize = SETS.iter().map(|set| set.actions.len()).sum();
    let server = [[Value::Integer(1), actions.into()]];
    call.give_table(ResultTable::of_rows("server", "Server Status", &[("nodes", COUNT), ("actions", COUNT)], server)?);
    node_table(call, "nodestatus")
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn node_table(call: &mut Call<'_>, name: &str) -> Result<()> {
    let node = [[host_name().into(), "controller".into(), Value::from(call.ctx().threads())]];
    ResultTable::of_rows(name, "Node Status", &[("name", TEXT), ("role", TEXT), ("threads", COUNT)], node)
        .map(|table| call.give_table(table))
}

fn set_info(call: &mut Call<'_>) -> Result<()> {
    let rows = SETS.iter().map(|set| [set.name.into(), Value::Integer(1)]);
    ResultTable::of_rows("setinfo", "Action Sets", &[("actionset", TEXT), ("loaded", COUNT)], rows)
        .map(|table| call.give_table(table))
}

fn query_name(call: &mut Call<'_>) -> Result<()> {
    let name = call.arguments.required_text("name")?;
    match (find_set(name), find(name)) {
        (Ok(set), _) => call.give("actionSet", set.name),
        (_, Ok((set, action))) => {
            call.give("actionSet", set.name);
            call.give("action", action.name);
        }
        _ => {}
    }
    Ok(())
}
