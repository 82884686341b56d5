//! Each kind of program that would never end stops on a cancel.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use maser_engine::{Level, Observer};
use maser_lang::Outcome;

use crate::harness::Bench;

/// Tells when a program logs `go`, just before the part that does not end.
struct Starter(Sender<()>);

impl Observer for Starter {
    fn log(&self, _: Level, text: &str) {
        if text.trim() == "go" {
            _ = self.0.send(());
        }
    }
}

#[track_caller]
fn assert_stops(program: &str) {
    let (starter, started) = channel();
    let mut bench = Bench::new();
    let ctx = bench.session.context().clone();
    let observed = maser_engine::Context::with_observer(&ctx, Arc::new(Starter(starter.clone())));
    bench.session.set_context(maser_actions::Context::new(observed, ctx.files().clone()));
    let (outcome, received) = std::thread::scope(|scope| {
        scope.spawn(move || {
            _ = started.recv();
            // Without this the cancel would mostly be seen before the loop is reached.
            std::thread::sleep(Duration::from_millis(30));
            ctx.cancel_token().cancel();
        });
        let ended = bench.attempt(program);
        _ = starter.send(());
        ended
    });
    assert!(matches!(outcome, Outcome::Cancelled), "{program}: {:?}", received.errors);
}

#[test]
fn macros_stop() {
    for body in [
        "%do %until(0); %end;",
        "%do i = 1 %to 999999999999; %end;",
        "%again: %goto again;",
        "%do %while(1); * a comment; %end;",
        "%do %while(1); data _null_; run; %end;",
        "%macro twice(n); %if &n %then %do; %twice(%eval(&n-1)) %twice(%eval(&n-1)) %end; %mend; %twice(99)",
        "%do %while(1); run; %end;",
        "%put %sysfunc(sleep(1e6, 1));",
        "%put %sysfunc(prxchange(s/a*b|a/c/, -1, %sysfunc(repeat(a, 1e6))));",
    ] {
        assert_stops(&format!("%macro m; %put go; {body} %mend; %m"));
    }
}

#[test]
fn steps_stop() {
    for body in [
        "do until (0); end;",
        "again: link away; goto again; away: return;",
        "do i = 1 to 2; i = 1; end;",
        "dcl hash h(); h.definekey('s'); h.definedone(); s = 'a'; do while (h.replace() = 0); end;",
        "x = sleep(1e6, 1);",
        "do while (1); t = repeat(s, 9); end;",
        "array a{200000} _temporary_; do while (1); x = sum(of a{*}); end;",
        "t = prxchange('s/a*b|a/c/', -1, s);",
        r"x = prxmatch('/(?=\w*\d)a\b/', s);",
    ] {
        assert_stops(&format!("data t; length s t varchar(*); s = repeat('a', 1e6); put 'go'; {body} run;"));
    }
}

#[test]
fn procedures_stop() {
    let endless = "do while (1); end;";
    for program in [
        "proc cas; do i = 1 to 1e15; end; %put go; run;".to_owned(),
        "proc cas; function f(n); if n = 0 then return 0; return f(n-1) + f(n-1); end; x = f(99); %put go; run;".into(),
        "proc cas; x = sleep(1e6); %put go; run;".into(),
        format!("cas s; proc cas; dataStep.runCode / code='data t; {endless} run;'; %put go; run;"),
        format!(
            "cas s; proc cas; runCode async='j' / code='data t; {endless} run;'; x = wait_for_next_action(); %put go; run;"
        ),
        format!("proc iml; %put go; {endless}"),
        "proc iml; %put go; x = sleep(1e6, 1); quit;".into(),
        "proc iml; s = rowcatc(j(1, 1e6, 'a')); %put go; t = prxchange('s/a*b|a/c/', -1, s);".into(),
        format!("data mem.a; set pay; run; table mem.a; %put go; compute x 'x = 1; {endless}';"),
        format!("signon t; %put go; rsubmit; data _null_; {endless} run; endrsubmit;"),
    ] {
        assert_stops(&program);
    }
}
