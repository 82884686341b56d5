//! The `maser` binary, run as a user runs it, from the repository's root.

mod convert;
mod formats;
mod formatted;
#[cfg(all(feature = "server", feature = "sql"))]
mod manual;
mod nightly;
mod pictures;
mod programs;
mod run;
mod shell;
mod signals;

use std::io::Write;
use std::process::{Child, Command, Stdio};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const LOAD: &str = "load 'data/flights' as flights partition=(tailnum) orderby=(departs);\n";

#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    log: String,
}

/// Starts the binary and gives it all of its standard input.
fn start(args: &[&str], input: impl AsRef<[u8]>) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_maser"));
    command.args(args).current_dir(ROOT).env_remove("CLICOLOR_FORCE");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child
}

fn wait(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().expect("no signal"), out: text(output.stdout), log: text(output.stderr) }
}

fn maser(args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    wait(start(args, input))
}
