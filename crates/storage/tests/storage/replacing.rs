//! A save changes all that it should, or nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::sync::{Arc, Barrier};

use maser_engine::{CancelToken, Layout, Observer};
use maser_storage::{Baseline, Error, Existing, Staged, WriteId, save, stage};

use crate::common::*;

const BOTH_SHAPES: [&str; 2] = ["t.parquet", "t"];

fn mode(path: &str) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn staged(scratch: &Scratch, name: &str, value: i64, existing: Existing) -> Staged {
    let table = scratch.table(&numbers([value]), &Layout::default());
    stage(&scratch.ctx, &scratch.files, &table, &scratch.path(name), existing).unwrap()
}

#[test]
fn replacing_takes_replace() {
    let scratch = Scratch::new();
    for name in BOTH_SHAPES {
        scratch.save(name, &numbers([1]), Existing::Refuse).unwrap();
        assert_fails!(scratch.save(name, &numbers([2]), Existing::Refuse), Error::Exists { .. }, name);
        assert_eq!(scratch.load_numbers(name), [1]);
        scratch.save(name, &numbers([3]), Existing::Replace).unwrap();
        assert_eq!(scratch.load_numbers(name), [3]);
    }
    assert_eq!(scratch.names(""), ["t", "t.parquet"]);
    assert_eq!(scratch.names("t"), ["part-00001.parquet"]);
}

#[test]
fn only_a_data_step_replaces_what_maser_did_not_write() {
    let scratch = Scratch::new();
    for file in ["t.parquet", "t/a.parquet", "t/b.parquet"] {
        scratch.write(file, &numbers([1]));
    }
    scratch.write_bytes("t/README.md", "mine");
    for name in BOTH_SHAPES {
        assert_fails!(
            scratch.save(name, &numbers([2]), Existing::Replace),
            Error::Protected { .. },
            "maser did not write"
        );
        assert_eq!(scratch.load_numbers(name)[0], 1);
        scratch.save(name, &numbers([3]), Existing::ReplaceTable).unwrap();
        assert_eq!(scratch.load_numbers(name), [3]);
    }
    assert_eq!(scratch.names("t"), ["README.md", "part-00001.parquet"]);
}

#[test]
fn a_replaced_file_that_lingers_is_skipped_but_a_new_one_of_its_name_is_read() {
    let scratch = Scratch::new();
    scratch.write("t/a.parquet", &numbers([1]));
    fs::hard_link(scratch.path("t/a.parquet"), scratch.path("kept")).unwrap();
    scratch.save("t", &numbers([2]), Existing::ReplaceTable).unwrap();
    fs::hard_link(scratch.path("kept"), scratch.path("t/a.parquet")).unwrap();
    assert_eq!(scratch.load_numbers("t"), [2]);

    fs::remove_file(scratch.path("t/a.parquet")).unwrap();
    scratch.write("t/a.parquet", &numbers([3]));
    assert_eq!(scratch.load_numbers("t"), [3, 2]);
}

#[test]
fn other_tables_are_never_removed() {
    let scratch = Scratch::new();
    scratch.save("library/a.parquet", &numbers([1]), Existing::Refuse).unwrap();
    scratch.save("library/b.parquet", &batch([("other", integers([1]))]), Existing::Refuse).unwrap();
    scratch.save("nested/inner", &numbers([1]), Existing::Refuse).unwrap();
    scratch.write_bytes("mixed/a.csv", "n\n1\n");
    scratch.write_bytes("file", "text");
    for name in ["library", "nested", "mixed", "file"] {
        for existing in [Existing::Replace, Existing::ReplaceTable] {
            assert_fails!(scratch.save(name, &numbers([2]), existing), Error::Protected { .. }, name);
        }
    }
    assert_eq!(scratch.names("library"), ["a.parquet", "b.parquet"]);
    assert_eq!(scratch.names(""), ["file", "library", "mixed", "nested"]);
}

