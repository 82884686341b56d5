//! A cancel that comes as a change is made, or just after it.

use std::sync::Arc;

use maser_actions::TableName;
use maser_engine::{CancelToken, Level, Observer};
use maser_lang::Outcome;

use crate::harness::Bench;

/// Cancels at the first line of the log that has these words.
struct CancelAt(&'static str, CancelToken);

impl Observer for CancelAt {
    fn log(&self, _: Level, text: &str) {
        if text.contains(self.0) {
            self.1.cancel();
        }
    }
}

/// How a program ends that is cancelled at these words, and the tables that it leaves.
#[track_caller]
fn cancelled_at(bench: &mut Bench, words: &'static str, program: &str) -> String {
    let (ctx, token) = (bench.session.context().clone(), CancelToken::default());
    let observed = ctx.with_engine(ctx.with_observer(Arc::new(CancelAt(words, token.clone()))));
    bench.session.set_context(observed.with_cancel(token.clone()));
    let (outcome, _) = bench.attempt(program);
    bench.session.set_context(ctx);
    assert!(token.is_cancelled(), "{program}: {outcome:?}");
    format!("{outcome:?}: {}", bench.names())
}

#[test]
fn a_program_that_has_done_all_is_not_reported_as_cancelled() {
    let mut programs = vec![
        "data t; x = 1; run;",
        "data t; x = 1; run; /* done */ * all; run; quit;\n",
        "data t; x = 1;",
        "proc sort data=pay out=t; by amt; run;",
        "%macro m; %if 1 %then %do; data t; x = 1; run; %end; %else %put no; %mend; %m",
        "data _null_; call execute('data t; x = 1; run;'); run;",
    ];
    programs.extend(cfg!(feature = "sql").then_some("proc sql; create table t as select * from pay; quit;"));
    for program in programs {
        assert_eq!(cancelled_at(&mut Bench::new(), "WORK.T has", program), "Completed: WORK.PAY WORK.T", "{program}");
    }
}

#[test]
fn whatever_is_left_to_do_is_cancelled() {
    for rest in ["data u; run;", "title 'a';", "%let a = 1;", "run; proc delete data=t; run;"] {
        let ended = cancelled_at(&mut Bench::new(), "WORK.T has", &format!("data t; x = 1; run; {rest}"));
        assert_eq!(ended, "Cancelled: WORK.PAY WORK.T", "{rest}");
    }
}

#[test]
fn a_table_that_is_moved_is_never_left_in_both_places() {
    let mut bench = Bench::new();
    let ended = cancelled_at(&mut bench, "MEM.PAY has", "proc datasets nolist; copy in=work out=mem move; quit;");
    assert_eq!(ended, "Completed: MEM.PAY");
}

#[test]
fn set_appends_and_drops_in_one_change() {
    let mut bench = Bench::new();
    bench.run("data mem.a mem.b; x = 1; run; table mem.a;");
    let (catalog, ctx, names) =
        (Arc::clone(&bench.catalog), bench.session.context().clone(), [TableName::new("mem", "b")]);
    let other_writer = catalog.begin_update(&ctx, &names).unwrap();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            // Without this the cancel would mostly be seen before the statement is reached.
            std::thread::sleep(std::time::Duration::from_millis(200));
            ctx.cancel_token().cancel();
        });
        bench.attempt("set b / drop;").0
    });
    drop(other_writer);
    ctx.cancel_token().reset();
    assert!(matches!(outcome, Outcome::Cancelled));
    assert_eq!([bench.show("mem.a"), bench.show("mem.b")], ["x | 1.0"; 2]);

    assert_eq!(cancelled_at(&mut bench, "Appended", "table mem.a; set b / drop;"), "Completed: MEM.A WORK.PAY");
    assert_eq!(bench.show("mem.a"), "x | 1.0 | 1.0");
}
