use maser_syntax::{ErrorKind, Reader, Source, mask};

use crate::{TestHost, read, trace};

#[test]
fn references_join_the_text_around_them() {
    let program = "%let m=03; %LET Lib = src ; set month&m &lib..t &LIB.x&m.y 1&m;";
    assert_eq!(trace(program), ["set|month03|src|.|t|srcx03y|103"]);
}

#[test]
fn doubled_ampersands_resolve_on_a_second_pass() {
    let program = "%let r1=north; %let r2=south; %let i=2; %let which=r1; %put &&r&i &&&which &&r&i...t a && b & c;";
    assert_eq!(trace(program), ["put south north south.t a && b & c"]);
}

#[test]
fn only_double_quotes_resolve() {
    assert_eq!(
        trace(r#"%let a=x; t "&a's" '&a "b"' "5%"; %put "&a;" '&a;';"#),
        [r#"t|x's|&a "b"|5%"#, r#"put "x;" '&a;'"#]
    );
}

#[test]
fn a_value_is_trimmed_and_loses_its_comments() {
    assert_eq!(trace("%let a =  1 /* ; */+\r\n2 = 3 ; %let e=; %put [&a][&e];"), ["put [1  + 2 = 3][]"]);
}

#[test]
fn put_lists_variables_and_shows_their_names() {
    let expected = ["put A=1 and B=two", "put GLOBAL A 1", "put GLOBAL B two", "put "];
    assert_eq!(trace("%let b=two; %let a=1; %put &=a and &=b; %put _user_; %put;"), expected);
}

#[test]
fn macro_statements_run_only_when_reading_reaches_them() {
    assert_eq!(trace("%put 1; run;%put 2; a %let x=b; &x;"), ["put 1", "run", "put 2", "a|b"]);
}

#[test]
fn the_keyword_is_read_before_the_rest_resolves() {
    let (mut reader, mut host) = (Reader::new(Source::new("test", "TABLE &late;")), TestHost::default());
    assert_eq!(reader.keyword(&mut host).as_deref(), Some("table"));
    host.macros.set_global("LATE", mask("r&d"));
    let texts: Vec<_> = reader.statement(&mut host).unwrap().unwrap().tokens.into_iter().map(|t| t.text).collect();
    assert_eq!(texts, ["TABLE", "r", "&", "d"]);
}

#[test]
fn generated_tokens_point_at_their_reference() {
    let statement = read("%let list=a b; %let m=1;\nset &list x&m.y;").remove(0).unwrap();
    let places: Vec<_> = statement.tokens.iter().map(|token| (token.span.line(), token.span.text())).collect();
    assert_eq!(places, [(2, "set"), (2, "&list"), (2, "&list"), (2, "x&m.y")]);
}

#[test]
fn an_unresolved_variable_costs_one_statement() {
    assert_eq!(
        trace("%let month=1; set m&mnth 'a;b'; %let x=&no; &cmd y; %put after;"),
        [
            "[&mnth] the macro variable MNTH is not defined (did you mean MONTH?)",
            "[&no] the macro variable NO is not defined",
            "[&cmd] the macro variable CMD is not defined",
            "put after",
        ]
    );
    assert_eq!(
        trace(r#"title "R&D";"#),
        ["[&D] the macro variable D is not defined (in single quotes, & is plain text)"]
    );
}

#[test]
fn a_broken_let_is_explained() {
    let events = trace("%let a; %let 1a=2; %let b=1\n%put &b;");
    assert!(events[0].starts_with("[%let a;] %LET needs an equals sign"), "{events:?}");
    assert!(events[1].contains("`1a` cannot name a macro variable"), "{events:?}");
    assert!(events[2].ends_with("(is a semicolon missing before it?)"), "{events:?}");
}

#[test]
fn runaway_expansion_meets_a_limit() {
    let doubling = format!("%let a=x; {}", "%let a=&a&a;".repeat(21));
    let self_reference = r#"%let a='&a'; put "&a";"#.to_owned();
    let levels: String = (0..40).map(|level| format!("%let v{level}='&v{0}&v{0}';", level + 1)).collect();
    let fan_out = format!(r#"{levels} %let v40=; put "&v0";"#);
    for program in [doubling, self_reference, fan_out] {
        assert_eq!(read(&program).remove(0).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn variables_and_macros_are_limited_in_all() {
    use maser_syntax::{Home, Macros, resolve, set_variable};

    let (mut macros, long) = (Macros::default(), "&".repeat(1 << 20));
    let mut set = |number: &usize| set_variable(&mut macros, &format!("v{number}"), long.clone(), Home::Global);
    assert_eq!((0..600).find(|number| set(number).is_err()), Some(511));
    assert!(set(&0).is_ok(), "a value that is replaced takes no more room");

    let definition = format!("%macro m; /*{}*/ %mend;", " ".repeat(1 << 20));
    assert!(resolve(&mut macros, "test", &definition).unwrap_err().to_string().contains("at most 512 MiB"));
    assert!(macros.delete("v0").is_ok() && macros.delete("v1").is_ok());
    assert!((0..3).all(|_| resolve(&mut macros, "test", &definition).is_ok()));
}
