//! The limits of `docs/limits.md` that a program can pass, where the tests of their own subject do not.

use std::fs::{self, File};

use crate::harness::Bench;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lang/limits.txt");

/// Writes `<<3 x#>>` out as `x1x2x3`.
fn written_out(program: &str) -> String {
    let Some((before, rest)) = program.split_once("<<") else { return program.to_owned() };
    let ((count, text), after) =
        rest.split_once(">>").map(|(own, after)| (own.split_once(' ').unwrap(), after)).unwrap();
    let copies = (1..=count.parse().unwrap()).map(|number: usize| text.replace('#', &number.to_string()));
    format!("{before}{}{}", String::from_iter(copies), written_out(after))
}

#[test]
fn a_program_past_a_limit_is_refused() {
    let cases = fs::read_to_string(CASES).unwrap();
    let mismatch = |line: &str| {
        let (program, reason) = line.rsplit_once(" => ").unwrap();
        let (_, received) = Bench::new().attempt(&written_out(program));
        let found = received.errors.first().map(|error| error.message()).unwrap_or_default();
        (!found.contains(reason)).then(|| format!("{line}\n    gave: {found:.200}"))
    };
    let mismatches = Vec::from_iter(cases.lines().filter(|line| !line.is_empty()).filter_map(mismatch));
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn files_that_are_too_large_together_are_not_included() {
    let mut bench = Bench::new();
    for name in ["a.sas", "b.sas"] {
        File::create(bench.path(name)).unwrap().set_len(129 << 20).unwrap();
    }
    assert!(bench.fail(r#"%include "&out/*.sas";"#).contains("is larger than a program may be: 256 MiB"));
}

#[test]
fn a_line_that_is_too_long_is_not_read() {
    let mut bench = Bench::new();
    File::create(bench.path("f")).unwrap().set_len((16 << 20) + 1).unwrap();
    assert!(bench.fail(r#"data t; infile "&out/f"; input; run;"#).contains("longer than the limit of 16777216 bytes"));
}

#[test]
fn a_parameter_past_its_limit_gives_a_missing_value_and_a_note() {
    let mut bench = Bench::new();
    assert_eq!(bench.print("data _null_; file print; x = cdf('t', 0, 2e8); put x; run;"), ".");
    assert!(bench.log().iter().any(|line| line.starts_with("Note: An invalid argument")));
}

#[test]
fn a_job_holds_back_only_so_much_of_its_log() {
    let lines_before_the_wait = |lines: usize| {
        let mut bench = Bench::new();
        let code = format!("data _null_; length s $ 1000; s = repeat('x', 999); do i = 1 to {lines}; put s; end; run;");
        bench.run(&format!("cas s; proc cas; runCode async='j' / code=\"{code}\"; ping; print 'first'; quit;"));
        bench.log().iter().take_while(|line| *line != "first").filter(|line| line.starts_with("xxx")).count()
    };
    assert_eq!([1000, 1100].map(lines_before_the_wait), [0, 1100]);
}

#[test]
fn check_follows_loops_only_so_far() {
    let bench = Bench::new();
    let findings = |loops: usize, pass: usize| {
        let text = format!(
            "%macro inner; %do j = 1 %to 999; %end; %mend; %macro m; %do k = 1 %to {loops}; %inner %end; %last %mend;
             %macro last; %do i = 1 %to 2000; %if &i = {pass} %then %do; proc mixed; run; %end; %end; %mend; %m"
        );
        let program = maser_lang::Program { name: "loops.sas".to_owned(), text };
        maser_lang::check(bench.session.context(), &[program], &[]).unwrap().len()
    };
    assert_eq!([findings(1, 1000), findings(1, 1001), findings(101, 2)], [1, 0, 0]);
}

#[test]
fn check_ends_on_files_that_each_include_the_next_twice() {
    let bench = Bench::new();
    let include = |level: usize| format!("%include '{}';", bench.path(&format!("{level}.sas")).display());
    for level in 0..=60 {
        let text = if level < 60 { include(level + 1).repeat(2) } else { String::new() };
        fs::write(bench.path(&format!("{level}.sas")), text).unwrap();
    }
    let program = maser_lang::Program { name: "top.sas".to_owned(), text: include(0) + "proc mixed; run;" };
    assert_eq!(maser_lang::check(bench.session.context(), &[program], &[]).unwrap().len(), 1);
}
