//! Shared tables through a restart.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use arrow::array::{ArrayRef, RecordBatch, StringArray, StructArray};
use maser_actions::{Report, computed_columns, stated_layout};
use maser_engine::{Batches, Layout, Table};
use maser_lang::{Error, OnError, Session, Sink};
use maser_server::Server;
use serde_json::json;

use crate::harness::*;

const ACCOUNTS: &str = "data mem.t(partition=(k) orderby=(descending day));
    length s $ 8 wide $ 40; label x = 'Amount'; format day date9.;
    do i = 1 to 150000;
      k = mod(i, 999); day = mod(i, 71); x = ifn(mod(i, 50), i / 7, .b);
      s = cats('s', mod(i, 5)); wide = cats('a text that no other row has ', i); output;
    end;
  run;";

struct Errors(String);

impl Sink for Errors {
    fn result(&mut self, _: Report) -> io::Result<()> {
        Ok(())
    }

    fn text(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn error(&mut self, error: Error) -> io::Result<()> {
        self.0 += &error.to_string();
        Ok(())
    }
}

fn errors(session: &mut Session, program: &str) -> String {
    let mut errors = Errors(String::new());
    _ = session.run("test", program, OnError::Stop, &mut errors);
    _ = session.finish(OnError::Stop, &mut errors);
    errors.0
}

fn session(server: &Server, user: &str) -> Session {
    let mut session = server.session(user).unwrap();
    assert_eq!(errors(&mut session, "libname mem sasiola;"), "");
    session
}

#[track_caller]
fn run(server: &Server, program: &str) {
    assert_eq!(errors(&mut session(server, "ann"), program), "", "{program}");
}

fn restart(home: &Home) -> Server {
    start(|options| options.state = Some(home.path("state")))
}

/// All that can be seen of a table, with the bits under its missing values.
fn portrait(server: &Server, name: &str) -> impl PartialEq + use<> {
    let session = session(server, "ann");
    let table = session.table(name).unwrap();
    let batches = table.to_batches(session.context()).unwrap();
    let doubles = batches.iter().flat_map(|batch| batch.columns()).filter(|array| array.data_type().is_floating());
    let bits = Vec::from_iter(doubles.map(|array| array.to_data().buffers()[0].to_vec()));
    let rules = (stated_layout(&table).clone(), computed_columns(&table), table.marked_rows());
    (table.columns().to_vec(), rules, batches, bits)
}

fn segments(home: &Home) -> BTreeMap<PathBuf, u64> {
    let entries = fs::read_dir(home.path("state/tables")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.path(), entry.metadata().unwrap().len())).collect()
}

#[test]
fn a_table_is_the_same_with_a_restart_after_every_change() {
    let changes = [
        "proc format; value band low-<10 = 'low' 10-<20 = 'mid' other = 'high'; run;
         data mem.t(partition=(k) orderby=(descending day));
           format k band. day date9.; length s $ 8; label x = 'Amount';
           do i = 1 to 3000; k = mod(i, 30); day = mod(i, 7); x = ifn(mod(i, 50), i / 7, .b); s = cats(k); output; end;
         run;",
        "data mem.t(append=yes); k = 15; day = 3; s = 'new'; run;",
        "proc format; value sign low-0 = 'none' other = 'some'; run;
         table mem.t; compute c \"c = put(x, sign.)\";",
        "table mem.t; where i < 100; deleterows;",
        "data mem.t(append=yes); k = -5; day = 1; x = 4; s = 'newer'; run;",
        "table mem.t; where day = 2; update x = -1;",
        "proc datasets lib=mem; change t=u; run; change u=t; quit;",
        "table mem.t; where i < 50; deleterows / undelete;",
        "table mem.t; deleterows / purge;",
        "data mem.t(replace=yes); x = 1; stop; run;",
        "data mem.t(append=yes); x = 2; run;",
    ];
    let (home, steady) = (Home::new(), start(|_| {}));
    for change in changes {
        run(&steady, change);
        run(&restart(&home), change);
        assert!(portrait(&restart(&home), "mem.t") == portrait(&steady, "mem.t"), "{change}");
    }
    run(&restart(&home), "proc delete data=mem.t; run;");
    assert!(session(&restart(&home), "ann").table("mem.t").is_err() && segments(&home).is_empty());
}

#[test]
fn a_change_writes_only_what_is_new() {
    let home = Home::new();
    run(&restart(&home), &format!("{ACCOUNTS} data mem.flat; set mem.t; run;"));
    let (server, whole) = (restart(&home), segments(&home).into_values().min().unwrap());
    let written = |program: &str| {
        let before = segments(&home);
        run(&server, program);
        segments(&home).into_iter().filter(|(path, _)| !before.contains_key(path)).map(|(_, size)| size).sum::<u64>()
    };
    for table in ["t", "flat"] {
        for number in 0..20 {
            let bytes = written(&format!("data mem.{table}(append=yes); k = 1; s = 'new{number}'; wide = 'w'; run;"));
            assert!(bytes < whole / 200, "{bytes} of {whole}");
        }
    }
    assert!(written("proc datasets lib=mem; change t=u; quit;") < whole / 200);
    assert!(written("table mem.u; where k = 5; deleterows;") < whole / 200);
    for _ in 0..10 {
        assert!(written("table mem.u; update x = x + 1;") < whole / 4);
    }
    assert!(segments(&home).len() < 12 && segments(&home).into_values().sum::<u64>() < 3 * whole);
    let before = ["mem.u", "mem.flat"].map(|name| portrait(&server, name));
    server.stop();
    assert!(["mem.u", "mem.flat"].map(|name| portrait(&restart(&home), name)) == before);
}

