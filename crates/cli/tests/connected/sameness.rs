//! A connected run shows what a local one does.

use std::fs;
use std::io::Read;
use std::path::Path;

use crate::harness::{FLIGHTS, ROOT, Ran, Server, THREADS, feed, maser};

/// Notes hold times and the names of temporary tables.
fn without_notes(ran: Ran) -> Ran {
    let kept = |line: &&str| !line.starts_with("NOTE");
    Ran { log: ran.log.split_inclusive('\n').filter(kept).collect(), ..ran }
}

#[track_caller]
fn same(server: &Server, args: &[&str], input: &str) -> Ran {
    let run = |mut command: std::process::Command| {
        let scratch = tempfile::tempdir().unwrap();
        without_notes(feed(command.args(["--set", &format!("scratch={}", scratch.path().display())]), input))
    };
    let local = run(maser(Path::new(ROOT), &[args, &["--threads", THREADS]].concat()));
    assert_eq!(run(server.client(Path::new(ROOT), args)), local, "{args:?}");
    local
}

fn programs_in(folder: &str) -> Vec<String> {
    let names = crate::harness::names(&Path::new(ROOT).join(folder)).into_iter();
    let programs = Vec::from_iter(names.filter(|name| name.ends_with(".sas")).map(|name| format!("{folder}/{name}")));
    assert!(!programs.is_empty());
    programs
}

#[test]
fn whole_programs_print_the_same() {
    for program in programs_in("tests/programs").into_iter().chain(["examples/fan_out.sas".to_owned()]) {
        same(&Server::start(&[]), &["run", &program], "");
    }
}

#[test]
fn the_cases_print_the_same() {
    let server = Server::start(&[]);
    for program in programs_in("tests/cases") {
        same(&server, &["run", &program], "").ok();
    }
}

fn report() -> String {
    format!(
        "load '{FLIGHTS}' as f; title 'Delays'; footnote 'Two months';
         proc format; value late low-0='early' 0<-high='late'; run;
         proc freq data=f; tables arr_delay; format arr_delay late.; run;
         table f; histogram distance; boxplot arr_delay / groupby=(origin);
         data _null_; file print; put 'a line'; run;"
    )
}

#[test]
fn every_output_format_is_the_same() {
    let server = Server::start(&[]);
    for format in ["table", "csv", "json"] {
        assert!(same(&server, &["run", "-", "--output", format], &report()).ok().contains("a line"));
    }
}

#[test]
fn the_page_is_the_same_and_is_the_clients() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    feed(&mut maser(folder.path(), &["run", "-", "--html", "local.html"]), &report()).ok();
    feed(&mut server.client(folder.path(), &["run", "-", "--html", "connected.html"]), &report()).ok();
    let page = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(page("connected.html") == page("local.html") && page("local.html").contains("<svg"));
}

#[test]
fn colours_are_the_clients_choice() {
    let (server, program) = (Server::start(&[]), report() + "summary nothing;");
    let run =
        |mut command: std::process::Command| feed(command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"), &program);
    let (local, connected) =
        (run(maser(Path::new(ROOT), &["run", "-"])), run(server.client(Path::new(ROOT), &["run", "-"])));
    assert!(connected.out.contains('\x1b') && connected.out == local.out);
    assert_eq!(connected.log.rsplit_once("ERROR").unwrap().1, local.log.rsplit_once("ERROR").unwrap().1);
}

#[test]
fn errors_and_exit_statuses_are_the_same() {
    let server = Server::start(&[]);
    same(&server, &["run", "-"], "data a;\n x = 1 +;\nrun;").fails(1, "x = 1 +;");
    same(&server, &["run", "-"], "load 'data/flihgts' as f;").fails(1, "data/flights");
    same(&server, &["run", "-"], "data _null_; abort return 7; run;").fails(7, "ABORT");
    same(&server, &["run", "-", "--set", "1x=2"], "").fails(2, "--set");
    same(&server, &["run", "-", "--html", "Cargo.toml"], "").fails(1, "not an HTML file");
    same(&server, &["run", "-", "--set", "a=b"], "%put a is &a;").fails(0, "a is b");
}

#[test]
fn the_shell_is_the_same() {
    let input =
        "help summary\ndata a;\nx = 1;\nrun;\nproc imstat data=a;\nnumrows;\nquit\nnonsense;\nproc print data=a;\n";
    assert!(same(&Server::start(&[]), &[], input).out.ends_with("1  1\n"));
}

#[test]
fn a_result_far_larger_than_any_buffer_arrives_whole_or_is_left_unread() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let program = format!("load '{FLIGHTS}' as f; proc print data=f; run;");
    assert!(same(&server, &["run", "-", "--output", "json"], &program).ok().len() > 8 << 20);

    fs::write(folder.path().join("p.sas"), program + "save path='after.parquet' fullpath;").unwrap();
    let mut client = server.client(folder.path(), &["run", "p.sas", "--output", "json"]).spawn().unwrap();
    client.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert!(client.wait_with_output().unwrap().status.success() && folder.path().join("after.parquet").exists());
}

#[test]
fn output_that_cannot_be_written_stops_the_program() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let program = "data a; x = 1; run; proc print; run; libname out '.'; data out.b; set a; run;";
    let full = fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    feed(server.client(folder.path(), &["run", "-"]).stdout(full), program).fails(1, "cannot print the result");
    assert!(!folder.path().join("b.parquet").exists());
}
