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