#[test]
fn new_files_get_the_usual_permissions_and_replacements_the_old() {
    let scratch = Scratch::new();
    scratch.write_bytes("usual/file", "");
    scratch.save("a/b/t.parquet", &numbers([1]), Existing::Refuse).unwrap();
    scratch.save("a/t", &numbers([1]), Existing::Refuse).unwrap();
    assert_eq!(mode(&scratch.path("a/t")), mode(&scratch.path("usual")));
    for (name, file) in [("a/b/t.parquet", "a/b/t.parquet"), ("a/t", "a/t/part-00001.parquet")] {
        assert_eq!(mode(&scratch.path(file)), mode(&scratch.path("usual/file")));
        fs::set_permissions(scratch.path(file), Permissions::from_mode(0o640)).unwrap();
        scratch.save(name, &numbers([2]), Existing::Replace).unwrap();
        assert_eq!(mode(&scratch.path(file)), 0o640);
    }
}

#[test]
fn a_link_keeps_leading_to_the_table() {
    let scratch = Scratch::new();
    for name in BOTH_SHAPES {
        scratch.save(&format!("real/{name}"), &numbers([1]), Existing::Refuse).unwrap();
        symlink(format!("real/{name}"), scratch.path(name)).unwrap();
        scratch.save(name, &numbers([2]), Existing::Replace).unwrap();
        assert_eq!(scratch.load_numbers(&format!("real/{name}")), [2]);
    }
}

#[test]
fn staged_files_are_private_unseen_and_gone_when_dropped() {
    let scratch = Scratch::new();
    scratch.write("a.parquet", &numbers([1]));
    let pending = staged(&scratch, "new/folders/t", 2, Existing::Refuse);
    let staging = scratch.names("").remove(0);
    assert_eq!(mode(&scratch.path(&staging)), 0o700);
    for name in scratch.names(&staging) {
        assert!(
            mode(&scratch.path(&format!("{staging}/{name}"))) & 0o077 == 0 && !name.ends_with(".parquet"),
            "{name}"
        );
    }
    assert_eq!(scratch.load_numbers(""), [1]);
    drop(pending);
    assert_eq!(scratch.names(""), ["a.parquet"]);
}

#[test]
fn the_next_save_clears_what_a_killed_one_left() {
    let scratch = Scratch::new();
    scratch.write_bytes(".maser-killed.tmp/in-use", "");
    scratch.write_bytes(".maser-killed.tmp/1.tmp", "PAR1");
    scratch.write_bytes(".maser-killed-early.tmp/starting", "");
    let alive = staged(&scratch, "a.parquet", 1, Existing::Refuse);
    scratch.save("b.parquet", &numbers([2]), Existing::Refuse).unwrap();
    alive.commit(&scratch.ctx).unwrap();
    assert_eq!(scratch.names(""), ["a.parquet", "b.parquet"]);
}

#[test]
fn a_cancel_half_way_changes_nothing() {
    struct CancelOnProgress(CancelToken);
    impl Observer for CancelOnProgress {
        fn progress(&self, _: &str, done: usize, _: usize) {
            if done > 0 {
                self.0.cancel();
            }
        }
    }

    let scratch = Scratch::new();
    let table = scratch.table(&numbers(0..1000), &Layout::default());
    for name in BOTH_SHAPES {
        scratch.save(name, &numbers([1]), Existing::Refuse).unwrap();
        let token = CancelToken::default();
        let ctx = scratch.ctx.with_cancel(token.clone()).with_observer(Arc::new(CancelOnProgress(token)));
        let result = save(&ctx, &scratch.files, &table, &scratch.path(name), Existing::Replace);
        assert_fails!(result, Error::Engine(maser_engine::Error::Cancelled));
        assert_eq!(scratch.load_numbers(name), [1]);
    }
    assert_eq!(scratch.names(""), ["t", "t.parquet"]);
}

