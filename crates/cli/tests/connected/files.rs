//! Paths are the client's, and caslibs the server's.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::harness::{FLIGHTS, Server, feed, maser, names};
use crate::relay::Relay;

#[test]
fn text_files_are_read_written_and_appended_to() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    fs::write(path("in.txt"), "1\n2\n").unwrap();
    fs::write(path("more.sas"), "data _null_; file 'out.txt' mod; put 'last'; run;").unwrap();
    fs::write(path("out.txt"), "old\n").unwrap();
    fs::set_permissions(path("out.txt"), Permissions::from_mode(0o640)).unwrap();
    let program = "filename numbers 'in.txt'; filename t temp;
        data a; infile numbers; input x; file t; put x; run;
        data _null_; infile t; input x; file 'out.txt'; put x=; run;
        %include 'more.sas';
        data _null_; file 'empty.txt'; run;
        proc export data=a outfile='a.csv' dbms=csv; run;
        proc export data=a outfile='a.csv' dbms=csv replace; run;
        proc import datafile='a.csv' out=b dbms=csv; run;
        proc print data=b noobs; run;";
    assert_eq!(server.run(folder.path(), program).ok(), "x\n1\n2\n");
    assert_eq!(fs::read_to_string(path("out.txt")).unwrap(), "x=1\nx=2\nlast\n");
    assert_eq!(fs::metadata(path("out.txt")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(names(folder.path()), ["a.csv", "empty.txt", "in.txt", "more.sas", "out.txt"]);
}

#[test]
fn tables_are_saved_replaced_and_deleted() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let run = |program: &str| server.run(folder.path(), program);
    let big = "data big; call streaminit(1); array x[4]; do i = 1 to 400000; do j = 1 to 4; x[j] = rand('normal'); end; output; end; run; table big;";
    let summary = "summary x1-x4 / stats=(n sum);";
    let expected = run(&format!("{big} save path='t' fullpath; save path='u.parquet' fullpath; {summary}")).ok();
    assert!(fs::metadata(folder.path().join("u.parquet")).unwrap().len() > 8 << 20);
    assert_eq!(run(&format!("load 'u.parquet' as big; {summary}")).ok(), expected);
    let local =
        feed(&mut maser(folder.path(), &["run", "-", "--output", "csv"]), &format!("load 't' as big; {summary}"));
    assert_eq!(local.ok(), expected);

    let small = "data s; x = 1; run; table s;";
    run(&format!("{small} save path='t' fullpath;")).fails(1, "t already exists");
    assert_eq!(run(&format!("{small} save path='t' fullpath replace; load 't' as t; numrows;")).ok(), "_Rows_\n1\n");
    run("libname here '.'; data here.t; set here.t here.t; run; proc delete data=here.t here.u; run;").ok();
    assert!(names(folder.path()).is_empty());
}

#[test]
fn a_failed_step_leaves_the_old_files() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let step = |end: &str| format!("libname here '.'; data here.t; file 't.txt'; do x = 1 to {end} run;");
    server.run(folder.path(), &step("2; put x; output; end;")).ok();
    let contents = || ["t.parquet", "t.txt"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let before = contents();
    server.run(folder.path(), &step("100000; put x; output; end; abort;")).fails(1, "ABORT");
    assert!(contents() == before && names(folder.path()) == ["t.parquet", "t.txt"]);
}

#[test]
fn tasks_take_turns_in_one_folder() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let task = |name| {
        format!("signon {name}; rsubmit {name} wait=no; libname here '.'; data here.{name}; x = 1; run; endrsubmit;")
    };
    server.run(folder.path(), &(["a", "b", "c", "d"].map(task).concat() + "waitfor _all_ a b c d;")).ok();
    assert_eq!(names(folder.path()), ["a.parquet", "b.parquet", "c.parquet", "d.parquet"]);
}

#[test]
fn a_folder_of_many_files_loads_with_few_questions() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    feed(&mut maser(folder.path(), &["convert", FLIGHTS, "by_dest", "--hive", "dest"]), "").ok();
    let files = names(&folder.path().join("by_dest")).len();
    let relay = Relay::to(server.port(), str::to_owned);
    let mut client = server.client_by(&relay.url, folder.path(), &["run", "-", "--output", "csv"]);
    assert_eq!(feed(&mut client, "options nonotes; load 'by_dest' as f; numrows;").ok(), "_Rows_\n51955\n");
    // The server names each file once, and asks no more about it.
    assert!(files > 50 && relay.carried()[1] < 100 * files, "{:?} for {files}", relay.carried());
}

#[test]
fn the_environment_is_the_clients() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let program = "%put whose=%sysget(WHOSE); %put only=%sysget(ONLY_ON_SERVER);";
    let log = feed(server.client(folder.path(), &["run", "-"]).env("WHOSE", "mine"), program).log;
    assert!(log.contains("whose=mine") && !log.contains("secret"), "{log}");
}

#[test]
fn the_clients_secrets_are_withheld() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    for name in ["MASER_PASSWORD", "MASER_CLUSTER_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"] {
        let log = feed(&mut server.client(folder.path(), &["run", "-"]), &format!("%put %sysget({name});")).log;
        assert!(log.contains("does not give to a server") && !log.contains(&server.password), "{log}");
    }
}

#[test]
fn caslibs_stay_on_the_server_and_uploads_come_from_the_client() {
    let (shared, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let server = Server::start(&["--caslib", &format!("shared={}", shared.path().display())]);
    fs::write(folder.path().join("mine.csv"), "x\n5\n").unwrap();
    let program = "cas s; libname c cas caslib=shared; proc casutil incaslib=shared outcaslib=shared;
        load file='mine.csv' casout='up'; save casdata='up' casout='kept.parquet';
        load casdata='kept.parquet' casout='back'; quit; proc print data=c.back noobs; run;";
    assert_eq!(server.run(folder.path(), program).ok(), "x\n5\n");
    assert_eq!(names(shared.path()), ["kept.parquet"]);
    let own = format!("cas s; caslib own path='{}';", folder.path().display());
    server.run(folder.path(), &own).fails(1, "server's caslibs");
    server.run(folder.path(), "data _null_; infile 'log'; input; run;").fails(1, "log does not exist");
}
