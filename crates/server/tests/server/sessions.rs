//! Whose a session is, and how it ends.

use std::time::Duration;

use serde_json::json;

use crate::harness::*;

#[test]
fn a_session_and_a_personal_caslib_are_one_users() {
    let server = start(|_| {});
    let (ann, bob) = (Client::of(&server, "ann"), Client::of(&server, "bob"));
    ann.code("data mine(promote=yes); x = 1; run;");
    let intruder = Client { session: ann.session.clone(), ..bob.clone() };
    intruder.status().assert_refused(404, "no such session");
    intruder.call("table.fetch", json!({ "table": "mine" })).assert_refused(404, "no such session");
    intruder.request("DELETE", &format!("/cas/sessions/{}", ann.session), b"").assert_refused(404, "no such session");
    bob.call("table.fetch", json!({ "table": "mine" })).assert_failed("does not exist");
    assert!(!bob.call("session.listSessions", json!({})).text.contains(&ann.session));
    assert_eq!(Client::of(&server, "ann").run("simple.numRows", json!({ "table": "mine" }))["numrows"], 1);
    assert_eq!(ann.status().json, json!({ "uuid": ann.session, "isIdle": true }));
}

#[test]
fn only_its_creator_changes_a_shared_table() {
    let server = start(|_| {});
    let (ann, bob) = (Client::of(&server, "ann"), Client::of(&server, "bob"));
    ann.code("data public.t(promote=yes); x = 1; run;");
    let table = json!({ "caslib": "public", "name": "t" });
    bob.call("table.dropTable", table.clone()).assert_failed("ann");
    bob.call("table.update", json!({ "table": table, "set": { "var": "x", "value": "2" } })).assert_failed("ann");
    assert_eq!(bob.run("table.fetch", json!({ "table": table }))["Fetch"]["rows"], json!([[1, 1.0]]));
    ann.run("table.dropTable", table);
}

#[test]
fn a_long_action_holds_up_no_other_session() {
    let server = start(|options| options.threads = 1);
    let (busy, other) = (Client::of(&server, "ann"), Client::of(&server, "ann"));
    let _waiting = busy.start_endless_step();
    other.code("data t; do x = 1 to 5; output; end; run;");
    assert_eq!(other.run("simple.numRows", json!({ "table": "t" }))["numrows"], 5);
    assert_eq!(busy.status().json["isIdle"], false);
}

#[test]
fn an_action_is_cancelled_when_its_client_hangs_up() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    client.code("data t; x = 1; run;");
    drop(client.start_endless_step());
    assert_eq!(client.run("simple.numRows", json!({ "table": "t" }))["numrows"], 1);
}

#[test]
fn ending_a_session_ends_its_step_and_frees_its_place() {
    let server = start(|options| options.limits.sessions = 1);
    let client = Client::of(&server, "ann");
    let waiting = client.start_endless_step();
    client.run("session.endSession", json!({}));
    Reply::of(waiting).assert_failed("cancelled");
    client.call("ping", json!({})).assert_refused(404, "no such session");
    eventually(|| client.open().status == 200);
}

#[test]
fn an_idle_session_ends_with_its_tables() {
    let budget = maser_engine::Budget::new(1 << 30);
    let server = start(|options| (options.budget, options.limits.sessions) = (budget.clone(), 1));
    let client = Client::of(&server, "ann");
    client.code("data t; do x = 1 to 1000; output; end; run;");
    assert!(budget.used() >= 8000);
    client.run("session.timeout", json!({ "time": 1 }));
    eventually(|| client.open().status == 200);
    client.status().assert_refused(404, "idle");
    assert_eq!(budget.used(), 0);

    let server = start(|options| (options.limits.idle, options.limits.sessions) = (Duration::from_millis(1), 1));
    let client = Client::of(&server, "ann");
    eventually(|| client.open().status == 200);
}

#[test]
fn a_stop_answers_the_actions_that_it_cancels() {
    let (server, log) = logged();
    let waiting = Client::of(&server, "ann").start_endless_step();
    server.stop();
    Reply::of(waiting).assert_failed("cancelled");
    assert!(log.0.lock().unwrap().contains("outcome=cancelled"));
}

#[test]
fn the_log_has_a_line_for_each_action_and_no_secret() {
    let (server, log) = logged();
    let client = Client::of(&server, "ann");
    client.code("data hush; x = 'hush'; put x; run;");
    client.call("fetch", json!({ "table": "hush2" }));
    client.call("hush", json!({}));
    Client::with(&server, &basic("hush", "hush")).open();
    let log = log.0.lock().unwrap().clone();
    for line in ["dataStep.runCode outcome=ok", "table.fetch outcome=error", "unknown outcome=error", "refused=401"] {
        assert_eq!(log.matches(line).count(), 1, "{line} in {log}");
    }
    assert!(!["hush", server.password().unwrap(), &client.session].iter().any(|secret| log.contains(secret)), "{log}");
}

#[test]
fn a_session_may_be_idle_for_a_week_at_most() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    client.run("session.timeout", json!({ "time": 604_800 }));
    client.call("session.timeout", json!({ "time": 604_801 })).assert_failed("from 1 to 604800");
}
