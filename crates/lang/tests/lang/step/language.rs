//! Statements, types and lengths.

use arrow::datatypes::DataType;

use crate::harness::Bench;

#[test]
fn statements_do_what_they_do_in_sas() {
    let mut bench = Bench::new();
    for (program, expected) in [
        ("data t; do i = 1, 5 to 9 by 2 until (i = 7), 20; output; end;", "i | 1 | 5 | 7 | 20"),
        ("data t; do s = 'ab', 'c'; output; end;", "s | ab | c"),
        ("data t; step = -2; do i = 5 to 1 by step; step = 9; end;", "step i | 9 -1"),
        ("data t; array a x y (1 2); do over a; a = a * 10; end;", "x y | 10 20"),
        ("data t; array m{2, 0:2} (1 2 3 4 5 6); i = 2; y = m{i, i - 1}; n = dim2(m); keep y n;", "y n | 5 3"),
        ("data t; link a; x = x * 2; return; a: x = 1; link b; return; b: x + 2; return;", "x | 6"),
        ("data t; again: n + 1; if n < 4 then goto again;", "n | 4"),
        ("data t; array a{3} (3 1 2); call sortn(of a{*});", "a1 a2 a3 | 1 2 3"),
        ("data t; do i = 1 to 22; y = lag20(i); if y then output; end;", "i y | 21 1 | 22 2"),
        ("data t; s = 'abcdef'; substr(s, 2, 2) = 'XY'; n = '12' + 1; length c $4; c = 7;", "s n c | aXYdef 13    7"),
        ("data t; length v varchar(2); v = 'éèà'; w = v || '.';", "v w | éè éè."),
        ("data t; length f $3; f = 'aéé';", "f | aé"),
        ("data t; do p = n to 5 by -1; set pay point=p nobs=n; output; end; stop; keep amt;", "amt | . | 20"),
        (
            "data t; set pay(obs=1) pay(firstobs=6) indsname=from; name = from; keep name month;",
            "month name | 2 WORK.PAY | 2 WORK.PAY",
        ),
        (
            "data t; if _n_ = 1 then set pay(keep=amt rename=(amt=first)); set pay(where=(acct = 'B') keep=acct);",
            "first acct | 30 B | 30 B | 30 B",
        ),
        ("data t(where=(new > 20)); set pay; keep amt; rename amt=new;", "new | 30 | 25"),
        ("data t; set pay; where acct like 'A%' and amt between 10 and 20; keep amt;", "amt | 10 | 20"),
        ("data t; set pay; if acct =: 'AB' or amt in (1 2 3 4 5 6 7 8 9 10); keep amt;", "amt | 10 | 5"),
        ("data t; retain p 2; set pay(keep=amt) point=p; output; stop;", "amt | 25"),
        ("data t; retain amt 7; set pay(keep=month obs=1) pay(keep=amt obs=1); keep amt;", "amt | 7 | 30"),
        (
            "data t; set pay(keep=amt obs=2); set pay(keep=month obs=2) pay(keep=amt); y = amt; drop month;",
            "amt y | 30 30 | 25 25",
        ),
        (
            "data t; set pay(keep=amt obs=1); array c{*} _character_; do j = 1 to dim(c); put c{j}=; end; n = dim(c); drop j;",
            "amt n | 30 0",
        ),
        ("data a; informat d date9.; stop; data t; if 0 then set a; input d; cards;\n02JAN1960\n;", "d | 1"),
        ("goptions reset=all; proc transpose data=pay(obs=1) out=t(drop=_name_ _label_); var amt;", "COL1 | 30"),
        ("data t; 'a b'n = 1; array v{*} 'a b'n; name = vname(v{1});", "a b name | 1 a b"),
    ] {
        assert_eq!(bench.t_after(program), expected, "{program}");
    }
}

#[test]
fn types_survive_a_step() {
    let mut bench = Bench::new();
    bench.run("data t; set src.month01(obs=3); date = date + 1; departs = departs + 0.5; distance = distance / 2; copy = flight; run;");
    let types = |bench: &Bench, names: [&str; 4]| names.map(|name| bench.batch("t")[name].data_type().clone());
    let timestamp = DataType::Timestamp(arrow::datatypes::TimeUnit::Microsecond, None);
    assert_eq!(
        types(&bench, ["date", "departs", "flight", "distance"]),
        [DataType::Date32, timestamp, DataType::Int32, DataType::Float64]
    );
    assert!(bench.show("t(keep=date)").starts_with("date | 2013-01-02"));

    bench.run("data t; set src.month01(obs=3 keep=date); date = date + 0.5; run;");
    assert_eq!(bench.session.table("t").unwrap().columns()[0].format.as_deref(), Some("DATE9."));
}

