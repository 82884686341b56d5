//! Actions on the session itself.

use std::time::Duration;

use super::{Action, ActionSet, Call, Kind, Parameter};
use crate::cas::session::{LOCALE, numbered_identifier};
use crate::cas::value::{ResultTable, TEXT, Value};
use crate::{Error, Result};

const MAX_NAME_BYTES: usize = 256;
/// A week. A session that its client has abandoned must end some time.
const MAX_IDLE_SECONDS: u32 = 7 * 24 * 3600;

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
                call.give(&format!("{}:{}", call.session.title(), call.session.number), call.session.identifier());
                Ok(())
            },
        },
        Action {
            name: "sessionName",
            summary: "Sets the name that sessionId and sessionStatus give.",
            parameters: &[Parameter::required("name", Kind::Text)],
            run: |call| short_text(call, "name").map(|name| call.session.set_title(name)),
        },
        Action {
            name: "sessionStatus",
            summary: "Tells the state of the session.",
            parameters: &[],
            run: |call| {
                call.give("state", "Connected");
                call.give("name", call.session.title());
                call.give("caslib", call.session.active_caslib());
                Ok(())
            },
        },
        Action {
            name: "timeout",
            summary: "Sets for how many seconds a server keeps its client's session while that is idle.",
            parameters: &[Parameter::required("time", Kind::Count)],
            run: |call| {
                timeout(call, "time").map(|time| time.into_iter().for_each(|time| call.session.set_timeout(time)))
            },
        },
    ],
};

pub(super) const SESSION_PROPERTIES: ActionSet = ActionSet {
    name: "sessionProp",
    actions: &[
        Action {
            name: "getSessOpt",
            summary: "Gives an option of the session.",
            parameters: &[Parameter::required("name", Kind::Choice("caslib locale metrics timeout"))],
            run: |call| {
                let name = call.arguments.required_text("name")?.to_owned();
                let value: Value = match name.as_str() {
                    "caslib" => call.session.active_caslib().into(),
                    "metrics" => call.session.logs_metrics().into(),
                    "locale" => call.session.locale().into(),
                    _ => call.session.timeout().map_or(Value::Nothing, |time| (time.as_secs() as usize).into()),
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
                Parameter::new("locale", Kind::Text),
                Parameter::new("timeOut", Kind::Count),
                Parameter::inert("logFlushTime"),
                Parameter::inert("maxTableMem"),
                Parameter::inert("messageLevel"),
                Parameter::inert("nWorkers"),
            ],
            run: set_options,
        },
    ],
};

fn short_text<'a>(call: &'a Call<'_>, name: &str) -> Result<&'a str> {
    let text = Some(call.arguments.required_text(name)?).filter(|text| text.len() <= MAX_NAME_BYTES);
    text.ok_or_else(|| Error::program(format!("{name}= has more than {MAX_NAME_BYTES} bytes")))
}

fn timeout(call: &Call<'_>, name: &str) -> Result<Option<Duration>> {
    match call.arguments.count(name).map(u32::try_from) {
        None => Ok(None),
        Some(Ok(seconds @ 1..=MAX_IDLE_SECONDS)) => Ok(Some(Duration::from_secs(seconds.into()))),
        Some(_) => Err(Error::program(format!("{name}= must be from 1 to {MAX_IDLE_SECONDS} seconds"))),
    }
}

fn set_options(call: &mut Call<'_>) -> Result<()> {
    let (arguments, session, time) = (&call.arguments, call.session, timeout(call, "timeOut")?);
    let locale = arguments.value("locale").map(|_| short_text(call, "locale")).transpose()?;
    arguments.text("caslib").map_or(Ok(()), |caslib| session.activate(caslib))?;
    arguments.flag("metrics").into_iter().for_each(|is_on| session.set_metrics(is_on));
    time.into_iter().for_each(|time| session.set_timeout(time));
    if let Some(locale) = locale {
        session.set_locale(locale);
        if !locale.replace('-', "_").eq_ignore_ascii_case(LOCALE) {
            call.workspace.warn(&format!("Messages and formats are those of {LOCALE} in the locale {locale} too."));
        }
    }
    Ok(())
}

fn list_sessions(call: &mut Call<'_>) -> Result<()> {
    let sessions = call.session.server.sessions();
    // Whoever knows a client's identifier can take over its session, so others go by their numbers.
    let row = |(label, number): (String, u64)| match number == call.session.number {
        true => [call.session.title(), call.session.identifier(), "Connected".to_owned()].map(Value::from),
        false => [label, numbered_identifier(number), "Connected".to_owned()].map(Value::from),
    };
    let rows = Vec::from_iter(sessions.into_iter().map(row));
    let columns = [("SessionName", TEXT), ("UUID", TEXT), ("State", TEXT)];
    ResultTable::of_rows("Session", "Sessions", &columns, rows).map(|table| call.give_table(table))
}
