//! SASIOLA and promoted tables, and PERM=.

use super::{Server, assert_refused, resolved};

/// Each way to change or drop `LIB.t`, which a CAS action calls `public.t`.
fn changes(libref: &str) -> Vec<String> {
    let imstat = ["update x=9", "where x=1; deleterows", "compute y 'y=x;'", "lifetime 1", "droptable", "set own.more"];
    let mut programs = Vec::from_iter(imstat.map(|statement| format!("proc imstat; table LIB.t; {statement}; quit;")));
    let steps = [
        "data LIB.t(append=yes); x=9; run;",
        "proc append base=LIB.t data=own.more; run;",
        "proc delete data=LIB.t; run;",
        "proc datasets lib=LIB nolist; delete t; quit;",
        "proc datasets lib=LIB nolist; change t=u; quit;",
        "proc datasets lib=LIB nolist; modify t; rename x=y; quit;",
        "proc datasets lib=LIB kill nolist; quit;",
        "proc datasets nolist; copy in=LIB out=work move; select t; quit;",
        "proc imstat; table own.more; set LIB.t / drop; quit;",
    ];
    programs.extend(steps.map(str::to_owned));
    if cfg!(feature = "sql") {
        let sql = ["drop table LIB.t", "delete from LIB.t", "update LIB.t set x=9", "insert into LIB.t values (9)"];
        programs.extend(sql.map(|statement| format!("proc sql; {statement}; quit;")));
        programs.push("proc fedsql; drop table LIB.t; quit;".to_owned());
    }
    let own: &[&str] = match libref {
        "mem" => &[
            "data mem.t(replace=yes); x=9; run;",
            "data mem.other mem.t(replace=yes); x=9; run;",
            "load own.more as mem.t replace;",
            "table mem.t; partition x;",
            "proc sort data=mem.t out=mem.t(replace=yes); by x; run;",
            "proc lasr port=10010; remove mem.t; run;",
            "proc iml; x={9}; create mem.t var {x}; append; close mem.t; quit;",
            "signon a; rsubmit a; libname mem sasiola; proc delete data=mem.t; run; endrsubmit;",
        ],
        _ => &[
            "proc cas; table.dropTable / caslib='public' name='t'; quit;",
            "proc cas; table.dropTable / caslib='public' name='t' quiet=true; quit;",
            "proc cas; table.alterTable / caslib='public' name='t' rename='u'; quit;",
            "proc cas; table.alterTable / caslib='public' name='t' columns={{name='x' rename='y'}}; quit;",
            "proc cas; table.update / table={caslib='public' name='t'} set={{var='x' value='9'}}; quit;",
            "proc cas; table.deleteRows / table={caslib='public' name='t' where='x=1'}; quit;",
            "proc cas; dataStep.runCode / code='data public.t(append=yes); x=9; run;'; quit;",
            "proc casutil; droptable incaslib='public' casdata='t'; quit;",
            "libname forged sasiola tag='PUBLIC(GLOBAL)'; data forged.t(replace=yes); x=9; run;",
        ],
    };
    programs.into_iter().chain(own.iter().map(|&own| own.to_owned())).map(|text| text.replace("LIB", libref)).collect()
}

#[test]
fn others_read_a_shared_table_and_cannot_change_it() {
    let server = Server::new();
    server.login("ann").run("data mem.t pub.t(promote=yes); x=1; run;");
    let mut bob = server.login("bob");
    bob.run("data own.more; x=2; run;");
    for libref in ["mem", "pub"] {
        let programs = changes(libref);
        let reason = "belongs to ann, and you may not change, replace or drop it";
        assert_refused(&mut bob, reason, &Vec::from_iter(programs.iter().map(String::as_str)));
        assert_eq!(bob.show(&format!("{libref}.t")), "x | 1.0");
    }
    assert_eq!(bob.show("own.more"), "x | 2.0");
    assert_eq!(resolved(&mut bob, "%sysfunc(exist(mem.other))%sysfunc(exist(work.t))"), "00");
}

#[test]
fn a_replacement_of_a_promoted_table_is_only_the_sessions_own() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.run("data pub.t(promote=yes); x=1; run;");
    bob.run("data pub.t; x=2; run;");
    assert_eq!([ann.show("pub.t"), bob.show("pub.t")], ["x | 1.0", "x | 2.0"]);
    assert_refused(&mut bob, "already exists", &["proc cas; table.promote / caslib='public' name='t'; quit;"]);
}

#[test]
fn the_creator_changes_it_from_any_session() {
    let server = Server::new();
    server.login("ann").run("data mem.t(perm=000); x=1; run;");
    let mut again = server.login("ann");
    again.run("data mem.t(append=yes); x=2; run;");
    assert_eq!(again.show("mem.t"), "x | 1.0 | 2.0");
    again.run("proc delete data=mem.t; run;");
}

