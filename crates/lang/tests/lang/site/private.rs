//! What is one user's alone.

use super::{Server, assert_refused, resolved};

#[test]
fn session_tables_work_and_the_personal_caslib_do_not_show_to_others() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.run("data secret own.secret pub.secret own.kept(promote=yes); x=1; run; cas annsown;");
    assert_eq!(server.login("ann").show("own.kept"), "x | 1.0");

    for table in ["secret", "own.secret", "pub.secret", "own.kept", "own.kepr", "mem.secret"] {
        assert!(bob.fail(&format!("proc print data={table}; run;")).ends_with("does not exist"), "{table}");
    }
    for tag in ["CASUSER(S)", "CASUSER(GLOBAL)", "PUBLIC(S)", "WORK"] {
        bob.run(&format!("libname forged sasiola tag='{tag}';"));
        assert_eq!(resolved(&mut bob, "%sysfunc(exist(forged.secret))%sysfunc(exist(forged.kept))"), "00");
    }
    let listings = bob.run("proc imstat; tableinfo; quit; proc cas; session.listSessions; table.tableInfo; quit;");
    assert!(!["SECRET", "KEPT", "ANNSOWN"].iter().any(|name| listings.concat().contains(name)), "{listings:?}");
    assert_refused(&mut bob, "there is no caslib", &["proc cas; table.tableInfo / caslib='CASUSER(ann)'; quit;"]);
    ann.run("proc cas; table.fetch / table={caslib='CASUSER(ann)' name='kept'}; quit;");

    bob.run("data own.kept(promote=yes) own.secret; x=2; run; cas s terminate;");
    assert_eq!([ann.show("own.kept"), ann.show("own.secret")], ["x | 1.0"; 2]);
}

#[test]
fn a_temporary_table_is_neither_found_nor_purged_by_others() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.enter("data mem.t; x=1; run; proc imstat; table mem.t; partition x; run;");
    let name = format!("mem.{}", ann.session.variable("_templast_").unwrap());
    assert_refused(&mut bob, "does not exist", &[&format!("table {name};"), &format!("droptable {name};")]);
    assert!(!bob.run("proc imstat; tableinfo; purgetemptables; quit;").concat().contains("_T_"));
    assert_eq!(ann.show(&name), "x | 1.0");
    ann.enter("purgetemptables; run;");
    assert!(ann.session.table(&name).is_err());
}

#[test]
fn a_caslib_that_a_user_adds_is_that_users_own() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    let add = r#"caslib mine path="&data" global libref=mine;"#;
    ann.run(&format!(r#"{add} data mine.t(promote=yes); x=1; run; caslib brief path="&data";"#));
    for caslib in ["mine", "brief", "mime"] {
        let expected = format!("[{caslib}] there is no caslib {} (a CASLIB statement adds one)", caslib.to_uppercase());
        assert_eq!(bob.fail(&format!("caslib {caslib} drop;")), expected);
    }
    bob.run(&format!("{add} data mine.t(promote=yes); x=2; run; caslib mine drop;"));
    let mut again = server.login("ann");
    again.run("libname mine cas caslib=mine;");
    assert_eq!(again.show("mine.t"), "x | 1.0");
}

#[test]
fn personal_and_temporary_files_are_private() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("../ann"));
    ann.run("data own.t; x=1; run; proc casutil; save casdata='t'; quit; filename f temp; data _null_; file f; put 'x'; run;");
    server.login("ann").run("proc casutil; load casdata='t.parquet' casout='u'; quit;");
    assert_refused(&mut bob, "does not exist", &["proc casutil; load casdata='t.parquet' casout='u'; quit;"]);

    assert!(server.path("personal/ann/t.parquet").exists());
    let temporary = format!("data _null_; infile '{}'; input; run;", resolved(&mut ann, "%sysfunc(pathname(f))"));
    ann.run(&temporary);
    let programs = [r#"load "&personal/ann/t.parquet";"#, r#"libname all "&personal";"#, &temporary];
    assert_refused(&mut bob, "is not under one of the server's caslibs", &programs);
}

#[test]
fn the_servers_environment_is_out_of_reach() {
    let server = Server::new();
    let mut ann = server.login("ann");
    assert!(std::env::var("PATH").is_ok());
    assert_eq!(resolved(&mut ann, "&sysuserid %sysfunc(sysexist(PATH))"), "ann 0");
    ann.log();
    _ = ann.attempt("%put %sysget(PATH); data _null_; p=sysget('PATH'); put p=; run;");
    _ = ann.attempt("proc cas; dataStep.runCode / code='data t; p=sysget(\"PATH\"); put p=; run;'; quit;");
    _ = ann.attempt("signon a; rsubmit a; %put %sysget(PATH); endrsubmit;");
    let log = ann.log();
    assert!(log.len() > 3 && !log.concat().contains(&std::env::var("PATH").unwrap()), "{log:?}");
    ann.run("options set=OWN 'mine';");
    assert_eq!(resolved(&mut ann, "%sysget(OWN)"), "mine");
    assert_ne!(resolved(&mut ann, "&sysjobid"), resolved(&mut server.login("bob"), "&sysjobid"));
}
