//! The files that a program reaches on a server.

use std::fs;
use std::os::unix::fs::symlink;

use maser_actions::Catalog;
use maser_lang::{Site, SiteOptions};

use super::{Server, assert_refused, resolved};
use crate::harness::Bench;

const OUTSIDE: &str = "is not under one of the server's caslibs";

/// Each way to read or write in the folder `&at`.
const ROUTES: &[&str] = &[
    r#"libname x "&at"; proc print data=x.t; run;"#,
    r#"libname x sashdat path="&at"; data x.new1; x=1; run;"#,
    r#"caslib c path="&at"; caslib c drop;"#,
    r#"proc cas; table.addCaslib / caslib='d' path="&at" activeOnAdd=false; table.dropCaslib / caslib='d'; quit;"#,
    r#"filename f "&at/t.csv"; data _null_; infile f; input; run;"#,
    r#"filename f "&at"; %include f(p);"#,
    r#"data _null_; infile "&at/t.csv"; input; run;"#,
    r#"data _null_; file "&at/new2.txt"; put 'x'; run;"#,
    r#"data _null_; file "&at/new3.txt" mod; put 'x'; run;"#,
    r#"%include "&at/p.sas";"#,
    r#"%include "&at/*.sas";"#,
    r#"load "&at/t.csv" as l replace;"#,
    r#"data x; set "&at/t.csv"; run;"#,
    r#"data "&at/new4.parquet"; x=1; run;"#,
    r#"table w; save path="&at/new5" replace;"#,
    r#"table w; save path="&at/new6/deep.parquet" fullpath replace;"#,
    r#"proc lasr port=1; save mem.w / path="&at/new7" replace; run;"#,
    r#"proc import datafile="&at/t.csv" out=i dbms=csv replace; run;"#,
    r#"proc export data=w outfile="&at/new8.csv" dbms=csv replace; run;"#,
    r#"proc casutil; load file="&at/t.csv" casout='f' replace; quit;"#,
    r#"proc cas; dataStep.runCode / code="data t; infile '&at/t.csv'; input; run;"; quit;"#,
    r#"signon a; rsubmit a log="&at/new9.log"; %put x; endrsubmit; signoff a;"#,
    r#"signon b; %syslput at=&at; rsubmit b; load "&at/t.csv"; endrsubmit; signoff b;"#,
    #[cfg(feature = "sql")]
    r#"proc sql; select * from "&at/t.csv"; quit;"#,
    #[cfg(feature = "sql")]
    r#"libname x "&at"; proc fedsql; select * from x.t; quit;"#,
];

/// A server whose caslib and outside folder hold the same files, and a user with the tables W and MEM.W.
fn furnished() -> (Server, Bench) {
    let server = Server::new();
    for folder in ["data", "outside"] {
        fs::write(server.path(folder).join("t.csv"), "x\n1\n").unwrap();
        fs::write(server.path(folder).join("p.sas"), "%let included = 1;").unwrap();
    }
    let mut ann = server.login("ann");
    ann.run("data w mem.w; x=1; run;");
    (server, ann)
}

