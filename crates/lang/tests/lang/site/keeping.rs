//! What a catalog's keeper is told, and what comes back from it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use maser_actions::{Alteration, Catalog, Context, Error, Keeper, Key, Lifetime, Record, Result, TableName};
use maser_engine::Table;

use super::{Server, assert_refused};

#[derive(Default)]
struct Shelf {
    tables: Mutex<BTreeMap<Key, (Record, Table)>>,
    is_full: AtomicBool,
}

impl Keeper for Shelf {
    fn keep(&self, _: &Context, changes: &[Alteration<'_>]) -> Result<()> {
        if self.is_full.load(Ordering::Relaxed) {
            return Err(Error::Unfit("the shelf is full".to_owned()));
        }
        let mut tables = self.tables.lock().unwrap();
        for change in changes {
            match *change {
                Alteration::Store { record, table, .. } => {
                    _ = tables.insert(record.key.clone(), (record.clone(), table.clone()))
                }
                Alteration::Amend(record) => tables.get_mut(&record.key).unwrap().0 = record.clone(),
                Alteration::Remove(key) => _ = tables.remove(key).unwrap(),
            }
        }
        Ok(())
    }

    fn forget(&self, key: &Key) {
        self.tables.lock().unwrap().remove(key);
    }
}

impl Shelf {
    fn server(self: &Arc<Self>) -> Server {
        Server::with(Catalog::kept_by(self.clone(), self.tables.lock().unwrap().values().cloned().collect()))
    }

    fn keys(&self) -> String {
        Vec::from_iter(self.tables.lock().unwrap().keys().map(Key::to_string)).join(", ")
    }
}

#[test]
fn lasting_tables_come_back_with_their_owner_and_perm() {
    let shelf = Arc::new(Shelf::default());
    let server = shelf.server();
    let mut ann = server.login("ann");
    ann.run(
        "caslib c global libref=c notactive;
         data w own.w mem.a(perm=600) mem.gone mem.brief own.t(promote=yes) pub.t(promote=yes) c.t(promote=yes); x=1; run;
         proc datasets lib=mem nolist; change a=b; delete gone; quit; caslib c drop;
         proc imstat; table mem.b; partition x; run; quit;",
    );
    let (catalog, brief) = (server.site.catalog(), TableName::new("mem", "brief"));
    let lifetime = Lifetime { duration: Duration::ZERO, from_last_use: false };
    catalog.set_lifetime(ann.session.context(), &brief, Some(lifetime)).unwrap();
    drop(ann);
    assert_eq!(shelf.keys(), "MEM.B, PUBLIC(GLOBAL).T, CASUSER(GLOBAL).T of ann");

    let server = shelf.server();
    let (ann, mut bob) = (server.login("ann"), server.login("bob"));
    assert_eq!([ann.show("mem.b"), ann.show("own.t"), bob.show("pub.t")], ["x | 1.0"; 3]);
    assert_refused(&mut bob, "belongs to ann", &["table mem.b;", "droptable pub.t;"]);
    assert_refused(&mut bob, "does not exist", &["table own.t;"]);
}

#[test]
fn a_change_that_cannot_be_kept_does_not_show() {
    let shelf = Arc::new(Shelf::default());
    let server = shelf.server();
    let mut ann = server.login("ann");
    ann.run("data mem.t; x=1; run;");
    shelf.is_full.store(true, Ordering::Relaxed);
    let changes = [
        "data w mem.t(replace=yes); x=2; run;",
        "droptable mem.t;",
        "table mem.t; lifetime 1;",
        "proc datasets lib=mem nolist; change t=u; quit;",
    ];
    assert_refused(&mut ann, "the shelf is full", &changes);
    assert_eq!(ann.show("mem.t"), "x | 1.0");
    assert!(ann.session.table("w").is_err());
}

#[test]
fn no_file_changes_with_a_table_that_cannot_be_kept() {
    let shelf = Arc::new(Shelf::default());
    let server = shelf.server();
    let mut ann = server.login("ann");
    ann.run(r#"libname lib "&data"; data lib.t; x=1; run;"#);
    shelf.is_full.store(true, Ordering::Relaxed);
    assert_refused(&mut ann, "the shelf is full", &["data mem.t lib.t; x=2; run;"]);
    ann.run("data w; set lib.t; run;");
    assert_eq!(ann.show("w"), "x | 1.0");
}

#[test]
fn tables_are_taken_back_if_a_file_cannot_be_published() {
    let shelf = Arc::new(Shelf::default());
    let server = shelf.server();
    let mut ann = server.login("ann");
    ann.run("data mem.t; x=1; run; data w; x=2; output; output; run;");
    let (ctx, names) = (ann.session.context(), ["t", "u"].map(|name| TableName::new("mem", name)));
    let (update, new) = (server.site.catalog().begin_update(ctx, &names).unwrap(), ann.session.table("w").unwrap());
    assert!(update.commit(ctx, &[new.clone(), new], || Err(Error::NoInput)).is_err());
    assert_eq!([shelf.keys(), ann.show("mem.t")], ["MEM.T", "x | 1.0"]);
    assert!(shelf.tables.lock().unwrap().values().all(|(_, table)| table.rows() == 1));
}

#[test]
fn a_replacement_outlasts_a_lifetime_that_ends_during_its_step() {
    let server = Server::new();
    let mut ann = server.login("ann");
    ann.run(
        "data mem.t; x=1; run; proc imstat; table mem.t; lifetime 1; quit;
         data mem.t(replace=yes); call sleep(1100); x=2; run;",
    );
    assert_eq!(ann.show("mem.t"), "x | 2.0");
}

const HASH_OUTPUT: &str =
    "x=2; dcl hash h(); h.defineKey('x'); h.defineDone(); h.add(); h.output(dataset: 'mem.t(replace=yes)'); run;";

#[test]
fn a_hash_output_that_is_denied_fails_before_anything_changes() {
    let server = Server::new();
    let (mut ann, mut bob) = (server.login("ann"), server.login("bob"));
    ann.run("data mem.t; x=1; run;");
    assert_refused(&mut bob, "belongs to ann", &[&format!("data mem.own; {HASH_OUTPUT}")]);
    assert!(bob.session.table("mem.own").is_err());
}

#[test]
fn a_cancel_ends_the_wait_for_another_writer() {
    let server = Server::new();
    for program in ["data mem.t lib.t; x=2; run;".to_owned(), format!("data _null_; {HASH_OUTPUT}")] {
        let (mut ann, names) = (server.login("ann"), [TableName::new("mem", "t")]);
        ann.run(r#"libname lib "&data";"#);
        let ctx = ann.session.context().clone();
        let _turn = server.site.catalog().begin_update(&ctx, &names).unwrap();
        let has_ended = AtomicBool::new(false);
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !has_ended.load(Ordering::Relaxed) {
                    std::thread::sleep(Duration::from_millis(300));
                    ctx.cancel_token().cancel();
                }
            });
            let (outcome, _) = ann.attempt(&program);
            has_ended.store(true, Ordering::Relaxed);
            outcome
        });
        assert!(matches!(outcome, maser_lang::Outcome::Cancelled), "{program}: {outcome:?}");
    }
}
