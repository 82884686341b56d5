//! Actions on the session itself.

use super::{Action, ActionSet, Call, Kind, Parameter};
use crate::Result;
use crate::cas::value::Value;

pub(super) const SESSION: ActionSet = ActionSet {
    name: "session",
    actions: &[
        Action {
            name: "endSession",
            summary: "Ends the session, and drops its tables.",
            parameters: &[],
            run: |call| {
                call.session.end(call.workspace);
                Ok(())
            },
        },
        Action { name: "listSessions", summary: "Lists the sessions.", parameters: &[], run: list_sessions },
        Action {
            name: "metrics",
            summary: "Has the log tell the time of each action.",
            parameters: &[Parameter::new("on", Kind::Flag)],
            run: |call| {
                call.session.set_metrics(call.arguments.flag("on").unwrap_or(true));
                Ok(())
            },
        },
        Action {
            name: "sessionId",
            summary: "Gives the session's identifier, under its name.",
            parameters: &[],
            run: |call| {
                call.give(&format!("{}:{}", call.session.name, call.session.number), call.session.identifier());
                Ok(())
            },
        },
        Action {
            name: "sessionStatus",
            summary: "Tells the state of the session.",
            parameters: &[],
            run: |call| {
                call.give("state", "Connected");
                call.give("name", call.session.name.as_str());
                call.give("caslib", call.session.active_caslib());
                Ok(())
            },
        },
        Action {
            name: "timeout",
            summary: "Has no effect, since a program's sessions last until it ends them.",
            parameters: &[Parameter::inert("time")],
            run: |_| Ok(()),
        },
    ],
};

pub(super) const SESSION_PROPERTIES: ActionSet = ActionSet {
    name: "sessionProp",
    actions: &[
        Action {
            name: "getSessOpt",
            summary: "Gives an option of the session.",
            parameters: &[Parameter::required("name", Kind::Choice("caslib locale metrics"))],
            run: |call| {
                let name = call.arguments.required_text("name")?.to_owned();
                let value: Value = match name.as_str() {
                    "caslib" => call.session.active_caslib().into(),
                    "metrics" => call.session.logs_metrics().into(),
                    _ => "en_US".into(),
                };
                call.give(&name, value);
                Ok(())
            },
        },
        Action {
            name: "setSessOpt",
            summary: "Sets options of the session.",
            parameters: &[
                Parameter::new("caslib", Kind::Text),
                Parameter::new("metrics", Kind::Flag),
                Parameter::new("locale", Kind::Choice("en_us")),
                Parameter::inert("maxTableMem"),
                Parameter::inert("messageLevel"),
                Parameter::inert("nWorkers"),
                Parameter::inert("timeOut"),
            ],
            run: |call| {
                call.arguments.text("caslib").map_or(Ok(()), |caslib| call.session.activate(caslib))?;
                call.arguments.flag("metrics").into_iter().for_each(|is_on| call.session.set_metrics(is_on));
                Ok(())
            },
        },
    ],
};

/// A session's number in the form of a UUID.
fn identifier(number: u64) -> String {
    format!("00000000-0000-4000-8000-{number:012x}")
}

fn list_sessions(call: &mut Call<'_>) -> Result<()> {
    use crate::cas::value::{ResultTable, TEXT};
    let sessions = call.session.server.sessions();
    let rows =
        sessions.into_iter().map(|(label, number)| [label.into(), identifier(number).into(), Value::from("Connected")]);
    let columns = [("SessionName", TEXT), ("UUID", TEXT), ("State", TEXT)];
    ResultTable::of_rows("Session", "Sessions", &columns, rows).map(|table| call.give_table(table))
}
