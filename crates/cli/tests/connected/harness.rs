//! Servers and clients as processes.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};

use tempfile::TempDir;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub const FLIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/flights");
pub const THREADS: &str = "2";

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub log: String,
}

impl Ran {
    /// The output of a run that succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}", self.log);
        self.out
    }

    #[track_caller]
    pub fn fails(&self, status: i32, message: &str) {
        assert!(self.status == status && self.log.contains(message), "{self:?}");
    }
}

/// A server that works in a folder of its own. It is killed when this is dropped.
pub struct Server {
    pub process: Child,
    pub url: String,
    pub password: String,
    pub home: TempDir,
}

impl Server {
    pub fn start(options: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut command = maser(home.path(), &["serve", "--listen", "127.0.0.1:0", "--threads", THREADS]);
        command.args(options).env("WHOSE", "the server's").env("ONLY_ON_SERVER", "secret").env("TMPDIR", home.path());
        let mut process = command.stderr(fs::File::create(home.path().join("log")).unwrap()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut last_word = || lines.next().unwrap().unwrap().rsplit(' ').next().unwrap().to_owned();
        Self { url: last_word(), password: last_word(), process, home }
    }

    pub fn port(&self) -> u16 {
        self.url.rsplit(':').next().unwrap().parse().unwrap()
    }

    /// A client that works in `folder`, and reaches the server by `url`.
    pub fn client_by(&self, url: &str, folder: &Path, args: &[&str]) -> Command {
        let mut command = maser(folder, args);
        command.args(["--connect", url]).env("USER", "ann").env("MASER_PASSWORD", &self.password);
        command
    }

    pub fn client(&self, folder: &Path, args: &[&str]) -> Command {
        self.client_by(&self.url, folder, args)
    }

    /// Runs a program, with its results as CSV.
    pub fn run(&self, folder: &Path, program: &str) -> Ran {
        feed(&mut self.client(folder, &["run", "-", "--output", "csv"]), program)
    }

    /// Waits for a line in the server's log.
    pub fn await_log(&self, text: &str) {
        eventually(|| fs::read_to_string(self.home.path().join("log")).unwrap().contains(text));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub fn maser(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_maser"));
    command.args(args).current_dir(folder).env_remove("CLICOLOR_FORCE").env_remove("MASER_PASSWORD");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Runs a command with this standard input, which it need not read.
pub fn feed(command: &mut Command, input: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().expect("no signal"), out: text(output.stdout), log: text(output.stderr) }
}

/// A client whose log is read while it runs.
pub struct Running {
    pub process: Child,
    log: BufReader<ChildStderr>,
}

impl Running {
    /// Returns once the client has logged a line that is just `ready`.
    pub fn until_ready(command: &mut Command, input: &str) -> Self {
        let mut process = command.spawn().unwrap();
        process.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
        let (mut log, mut seen) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        while seen.lines().last() != Some("ready") {
            assert!(log.read_line(&mut seen).unwrap() > 0, "{seen}");
        }
        Self { process, log }
    }

    /// Gives it the rest of its input, and waits for its end.
    pub fn finish(mut self, input: &str) -> Ran {
        _ = self.process.stdin.take().unwrap().write_all(input.as_bytes());
        let (mut out, mut log) = (String::new(), String::new());
        self.process.stdout.take().unwrap().read_to_string(&mut out).unwrap();
        self.log.read_to_string(&mut log).unwrap();
        Ran { status: self.process.wait().unwrap().code().expect("no signal"), out, log }
    }
}

pub fn signal(process: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.id())]).status().unwrap().success());
}

/// Waits until something is so. The bound only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
    assert!((0..6000).inspect(|_| pause()).any(|_| is_so()));
}

/// All names in a folder, hidden ones too.
pub fn names(folder: &Path) -> Vec<String> {
    let mut names = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}
