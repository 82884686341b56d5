//! Signals that end a command, which must leave no temporary file.

use std::ffi::c_int;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, sighandler_t};

const TEMPORARY: &str = "filename f temp; data _null_; file f; put 'x'; run;";

/// Starts the binary on some input, which stays open for the shell, and waits until it logs `started`.
fn started(args: &[&str], program: &str, folder: &Path, on_hangup: sighandler_t) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_maser"));
    command.args(args).env("TMPDIR", folder).stdin(Stdio::piped()).stderr(Stdio::piped());
    let set_disposition = move || {
        // SAFETY: it installs no handler of its own.
        unsafe { libc::signal(SIGHUP, on_hangup) };
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    let mut child = unsafe { command.pre_exec(set_disposition) }.spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{TEMPORARY} {program}").unwrap();
    child.stdin.take_if(|_| !args.is_empty());
    assert!(BufReader::new(child.stderr.as_mut().unwrap()).lines().any(|line| line.unwrap() == "started"));
    assert_ne!(folder.read_dir().unwrap().count(), 0);
    child
}

/// The exit status after a signal.
fn signalled(mut child: Child, signal: c_int) -> Option<i32> {
    let _kept_open = child.stdin.take();
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    child.wait().unwrap().code()
}

#[test]
fn a_run_and_a_shell_that_works_or_waits_clean_up() {
    let endless = "data _null_; put 'started'; do while (1); end; run;";
    for (args, program) in [(&["run", "-"][..], endless), (&[], endless), (&[], "%put started;")] {
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            let folder = tempfile::tempdir().unwrap();
            let status = signalled(started(args, program, folder.path(), SIG_DFL), signal);
            assert_eq!(
                (status, folder.path().read_dir().unwrap().count()),
                (Some(1), 0),
                "{args:?} {program} {signal}"
            );
        }
    }
}

#[test]
fn a_run_under_nohup_outlasts_its_terminal() {
    let (folder, gate) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let open = gate.path().join("open");
    let program = format!(
        "data _null_; put 'started'; do until (fileexist('{}')); x = sleep(0.01, 1); end; x = sleep(0.2, 1); run;",
        open.display()
    );
    let mut child = started(&["run", "-"], &program, folder.path(), SIG_IGN);
    let hang_up = format!("kill -HUP {} && : > '{}'", child.id(), open.display());
    assert!(Command::new("sh").args(["-c", &hang_up]).status().unwrap().success());
    assert!(child.wait().unwrap().success());
}