#[test]
fn stored_text_and_what_comes_of_it_is_never_cut() {
    let mut bench = Bench::new();
    bench.table("names", "name | Bartholomew");
    let program = "data t; length name $4; first = 'x'; set names; first = name; upper = upcase(name); short = 'ab'; short = 'abc'; run;";
    assert_eq!(bench.t_after(program), "name first upper short | Bartholomew Bartholomew BARTHOLOMEW ab");
    assert!(bench.log().contains(&"Note: Text was cut to its variable's length on line 1.".to_owned()));
    assert_eq!(bench.t_after("data a; s = 'abc'; data t; length s $1; set a; run;"), "s | abc");
    assert!(bench.log().iter().any(|line| line.starts_with("Warning: s keeps its length of 3")));
    assert_eq!(
        bench.t_after("data a; s = 'ab'; data b; s = 'cdef'; data t; set a b; both = s || '.'; run;"),
        "s both | ab ab  . | cdef cdef."
    );
}

#[test]
fn trouble_that_does_not_end_a_step_is_counted() {
    let mut bench = Bench::new();
    let program = "data t(keep=q bad); set pay(obs=2);\nq = amt / 0;\nn = input(acct, 8.) + log(-amt) + amtt; bad = _error_; drop nothing; run;";
    assert_eq!(bench.t_after(program), "q bad | . 1 | . 1");
    let log = bench.log();
    for expected in [
        "Note: Division by zero on line 2, 2 times.",
        "Note: Invalid data on line 3, 2 times: \"A\"; \"B\".",
        "Note: An invalid argument of LOG on line 3, 2 times.",
        "Note: Variable amtt is uninitialized. Did you mean amt?",
        "Warning: DROP on line 3: there is no column `nothing`",
    ] {
        assert!(log.iter().any(|line| line == expected), "{expected} is not in {log:#?}");
    }
}

#[test]
fn columns_that_are_carried_stay_with_their_rows() {
    let mut bench = Bench::new();
    bench.run("data many; do i = 1 to 5000; output; end; run;");
    for (body, expected) in [
        ("j = i;", (1..=5000).collect::<Vec<_>>()),
        ("j = i; if i > 3 then stop;", vec![1, 2, 3]),
        ("j = i; output; if i = 3 then stop;", vec![1, 2, 3]),
        ("j = i; if i = 2 then output; if i < 4 then output;", vec![1, 2, 2, 3]),
        ("j = i; do k = 1 to 3 - i; output; end;", vec![1, 1, 2]),
        // So much text ends a batch before its window does.
        ("length s $20000; j = i; s = repeat(put(i, z4.), 4000);", (1..=5000).collect()),
    ] {
        bench.run(&format!("data t; set many; {body} run;"));
        let expected: Vec<_> = expected.into_iter().map(|i| Some(f64::from(i))).collect();
        assert_eq!(bench.numbers("t", "i"), expected, "{body}");
        assert_eq!(bench.numbers("t", "j"), expected, "{body}");
    }
}

#[test]
fn appending_in_place_gives_what_the_functions_give() {
    let pieces = "'a', ' b ', '', 'é', 'cdefghij'";
    let program = format!(
        "data _null_; file print; length s t c d $40 piece $9 u v $40;
          do piece = {pieces}; do start = '  x', '', 'y';
            s = start; t = start; c = start; d = start;
            do i = 1 to 45;
              s = cats(s, piece); u = t; t = cats(u, piece);
              c = catt(c, piece, '-', c); v = d; d = catt(v, piece, '-', v);
              wrong + (s ^= t) + (c ^= d); checked + 1;
            end;
          end; end;
          put wrong checked s;
        run;"
    );
    assert_eq!(Bench::new().print(&program), format!("0 675 y{}cdefghi", "cdefghij".repeat(4)));
}

#[test]
fn a_digest_fits_a_variable_of_its_length_in_sas() {
    let mut bench = Bench::new();
    // Among so many digests, some end in a blank.
    bench.run(
        "data out.t; length h copy $16 s $32;
           do n = 1 to 2000; h = md5(cats(n)); copy = h; s = sha256(cats(n)); output; end;",
    );
    assert!(!bench.log().concat().contains("cut"));
    let program = "data _null_; set out.t end=last; file print; length half $8; half = h;
        right + (put(copy, $hex32.) = hashing('md5', cats(n)) and put(s, $hex64.) = sha256hex(cats(n))
            and h = md5(cats(n)) and md5(h) = md5(md5(cats(n))) and put(half, $hex16.) =: put(h, $hex32.));
        if last then put right;";
    assert_eq!(bench.print(program).trim(), "2000");
}

#[test]
fn a_variable_has_room_for_the_character_that_byte_gives() {
    let program = "data _null_; file print; a = byte(65); e = byte(233);
        do code = 66, 177; c = byte(code); s = a || e || c || '.'; put s; end; n = vlength(a); put n; run;";
    assert_eq!(Bench::new().print(program), "AéB.|Aé±.|1");
}
