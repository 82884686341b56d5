use std::io;

use maser_actions::Report;
use maser_engine::CancelToken;
use maser_lang::{DATA_STEP_STATEMENTS, Error, OnError, Outcome, Session, Sink, decode_program, statements};
use maser_syntax::vocabulary::{IMSTAT_STATEMENTS, STEP_STATEMENTS, words};

use crate::harness::{Bench, FLIGHTS};

/// Cancels at the first result, or without a token fails there.
struct Interrupter(Option<CancelToken>);

impl Sink for Interrupter {
    fn result(&mut self, _: Report) -> io::Result<()> {
        self.0.as_ref().map(CancelToken::cancel).ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }

    fn text(&mut self, line: &str) -> io::Result<()> {
        panic!("{line}")
    }

    fn error(&mut self, error: Error) -> io::Result<()> {
        panic!("{error}")
    }
}

#[test]
fn a_step_stays_open_between_inputs_and_across_threads() {
    let mut bench = Bench::new();
    bench.enter("data t(keep=amr);");
    bench.enter("set pay;");
    assert_eq!(bench.session.open_step(), Some("data"));
    let received = std::thread::scope(|scope| scope.spawn(|| bench.enter("run;")).join().unwrap());
    assert_eq!(received.errors[0].location().unwrap().line_text(), "data t(keep=amr);");
}

#[test]
fn a_cancel_drops_the_rest_and_leaves_the_session_usable() {
    let mut bench = Bench::new();
    let token = bench.session.context().cancel_token().clone();
    let program = "proc imstat data=pay; numrows; droptable; run; proc delete data=pay; run;";
    let outcome = bench.session.run("shell", program, OnError::Continue, &mut Interrupter(Some(token.clone())));
    assert!(matches!(outcome, Outcome::Cancelled));
    token.reset();
    let received = bench.enter("numrows; quit;");
    assert_eq!((bench.printed(&received), bench.names()), (vec!["_Rows_ | 6".to_owned()], "WORK.PAY".into()));
}

#[test]
fn a_failing_sink_stops_the_run() {
    let mut bench = Bench::new();
    let outcome =
        bench.session.run("pipe", "table pay; numrows; droptable;", OnError::Continue, &mut Interrupter(None));
    assert!(matches!(outcome, Outcome::SinkFailed(cause) if cause.kind() == io::ErrorKind::BrokenPipe));
    assert_eq!(bench.names(), "WORK.PAY");
}

#[test]
fn a_value_from_outside_is_plain_text() {
    let mut bench = Bench::new();
    bench.session.set_variable("Team", "R&D 5%off").unwrap();
    bench.run(r#"%let copy = &team; %put &copy; table pay; save path="&out/&copy";"#);
    assert_eq!((bench.session.variable("copy"), bench.log()[0].as_str()), (Some("R&D 5%off"), "R&D 5%off"));
    assert_eq!(bench.files(), "R&D 5%off");
    assert!(bench.session.set_variable("a b", "").is_err());
}

#[test]
fn completion_offers_what_fits_the_place() {
    let complete = |session: &Session, text: &str| {
        let (start, words) = session.completions(text);
        format!("{}[{}]", &text[..start], words.join(" "))
    };
    let mut bench = Bench::new();
    bench.enter("table pay;");
    for (text, expected) in [
        ("numrows; SU", "numrows; [summary]"),
        ("data t; s", "data t; [select set signoff signon stop]"),
        ("proc i", "proc [iml import imstat]"),
        ("proc imstat no", "proc imstat [noprint]"),
        ("proc imstat data=", "proc imstat data=[mem. out. pay src.]"),
        ("table src.", "table [src.month01 src.month02]"),
        ("summary month a", "summary month [acct amt]"),
        ("summary / gr", "summary / [groupby= groupbylimit=]"),
        ("summary / groupby=(acct m", "summary / groupby=(acct [month]"),
        ("summary / stats=(n me", "summary / stats=(n [mean]"),
        ("data t(part", "data t([partition=]"),
        ("data t; set src.month01(keep=date dep", "data t; set src.month01(keep=date [dep_delay departs]"),
        ("load \"é\" as t or", "load \"é\" as t [orderby=]"),
        ("load \"p", "load \"[]"),
        ("%l", "[%left %length %let %local %lowcase]"),
        ("%put &f", "%put &[flights]"),
    ] {
        assert_eq!(complete(&bench.session, text), expected);
    }
    bench.enter("proc imstat; table src.month02;");
    assert_eq!(complete(&bench.session, "fetch tail"), "fetch [tailnum]");
}

#[test]
fn every_statement_has_help_whose_example_runs() {
    for keyword in words(IMSTAT_STATEMENTS).chain(words(STEP_STATEMENTS)) {
        assert!(statements().chain(DATA_STEP_STATEMENTS).any(|help| help.name == keyword), "{keyword}");
    }
    for help in statements().chain(DATA_STEP_STATEMENTS) {
        assert!(help.example.contains(help.name), "{}", help.name);
        if !cfg!(feature = "sql") && matches!(help.name, "select" | "create" | "proc fedsql" | "proc sql") {
            continue;
        }
        let example = help.example.replace("data/flights", FLIGHTS).replace("path=\"", "path=\"&out/");
        Bench::new().run(&example);
    }
}

#[test]
fn programs_are_decoded_as_editors_save_them() {
    for text in ["", "run;", "%put é;", "%put naïveÉcole;", "/*======*/ %put £5 ±½°;\r\n", "data\u{a0}a;"] {
        let marked = format!("\u{feff}{text}");
        let windows_1252: Vec<u8> = text.chars().map(|character| u8::try_from(character).unwrap()).collect();
        let little_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &windows_1252, &little_endian, &big_endian] {
            assert_eq!(decode_program(bytes).unwrap(), text, "{bytes:?}");
        }
    }
    assert_eq!(decode_program(b"%put \x80;").unwrap(), "%put €;");
    assert!(decode_program(b"r\0u\0n\0;\0").is_err());
}