fn names(server: &Server, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(server.path(folder)).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn every_route_works_within_a_caslib() {
    let (server, mut ann) = furnished();
    symlink(server.path("data"), server.path("data/itself")).unwrap();
    for at in ["&data", "&data/itself", "&data/../data/."] {
        ann.run(&format!("%let at = {at};"));
        ROUTES.iter().for_each(|route| _ = ann.run(route));
    }
    assert_eq!(names(&server, "data").iter().filter(|name| name.starts_with("new")).count(), 9);
}

#[test]
fn no_route_leads_out_of_the_caslibs() {
    let (server, _) = furnished();
    symlink(server.path("outside"), server.path("data/absolute")).unwrap();
    symlink("../outside", server.path("data/relative")).unwrap();
    symlink(server.path("outside/absent"), server.path("data/dangling")).unwrap();
    let spellings = [
        "&outside",
        "&outside/absent",
        "&outside/../data",
        "&data/../outside",
        "&data/absent/../../outside",
        "&data/absolute",
        "&data/relative",
        "&data/dangling",
        "&data.base",
        "~/absent",
        "absent",
        "s3://",
    ];
    for at in spellings {
        let mut ann = server.login("ann");
        ann.run(&format!("data w; x=1; run; %let at = {at};"));
        assert_refused(&mut ann, OUTSIDE, ROUTES);
        assert_eq!(resolved(&mut ann, "%sysfunc(fileexist(&at/t.csv))%sysfunc(fileexist(&at))"), "00");
    }
    assert_eq!(names(&server, "outside"), ["p.sas", "t.csv"]);
    assert_eq!(names(&server, ""), ["data", "outside", "personal"]);
}

#[test]
fn a_link_to_a_file_outside_is_neither_read_nor_written_nor_suggested() {
    let (server, mut ann) = furnished();
    symlink(server.path("outside/t.csv"), server.path("data/link.csv")).unwrap();
    fs::create_dir(server.path("data/parts")).unwrap();
    symlink(server.path("outside/t.csv"), server.path("data/parts/1.csv")).unwrap();
    let programs = [
        r#"load "&data/link.csv";"#,
        r#"proc export data=w outfile="&data/link.csv" dbms=csv replace; run;"#,
        r#"data _null_; file "&data/link.csv" mod; put 'x'; run;"#,
        "proc cas; table.loadTable / caslib='data' path='link.csv'; quit;",
    ];
    assert_refused(&mut ann, OUTSIDE, &programs);
    assert_refused(&mut ann, "does not exist", &[r#"load "&data/parts";"#]);
    assert_eq!(fs::read_to_string(server.path("outside/t.csv")).unwrap(), "x\n1\n");
    assert!(ann.fail(r#"load "&data/t.cvs";"#).contains("did you mean"));
    assert!(!ann.fail(r#"load "&outside/t.cvs";"#).contains("did you mean"));
}

#[test]
fn nothing_is_staged_beside_a_caslib_and_no_staged_file_is_reached() {
    let (server, mut ann) = furnished();
    ["t.csv", "p.sas"].iter().for_each(|name| fs::remove_file(server.path("data").join(name)).unwrap());
    assert_refused(&mut ann, "outside the server's caslibs", &[r#"table w; save path="&data" fullpath replace;"#]);
    assert_refused(&mut ann, "the server's own", &[r#"data "&data/.maser-x.tmp/0.parquet"; x=1; run;"#]);
    assert_eq!(names(&server, ""), ["data", "outside", "personal"]);
    assert!(names(&server, "data").is_empty());
}

#[test]
fn a_folder_of_files_is_replaced_and_deleted_within_a_caslib() {
    let (server, mut ann) = furnished();
    let save = r#"table w; save path="&data/parts" fullpath replace;"#;
    ann.run(&format!(r#"{save} data w; x=2; run; {save} libname d "&data";"#));
    assert_eq!(ann.show("d.parts"), "x | 2.0");
    ann.run("proc delete data=d.parts; run;");
    assert_eq!(names(&server, "data"), ["p.sas", "t.csv"]);
}

#[test]
fn a_caslib_may_not_overlap_what_is_the_servers_own() {
    let server = Server::new();
    fs::write(server.path("data/users"), "").unwrap();
    fs::write(server.path("outside/key"), "").unwrap();
    symlink(server.path("data"), server.path("alias")).unwrap();
    symlink(server.path("data/users"), server.path("outside/users")).unwrap();
    symlink(server.path("outside/key"), server.path("data/key")).unwrap();
    let refusal = |caslibs: &[(&str, &str)], secret: &str, personal: &str| {
        let caslibs = caslibs.iter().map(|(name, folder)| ((*name).to_owned(), server.path(folder))).collect();
        let options =
            SiteOptions { caslibs, personal: Some(server.path(personal)), secrets: vec![server.path(secret)] };
        Site::new(Catalog::default(), options).err().map(|error| error.message()).unwrap_or_default()
    };
    for (folder, secret) in [
        ("data", "data/users"),
        ("alias", "data/users"),
        ("data", "outside/users"),
        ("data", "data/key"),
        ("data", "data"),
    ] {
        assert!(refusal(&[("d", folder)], secret, "personal").contains("may not contain"), "{folder} {secret}");
    }
    assert!(refusal(&[("d", "data")], "", "personal").contains("may not lie in"));
    assert!(refusal(&[("d", "data")], "outside/key", "data/people").contains("personal caslibs"));
    assert!(refusal(&[("d", "data/users")], "outside/key", "personal").contains("must be a folder"));
    assert!(refusal(&[("casuser", "data")], "outside/key", "personal").contains("each user's own"));
    assert!(refusal(&[("d", "data"), ("D", "data")], "outside/key", "personal").contains("given twice"));
    assert_eq!(refusal(&[("public", "alias")], "outside/key", "personal"), "");
}
