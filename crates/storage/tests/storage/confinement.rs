//! Confined access, when links appear between the check of a path and its use.

use std::fs;
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::Path;

use maser_storage::{Confinement, Error, Files, ServerFolders};

use crate::common::Scratch;

/// Access to `shared`, which is given by the link `alias`. It and `outside` each hold `inner/t.txt`.
fn confined(scratch: &Scratch) -> (ServerFolders, Files) {
    for folder in ["shared", "outside"] {
        fs::create_dir_all(scratch.path(&format!("{folder}/inner"))).unwrap();
        fs::write(scratch.path(&format!("{folder}/inner/t.txt")), folder).unwrap();
    }
    symlink(scratch.path("shared"), scratch.path("alias")).unwrap();
    let folders = ServerFolders::new(&[scratch.path("alias").into()], None, &[]).unwrap();
    let sent = serde_json::to_string(&folders.admit("ann").unwrap().1).unwrap();
    (folders, Files::confined(serde_json::from_str::<Confinement>(&sent).unwrap()))
}

fn lead_outside(scratch: &Scratch) {
    fs::rename(scratch.path("shared/inner"), scratch.path("shared/moved")).unwrap();
    symlink(scratch.path("outside/inner"), scratch.path("shared/inner")).unwrap();
}

#[test]
fn a_folder_answers_to_the_path_by_which_it_was_given() {
    let scratch = Scratch::new();
    let (_folders, files) = confined(&scratch);
    let mut draft = files.draft(&scratch.path("alias/new/u.txt")).unwrap();
    draft.write(b"new").unwrap();
    draft.create(&scratch.ctx).unwrap();
    assert_eq!(files.read(&scratch.path("alias/new/u.txt")).unwrap(), "new");
    assert!(matches!(files.read(&scratch.path("alias/../outside/inner/t.txt")), Err(Error::Outside { .. })));
}

#[test]
fn an_open_file_is_not_read_through_a_later_link() {
    let scratch = Scratch::new();
    let (_folders, files) = confined(&scratch);
    let mut stream = files.stream(&scratch.path("alias/inner/t.txt")).unwrap();
    lead_outside(&scratch);
    let error = stream.read_to_end(&mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("outside the server's caslibs"), "{error}");
}

#[test]
fn a_staged_file_is_not_published_through_a_later_link() {
    let scratch = Scratch::new();
    let (_folders, files) = confined(&scratch);
    let drafts =
        ["t.txt", "deep/u.txt"].map(|name| files.draft(&scratch.path(&format!("alias/inner/{name}"))).unwrap());
    lead_outside(&scratch);
    for draft in drafts {
        assert!(draft.replace(&scratch.ctx).is_err());
    }
    assert_eq!(fs::read_dir(scratch.path("outside/inner")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(scratch.path("outside/inner/t.txt")).unwrap(), "outside");
}

#[test]
fn a_loop_of_links_and_an_endless_path_are_refused() {
    let scratch = Scratch::new();
    let (_folders, files) = confined(&scratch);
    symlink("loop", scratch.path("shared/loop")).unwrap();
    for path in ["alias/loop".to_owned(), format!("alias/{}", "inner/../".repeat(100_000))] {
        assert!(matches!(files.exists(&scratch.path(&path)), Err(Error::Io { .. })));
    }
}

#[test]
fn personal_folders_without_a_place_of_their_own_go_with_the_server() {
    let scratch = Scratch::new();
    let (folders, files) = confined(&scratch);
    let (personal, temporary) = (folders.admit("ann").unwrap().0, files.temporary_folder().unwrap());
    assert!(files.exists(personal.to_str().unwrap()).unwrap() && files.exists(&temporary.path()).unwrap());
    drop(folders);
    assert!(!personal.exists() && !Path::new(&temporary.path()).exists());
}
