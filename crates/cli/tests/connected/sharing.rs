//! What outlives a client, and what does not.

use crate::harness::{Running, Server, feed};

const MEM: &str = "libname mem sasiola tag=sales;";

#[test]
fn two_clients_share_a_table_that_outlives_them() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let folder = folder.path();
    server.run(folder, "libname local '.'; data local.delta; x = 2; run;").ok();
    let first = format!("{MEM} data mem.t own; x = 1; run;\n%put ready;\n");
    let first = Running::until_ready(&mut server.client(folder, &["--output", "csv"]), &first);
    server.run(folder, &format!("{MEM} libname local '.'; data mem.t(append=yes); set local.delta; run;")).ok();
    server.run(folder, "proc print data=own; run;").fails(1, "OWN");

    let print = "proc print data=mem.t noobs; run;\n";
    assert_eq!(first.finish(print).ok(), "x\n1\n2\n");
    let as_bob = ["run", "-", "--output", "csv", "--user", "bob"];
    assert_eq!(feed(&mut server.client(folder, &as_bob), &format!("{MEM}{print}")).ok(), "x\n1\n2\n");
}

#[test]
fn a_promoted_table_outlives_its_session() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    let public = "cas s; libname p cas caslib=public;";
    server.run(folder.path(), &format!("{public} data p.kept(promote=yes) p.own; x = 3; run;")).ok();
    assert_eq!(server.run(folder.path(), &format!("{public} proc print data=p.kept noobs; run;")).ok(), "x\n3\n");
    server.run(folder.path(), &format!("{public} proc print data=p.own; run;")).fails(1, "OWN");
}