#[test]
fn of_racing_writers_one_wins_whole() {
    for (name, existing) in
        BOTH_SHAPES.into_iter().flat_map(|name| [(name, Existing::Refuse), (name, Existing::Replace)])
    {
        let scratch = Scratch::new();
        let start = Barrier::new(6);
        let write = |value: i64| {
            let pending = staged(&scratch, name, value, existing);
            start.wait();
            match pending.commit(&scratch.ctx) {
                Err(Error::Exists { .. }) => None,
                other => other.map(|_| Some(value)).unwrap(),
            }
        };
        let written: Vec<i64> = std::thread::scope(|scope| {
            let writers: Vec<_> = (0..6).map(|value| scope.spawn(move || write(value))).collect();
            writers.into_iter().filter_map(|writer| writer.join().unwrap()).collect()
        });
        assert_eq!(written.len(), if existing == Existing::Refuse { 1 } else { 6 });
        assert!(matches!(scratch.load_numbers(name)[..], [value] if written.contains(&value)));
        assert_eq!(scratch.names(""), [name]);
    }
}

#[test]
fn a_change_based_on_a_table_that_has_since_changed_is_refused() {
    let scratch = Scratch::new();
    for name in BOTH_SHAPES {
        scratch.save(name, &numbers([1]), Existing::Refuse).unwrap();
        let [first, second, third] = [(); 3].map(|()| Baseline::take(&scratch.files, &scratch.path(name)).unwrap());
        let change = |value, baseline| staged(&scratch, name, value, Existing::Replace).based_on(baseline);
        let (winner, loser) = (change(2, first).unwrap(), change(3, second).unwrap());
        winner.commit(&scratch.ctx).unwrap();
        assert_fails!(loser.commit(&scratch.ctx), Error::Overtaken { .. }, name);
        assert_fails!(change(4, third), Error::Overtaken { .. });
        assert_eq!(scratch.load_numbers(name), [2]);
    }
}

#[test]
fn a_folder_is_exchanged_with_its_other_files_and_permissions() {
    let scratch = Scratch::new();
    scratch.write("t/a.parquet", &numbers([1]));
    scratch.write("t/b.parquet", &numbers([1]));
    scratch.write_bytes("t/notes/README.md", "mine");
    fs::create_dir(scratch.path("t/empty")).unwrap();
    symlink("notes/README.md", scratch.path("t/link")).unwrap();
    let modes = [("t", 0o750), ("t/notes", 0o710), ("t/notes/README.md", 0o604)];
    for (name, mode) in modes {
        fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
    }
    let identity = || fs::metadata(scratch.path("t")).unwrap().ino();
    let before = identity();

    scratch.save("t", &numbers([2]), Existing::ReplaceTable).unwrap();
    assert_ne!(identity(), before);
    assert_eq!(scratch.names("t"), ["empty", "link", "notes", "part-00001.parquet"]);
    assert_eq!(fs::read_link(scratch.path("t/link")).unwrap().to_str(), Some("notes/README.md"));
    assert_eq!(modes.map(|(name, _)| (name, mode(&scratch.path(name)))), modes);
    assert_eq!((scratch.load_numbers("t"), scratch.names("")), (vec![2], vec!["t".to_owned()]));
}

#[test]
fn a_folder_that_cannot_be_exchanged_is_refilled() {
    let scratch = Scratch::new();
    scratch.write("t/a.parquet", &numbers([1]));
    scratch.write_bytes("notes/README.md", "mine");
    symlink("../notes", scratch.path("t/notes")).unwrap();
    scratch.save("t", &numbers([2]), Existing::ReplaceTable).unwrap();
    assert_eq!(scratch.names("t"), ["notes", "part-00001.parquet"]);
    assert_eq!(scratch.load_numbers("t"), [2]);
}

#[test]
fn a_save_knows_its_files_until_another_replaces_them() {
    let scratch = Scratch::new();
    for name in BOTH_SHAPES {
        let (path, id) = (scratch.path(name), WriteId::random());
        assert!(!id.is_alone_at(&scratch.files, &path).unwrap());
        let table = scratch.table(&numbers(0..3), &Layout::default());
        let staged = stage(&scratch.ctx, &scratch.files, &table, &path, Existing::Refuse).unwrap();
        staged.commit_as(&scratch.ctx, &id).unwrap();
        assert!(id.is_alone_at(&scratch.files, &path).unwrap());
        scratch.save(name, &numbers(3..6), Existing::Replace).unwrap();
        assert!(!id.is_alone_at(&scratch.files, &path).unwrap());
    }
}