#[test]
fn owners_rights_lifetimes_and_scopes_come_back() {
    let home = Home::new();
    let server = restart(&home);
    run(&server, "data mem.own mem.open(perm=777) mem.brief; x = 1; run; table mem.brief; lifetime 2;");
    Client::of(&server, "ann").code("data public.shared(promote=yes) casuser.mine(promote=yes) passing; x = 1; run;");
    server.stop();

    let server = restart(&home);
    let append = |table| errors(&mut session(&server, "bob"), &format!("data mem.{table}(append=yes); x = 2; run;"));
    assert!(append("own").contains("ann") && append("open").is_empty());
    let exists = |user, caslib, name| {
        Client::of(&server, user).run("table.tableExists", json!({ "caslib": caslib, "name": name }))["exists"] != 0
    };
    assert!(exists("bob", "public", "shared") && exists("ann", "casuser", "mine"));
    assert!(!exists("bob", "casuser", "mine") && !exists("ann", "casuser", "passing"));
    let ann = session(&server, "ann");
    eventually(|| ann.table("mem.brief").is_err());
    eventually(|| !fs::read_to_string(home.path("state/manifest")).unwrap().contains("BRIEF"));
}

#[test]
fn a_change_that_cannot_be_saved_is_not_made() {
    let home = Home::new();
    let server = restart(&home);
    run(&server, "data mem.a mem.b; x = 1; run;");
    let (before, files) = (portrait(&server, "mem.a"), segments(&home));
    fs::create_dir(home.path("state/manifest.next")).unwrap();
    for change in ["data mem.a(replace=yes) mem.c; x = 2; run;", "proc delete data=mem.a; run;"] {
        assert!(errors(&mut session(&server, "ann"), change).contains("could not save the change"), "{change}");
    }
    assert!(portrait(&server, "mem.a") == before && session(&server, "ann").table("mem.c").is_err());
    server.stop();

    fs::remove_dir(home.path("state/manifest.next")).unwrap();
    fs::write(home.path("state/manifest.next"), "half a manifest").unwrap();
    fs::write(home.path("state/tables/99.segment"), "half a segment").unwrap();
    let server = restart(&home);
    assert!(portrait(&server, "mem.a") == before && segments(&home) == files);
    run(&server, "data mem.c; x = 2; run;");
}

#[test]
fn nested_columns_come_back_or_are_refused_at_once() {
    let register = |server: &Server, depth: usize| {
        let wrap = |inner: ArrayRef, _| -> ArrayRef { Arc::new(StructArray::try_from(vec![("part", inner)]).unwrap()) };
        let array = (0..depth).fold(Arc::new(StringArray::from(vec![Some("a"), None])) as ArrayRef, wrap);
        let (batch, mut session) = (RecordBatch::try_from_iter([("n", array)]).unwrap(), session(server, "ann"));
        let rows = Batches::new("rows", batch.schema(), vec![batch]).unwrap();
        let table = Table::build(session.context(), &rows, &Layout::default()).unwrap();
        session.register("mem.t", table)
    };
    let home = Home::new();
    let server = restart(&home);
    register(&server, 3).unwrap();
    let before = portrait(&server, "mem.t");
    assert!(register(&server, 70).unwrap_err().message().contains("nested too deeply"));
    server.stop();
    assert!(portrait(&restart(&home), "mem.t") == before);
}

#[test]
fn the_folder_is_private_locked_and_checked() {
    let home = Home::new();
    let (server, refused) = (restart(&home), || refusal(|options| options.state = Some(home.path("state"))));
    run(&server, "data mem.t; do x = 1 to 100; output; end; run;");
    assert!(refused().contains("another server"));
    server.stop();
    let (segment, manifest) = (segments(&home).into_keys().next().unwrap(), home.path("state/manifest"));
    for path in [&home.path("state"), &home.path("state/tables"), &segment, &manifest] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }

    let with = |path: &PathBuf, damage: &dyn Fn(&mut Vec<u8>), message: &str| {
        let whole = fs::read(path).unwrap();
        let mut bytes = whole.clone();
        damage(&mut bytes);
        if bytes.is_empty() { fs::remove_file(path) } else { fs::write(path, bytes) }.unwrap();
        assert!(refused().contains(message), "{}", refused());
        fs::write(path, whole).unwrap();
    };
    with(&segment, &|bytes| bytes[500] ^= 1, ".segment is damaged");
    with(&segment, &|bytes| bytes.truncate(900), "is cut short");
    with(&segment, &Vec::clear, "is missing");
    with(&manifest, &|bytes| bytes[40] ^= 1, "`manifest` is damaged");
    with(&manifest, &|bytes| bytes[12] = b'2', "has format 2");
    with(&manifest, &Vec::clear, "no file `manifest`");
    assert_eq!(session(&restart(&home), "ann").table("mem.t").unwrap().rows(), 100);
}
