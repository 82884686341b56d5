//! Cancels, and the loss of either side.

use std::fs;
use std::path::Path;

use crate::harness::{Running, Server, eventually, names, signal};
use crate::relay::Relay;

const START: &str = "libname mem sasiola; libname here '.'; data mem.t; x = 1; run;";
const ENDLESS: &str =
    "data mem.t(replace=yes) here.t; file 't.txt'; put 'new'; output; putlog 'ready'; do while (1); end; run;";

fn start_endless(server: &Server, url: &str, folder: &Path) -> Running {
    fs::write(folder.join("t.txt"), "old").unwrap();
    fs::write(folder.join("p.sas"), format!("{START}{ENDLESS}")).unwrap();
    Running::until_ready(&mut server.client_by(url, folder, &["run", "p.sas"]), "")
}

fn assert_files_unchanged(folder: &Path) {
    assert_eq!(names(folder), ["p.sas", "t.txt"]);
    assert_eq!(fs::read_to_string(folder.join("t.txt")).unwrap(), "old");
}

/// Appending needs the table's turn, so this also shows that the endless step has ended.
fn assert_table_unchanged(server: &Server, folder: &Path) {
    let program = "libname mem sasiola; data mem.t(append=yes); x = 2; run; proc print data=mem.t noobs; run;";
    assert_eq!(server.run(folder, program).ok(), "x\n1\n2\n");
}

#[test]
fn an_interrupt_is_passed_on() {
    for name in ["INT", "TERM"] {
        let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
        let client = start_endless(&server, &server.url, folder.path());
        signal(&client.process, name);
        client.finish("").fails(1, "cancelled; the interrupted step changed nothing");
        assert_files_unchanged(folder.path());
        assert_table_unchanged(&server, folder.path());
    }
}

#[test]
fn a_killed_client_ends_its_step_and_its_session() {
    let (server, folder) = (Server::start(&["--max-sessions", "1"]), tempfile::tempdir().unwrap());
    let mut client = start_endless(&server, &server.url, folder.path());
    server.run(folder.path(), "").fails(1, "at most 1 session");
    client.process.kill().unwrap();
    server.await_log("outcome=cancelled");
    eventually(|| server.run(folder.path(), "libname mem sasiola; table mem.t; numrows;").out == "_Rows_\n1\n");
    assert_eq!(fs::read_to_string(folder.path().join("t.txt")).unwrap(), "old");
    assert!(!folder.path().join("t.parquet").exists());
}

#[test]
fn a_cut_connection_is_reported_and_changes_nothing() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let relay = Relay::to(server.port(), str::to_owned);
    let client = start_endless(&server, &relay.url, folder.path());
    relay.cut();
    client.finish("").fails(1, "lost the connection");
    assert_files_unchanged(folder.path());
    assert_table_unchanged(&server, folder.path());
}

#[test]
fn a_server_that_stops_says_so() {
    let (mut server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let client = start_endless(&server, &server.url, folder.path());
    signal(&server.process, "TERM");
    client.finish("").fails(1, "the server was stopped");
    assert!(server.process.wait().unwrap().success());
    assert_files_unchanged(folder.path());
}

#[test]
fn a_shell_learns_of_a_dead_server_at_its_next_entry() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let shell = Running::until_ready(&mut server.client(folder.path(), &[]), "%put ready;\n");
    drop(server);
    shell.finish("%put more;\n").fails(1, "the server or the network went down");
}

#[test]
fn an_idle_shell_outlasts_the_session_timeout() {
    let (server, folder) = (Server::start(&["--session-timeout", "1"]), tempfile::tempdir().unwrap());
    let relay = Relay::to(server.port(), str::to_owned);
    let shell =
        Running::until_ready(&mut server.client_by(&relay.url, folder.path(), &[]), "%let a=kept; %put ready;\n");
    let [sent, _] = relay.carried();
    eventually(|| relay.carried()[0] > sent);
    shell.finish("%put &a;\n").fails(0, "kept");
}
