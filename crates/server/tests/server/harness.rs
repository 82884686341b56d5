//! A server for one test, and clients of it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use maser_engine::{Level, Observer};
use maser_server::{Options, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const ENDLESS: &str = "data _null_; do while (1); end; run;";

#[derive(Default)]
pub struct Log(pub Mutex<String>);

impl Observer for Log {
    fn log(&self, _: Level, text: &str) {
        *self.0.lock().unwrap() += &format!("{text}\n");
    }
}

/// A folder for a server's files.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A file of the users ann and bob, whose passwords are `ann's secret` and `bob's secret`.
    pub fn users(&self) -> Option<PathBuf> {
        for name in ["ann", "bob"] {
            maser_server::add_user(&self.path("users"), name, &format!("{name}'s secret")).unwrap();
        }
        Some(self.path("users"))
    }
}

pub fn options() -> Options {
    Options { listen: "127.0.0.1:0".parse().unwrap(), threads: 2, ..Options::default() }
}

pub fn start(change: impl FnOnce(&mut Options)) -> Server {
    let mut options = options();
    change(&mut options);
    Server::start(options).unwrap()
}

/// Why a server does not start.
pub fn refusal(change: impl FnOnce(&mut Options)) -> String {
    let mut options = options();
    change(&mut options);
    Server::start(options).err().expect("the server must not start").to_string()
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Authorization: Basic {}\r\n", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..5000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never came to hold");
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub text: String,
    pub json: Value,
}

impl Reply {
    pub fn of(mut stream: TcpStream) -> Self {
        let mut all = String::new();
        stream.read_to_string(&mut all).unwrap();
        let (head, text) = all.split_once("\r\n\r\n").unwrap();
        let json = serde_json::from_str(text).unwrap_or_default();
        Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), text: text.to_owned(), json }
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, details: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert!(self.json["error"].is_string() && self.json["details"].as_str().unwrap().contains(details), "{self:?}");
    }

    #[track_caller]
    pub fn assert_failed(&self, message: &str) {
        assert_eq!(self.json["disposition"]["severity"], "Error", "{}", self.text);
        assert!(self.json["logEntries"].to_string().contains(message), "{}", self.text);
    }
}

/// Sends each request on a connection of its own.
#[derive(Clone)]
pub struct Client {
    pub address: std::net::SocketAddr,
    pub headers: String,
    pub session: String,
}

impl Client {
    pub fn with(server: &Server, headers: &str) -> Self {
        Self { address: server.address(), headers: headers.to_owned(), session: String::new() }
    }

    /// A client with a session.
    pub fn of(server: &Server, user: &str) -> Self {
        let password = server.password().map_or(format!("{user}'s secret"), str::to_owned);
        let client = Self::with(server, &basic(user, &password));
        let reply = client.open();
        Self { session: reply.json["session"].as_str().expect(&reply.text).to_owned(), ..client }
    }

    /// Sends a request's head, which declares a body of this length.
    pub fn begin(&self, method: &str, path: &str, length: usize) -> TcpStream {
        let (mut stream, headers) = (TcpStream::connect(self.address).unwrap(), &self.headers);
        let head = format!(
            "{method} {path} HTTP/1.1\r\nHost: maser\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> TcpStream {
        let mut stream = self.begin(method, path, body.len());
        stream.write_all(body).unwrap();
        stream
    }

    pub fn request(&self, method: &str, path: &str, body: &[u8]) -> Reply {
        Reply::of(self.send(method, path, body))
    }

    pub fn open(&self) -> Reply {
        self.request("PUT", "/cas/sessions", b"")
    }

    pub fn status(&self) -> Reply {
        self.request("GET", &format!("/cas/sessions/{}", self.session), b"")
    }

    pub fn path(&self, action: &str) -> String {
        format!("/cas/sessions/{}/actions/{action}", self.session)
    }

    pub fn call(&self, action: &str, parameters: Value) -> Reply {
        self.request("POST", &self.path(action), parameters.to_string().as_bytes())
    }

    /// The results of an action that must succeed.
    #[track_caller]
    pub fn run(&self, action: &str, parameters: Value) -> Value {
        let mut reply = self.call(action, parameters);
        assert_eq!(reply.json["disposition"]["severity"], "Normal", "{}", reply.text);
        reply.json["results"].take()
    }

    #[track_caller]
    pub fn code(&self, code: &str) {
        self.run("dataStep.runCode", json!({ "code": code }));
    }

    /// Starts a step that never ends, and waits until it has the session's turn.
    pub fn start_endless_step(&self) -> TcpStream {
        let body = json!({ "code": ENDLESS }).to_string();
        let stream = self.send("POST", &self.path("dataStep.runCode"), body.as_bytes());
        eventually(|| self.status().json["isIdle"] == false);
        stream
    }
}

pub fn logged() -> (Server, Arc<Log>) {
    let log = Arc::new(Log::default());
    (start(|options| options.log = log.clone()), log)
}
