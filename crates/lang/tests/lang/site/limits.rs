//! The threads and sessions that a program may start, and their end.

use super::{Server, assert_refused};

#[test]
fn a_user_has_a_limited_number_of_tasks_and_sessions_in_all_programs() {
    let server = Server::new();
    let sign_on = |count| format!("%macro m; %do i=1 %to {count}; signon t&i; %end; %mend; %m");
    let mut programs = [server.login("ann"), server.login("ann")];
    programs.iter_mut().for_each(|ann| _ = ann.run(&sign_on(256)));
    let (mut ann, more) = (server.login("ann"), ["signon a;", "proc cas; table.caslibInfo; quit;"]);
    assert_refused(&mut ann, "a user can have at most 512 CAS sessions and tasks", &more);
    server.login("bob").run(more[0]);
    drop(programs);
    more.iter().for_each(|program| _ = ann.run(program));
}

#[test]
fn endless_jobs_and_tasks_end_with_their_program() {
    let server = Server::new();
    let mut ann = server.login("ann");
    let entered = ann.enter(
        "signon a; rsubmit a wait=no; data _null_; do while (1); end; run; endrsubmit;
         cas busy; proc cas; dataStep.runCode async='j' / code='data t; do while (1); end; run;'; run;",
    );
    assert!(entered.errors.is_empty());
    drop(ann);
    assert!(!server.login("ann").run("proc cas; session.listSessions; quit;")[0].contains("BUSY"));
}

#[test]
fn what_a_session_assigns_is_limited_in_all() {
    let server = Server::new();
    for statement in [r#"options set=v&i "&long""#, r#"filename f&i "&long""#] {
        let mut ann = server.login("ann");
        ann.session.set_variable("long", &"x".repeat(1 << 20)).unwrap();
        let program = format!("%macro m; %do i=1 %to 17; {statement}; %end; %mend; %m");
        assert_refused(&mut ann, "may take at most 16 MiB", &[&program]);
    }
}
