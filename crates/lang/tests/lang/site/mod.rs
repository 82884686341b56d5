//! What the users of a server may and may not do.

mod files;
mod keeping;
mod limits;
mod private;
mod shared;

use std::fs;
use std::path::PathBuf;

use maser_actions::Catalog;
use maser_lang::{Site, SiteOptions};
use tempfile::TempDir;

use crate::harness::Bench;

/// A server with the caslib DATA (`&data`), beside a folder that is none of its own (`&outside`).
struct Server {
    site: Site,
    root: TempDir,
}

impl Server {
    fn new() -> Self {
        Self::with(Catalog::default())
    }

    fn with(catalog: Catalog) -> Self {
        let root = tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        ["data", "outside"].iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
        let caslibs = vec![("data".to_owned(), root.path().join("data"))];
        let options = SiteOptions { caslibs, personal: Some(root.path().join("personal")), secrets: Vec::new() };
        Self { site: Site::new(catalog, options).unwrap(), root }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// A session with a CAS session S, and the librefs MEM, PUB (the caslib PUBLIC) and OWN (CASUSER).
    fn login(&self, user: &str) -> Bench {
        let mut bench = Bench::on(&self.site, user);
        for name in ["data", "outside", "personal"] {
            bench.session.set_variable(name, self.path(name).to_str().unwrap()).unwrap();
        }
        bench.run("cas s; libname pub cas caslib=public; libname own cas caslib=casuser;");
        bench
    }
}

/// Runs programs that must each stop at an error with this text in it.
#[track_caller]
fn assert_refused(bench: &mut Bench, reason: &str, programs: &[&str]) {
    let other = |program: &&str| {
        let (_, received) = bench.attempt(program);
        let errors = Vec::from_iter(received.errors.iter().map(|error| error.message()));
        (!errors.iter().any(|error| error.contains(reason))).then(|| format!("{program}\n    gave {errors:?}"))
    };
    let others = Vec::from_iter(programs.iter().filter_map(other));
    assert!(others.is_empty(), "not refused with `{reason}`:\n{}", others.join("\n"));
}

/// What a macro expression gives.
fn resolved(bench: &mut Bench, text: &str) -> String {
    bench.run(&format!("%let resolved = {text};"));
    bench.session.variable("resolved").unwrap().to_owned()
}
