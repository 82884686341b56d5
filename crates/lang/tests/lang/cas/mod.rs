//! CAS sessions, CASL and the actions.

mod casl;
mod clients;
mod jobs;
mod reshaping;
mod scope;
mod statistics;
mod tables;

use crate::harness::Bench;

/// A bench with the session MAIN, the libref C, and PAY as a table of that session. Notes are off.
fn started() -> Bench {
    let mut bench = Bench::new();
    bench.run("options nonotes; cas main; libname c cas; data c.pay; set pay; run;");
    bench.log();
    bench
}

impl Bench {
    /// What statements of PROC CAS write to the log, with bars between the lines.
    #[track_caller]
    fn logged(&mut self, statements: &str) -> String {
        self.results(statements);
        self.log().join("|")
    }

    /// The tables that statements of PROC CAS print.
    #[track_caller]
    fn results(&mut self, statements: &str) -> Vec<String> {
        self.run(&format!("proc cas; {statements} quit;"))
    }

    /// The error of statements of PROC CAS.
    #[track_caller]
    fn refused(&mut self, statements: &str) -> String {
        self.fail(&format!("proc cas; {statements} quit;"))
    }
}