#[test]
fn a_change_in_place_to_a_promoted_table_shows_to_all() {
    let server = Server::new();
    let (mut ann, bob) = (server.login("ann"), server.login("bob"));
    ann.run("data pub.t(promote=yes); x=1; run; proc datasets lib=pub nolist; modify t; rename x=y; quit;");
    assert_eq!(bob.show("pub.t"), "y | 1.0");
    if cfg!(feature = "sql") {
        ann.run("proc sql; insert into pub.t values (2); update pub.t set y=y*3; delete from pub.t where y=3; quit;");
        assert_eq!(bob.show("pub.t"), "y | 6.0");
    }
}

#[test]
fn perm_lets_others_change_a_table_but_not_take_it_over() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.run("data mem.t(perm=666) mem.u(perm='rw-rw-rw-'); x=1; run;");
    bob.run("data mem.t(append=yes); x=2; run; data mem.t(replace=yes); x=3; run; proc delete data=mem.u; run;");
    assert_refused(&mut bob, "may not give it another PERM=", &["data mem.t(replace=yes perm=600); x=4; run;"]);
    assert_eq!(ann.show("mem.t"), "x | 3.0");

    ann.run("data mem.t(replace=yes perm=664); x=5; run;");
    assert!(ann.log().iter().any(|line| line.contains("the last digit of PERM=664 holds for all other users")));
    assert_refused(&mut bob, "belongs to ann", &["data mem.t(append=yes); x=6; run;"]);
    assert_refused(&mut ann, "PERM= is a file mode", &["data mem.v(perm=6); run;", "data mem.v(perm=688); run;"]);
}

#[test]
fn perm_can_deny_reading_wherever_a_shared_table_is_made() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.run(
        "data mem.a(perm=600) pub.a(perm=600 promote=yes) pub.b(perm=600) pub.c(perm=600) w; x=1; run;
         data mem.a(replace=yes); x=2; run;
         load w as mem.b perm=700;
         proc imstat; table mem.a; createtable c x / perm=602; run; partition x; run; table mem.&_templast_; promote d / perm=600; quit;
         proc lasr add data=w(perm=600) port=10010; run;
         proc cas; table.promote / caslib='public' name='b'; table.promote / caslib='public' name='c' drop=false; quit;",
    );
    bob.run("libname lasr sasiola tag=work;");
    for table in ["mem.a", "mem.b", "mem.c", "mem.d", "lasr.w", "pub.a", "pub.b", "pub.c"] {
        let reads = ["proc print data=T; run;", "data x; set T; run;", "table T;", "proc contents data=T; run;"];
        let reads = reads.map(|program| program.replace('T', table));
        assert_refused(&mut bob, "you may not read it", &reads.each_ref().map(String::as_str));
    }
    assert_refused(
        &mut bob,
        "you may not read it",
        &["proc cas; table.fetch / table={caslib='public' name='a'}; quit;"],
    );
    bob.run("data listed; set sashelp.vtable; run; proc imstat; tableinfo; quit;");
    assert_eq!(bob.session.table("listed").unwrap().rows(), 0);
    assert_eq!(bob.fail("proc print data=mem.aa; run;"), "[mem.aa] table MEM.AA does not exist");
}

#[test]
fn clear_only_detaches_and_nothing_stops_the_server() {
    let server = Server::new();
    let mut ann = server.login("ann");
    ann.run("libname big sasiola start; data big.t; x=1; run; libname big clear; libname big sasiola start port=1;");
    ann.run("proc lasr create port=10010; run; libname _all_ clear; libname big sasiola host='h' port=&lasrport;");
    let stops = ["proc lasr term port=10010; run;", "proc imstat; serverterm; quit;", "serverterm / port=1;"];
    assert_refused(&mut ann, "cannot stop the shared server", &stops);
    drop(ann);
    let mut bob = server.login("bob");
    bob.run("libname big sasiola; cas t host='h' port=5570;");
    assert_eq!(bob.show("big.t"), "x | 1.0");
    assert!(bob.run("proc imstat; tableinfo / port=10010; quit;")[0].contains("BIG"));
}

#[test]
fn the_servers_caslibs_are_neither_dropped_nor_redefined() {
    let server = Server::new();
    let mut ann = server.login("ann");
    for caslib in ["data", "public", "casuser"] {
        let programs = [
            format!("caslib {caslib} drop;"),
            format!("caslib {caslib} path=\"&data\" global;"),
            format!("caslib {caslib} path=\"&data\";"),
            format!("proc cas; table.dropCaslib / caslib='{caslib}' quiet=true; quit;"),
            format!("proc cas; table.addCaslib / caslib=' {caslib}' session=false; quit;"),
        ];
        assert_refused(&mut ann, "cannot be dropped or redefined", &programs.each_ref().map(String::as_str));
    }
}
