//! Bad input, and requests past the limits. Each costs one request.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use maser_engine::Budget;
use serde_json::json;

use crate::harness::*;

#[test]
fn malformed_parameters_are_refused() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    let (deep, many) = (format!("{{\"a\":{}", "[".repeat(100_000)), format!("{{\"a\":[{}0]}}", "0,".repeat(1_000_000)));
    let cases: [(&[u8], &str); 7] = [
        (b"{\"a\":", "EOF"),
        (b"{} {}", "trailing"),
        (b"[1]", "must be a JSON object"),
        (b"{\"a\":\"\xff\"}", "unicode"),
        (b"{\"a\":1,\"A\":2}", "given twice"),
        (deep.as_bytes(), "more than 64 levels"),
        (many.as_bytes(), "more than 1000000 values"),
    ];
    for (body, details) in cases {
        client.request("POST", &client.path("echo"), body).assert_refused(400, details);
    }
    client.request("POST", &client.path("%ff"), b"").assert_refused(400, "UTF-8");
    client.request("GET", "/cas", b"").assert_refused(404, "/cas/sessions");
    client.request("GET", &client.path("echo"), b"").assert_refused(405, "method");
    client.run("ping", json!({}));
}

#[test]
fn an_unknown_action_or_parameter_is_a_failed_action() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    client.call("table.fetsh", json!({})).assert_failed("did you mean FETCH?");
    let reply = client.call("table.fetch", json!({ "table": "t", "too": 5 }));
    reply.assert_failed("too= is not a parameter");
    assert_eq!(reply.json["disposition"]["formattedStatus"], "Error parsing action parameters.");
}

#[test]
fn a_body_past_its_limit_is_refused_whether_or_not_it_is_sent() {
    let server = start(|options| (options.limits.body_bytes, options.limits.upload_bytes) = (1000, 2000));
    let client = Client::of(&server, "ann");
    client.request("POST", &client.path("echo"), &vec![b' '; 20 << 20]).assert_refused(413, "at most 1000 bytes");
    let upload = client.begin("PUT", &client.path("table.upload"), 1 << 40);
    let mut status = [0; 12];
    (&upload).read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    client.request("PUT", &client.path("table.upload"), &[b'1'; 2001]).assert_failed("at most 2000 bytes");

    let mut chunked = TcpStream::connect(server.address()).unwrap();
    let (path, headers, chunk) = (client.path("echo"), &client.headers, " ".repeat(0x800));
    let head = format!("POST {path} HTTP/1.1\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n{headers}");
    chunked.write_all(format!("{head}\r\n800\r\n{chunk}\r\n0\r\n\r\n").as_bytes()).unwrap();
    Reply::of(chunked).assert_refused(413, "at most 1000 bytes");
    client.run("ping", json!({}));
}

#[test]
fn parameters_in_a_header_have_a_limit_too() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    let headers = format!("{}JSON-Parameters: {{{}}}\r\n", client.headers, " ".repeat(1 << 20));
    let reply = Client { headers, ..client.clone() }.request("PUT", &client.path("table.upload"), b"x\n1\n");
    reply.assert_failed("at most 1048576 bytes");
}

#[test]
fn sessions_are_limited_in_all_and_for_each_user() {
    let server = start(|options| (options.limits.sessions, options.limits.sessions_per_user) = (3, 2));
    let [ann, _, bob] = ["ann", "ann", "bob"].map(|user| Client::of(&server, user));
    ann.open().assert_refused(429, "at most 2 sessions");
    bob.open().assert_refused(503, "at most 3 sessions");
    assert_eq!(ann.request("DELETE", &format!("/cas/sessions/{}", ann.session), b"").status, 200);
    assert_eq!(bob.open().status, 200);
}

#[test]
fn a_connection_too_many_is_closed() {
    let server = start(|options| options.limits.connections = 0);
    let mut refused = TcpStream::connect(server.address()).unwrap();
    _ = refused.write_all(b"GET /cas HTTP/1.1\r\n\r\n");
    assert_eq!(refused.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn a_head_past_its_limit_is_not_served() {
    let server = start(|_| {});
    let (mut stream, mut status) = (TcpStream::connect(server.address()).unwrap(), [0; 12]);
    _ = stream.write_all(format!("GET /cas HTTP/1.1\r\nLong: {}\r\n\r\n", "x".repeat(8 << 20)).as_bytes());
    assert!(stream.read_exact(&mut status).is_err() || &status == b"HTTP/1.1 431");
}

#[test]
fn names_and_passwords_are_limited() {
    let home = Home::new();
    let refusal = |name: &str, password: &str| maser_server::add_user(&home.path("users"), name, password).unwrap_err();
    assert!(refusal(&"a".repeat(65), "secret").to_string().contains("1 to 64 letters"));
    assert!(refusal("ann", &"x".repeat(1025)).to_string().contains("1 to 1024 bytes"));
}

#[test]
fn slow_clients_are_let_go() {
    let server = start(|options| options.limits.patience = Duration::from_secs(2));
    let client = Client::of(&server, "ann");
    let mut silent = TcpStream::connect(server.address()).unwrap();
    silent.write_all(b"PUT /cas/sess").unwrap();
    Reply::of(client.begin("POST", &client.path("echo"), 10)).assert_refused(408, "too slowly");
    assert_eq!(silent.read(&mut [0]).unwrap_or(0), 0);
    client.run("ping", json!({}));
}

#[test]
fn a_body_that_only_trickles_is_refused() {
    let server = start(|options| options.limits.patience = Duration::from_secs(2));
    let client = Client::of(&server, "ann");
    let (stream, mut status) = (client.begin("POST", &client.path("echo"), 1 << 20), [0; 12]);
    stream.set_nonblocking(true).unwrap();
    eventually(|| stream.peek(&mut [0]).is_ok() || (&stream).write(b" ").is_err());
    stream.set_nonblocking(false).unwrap();
    (&stream).read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 408");
}

/// Calls an action on a connection that the client would keep open.
fn kept_open(client: &Client, action: &str, body: &str) -> TcpStream {
    let (mut stream, path, headers) =
        (TcpStream::connect(client.address).unwrap(), client.path(action), &client.headers);
    let head = format!("POST {path} HTTP/1.1\r\nContent-Length: {}\r\n{headers}", body.len());
    stream.write_all(format!("{head}\r\n{body}").as_bytes()).unwrap();
    stream
}

#[test]
fn an_idle_connection_is_closed_and_its_session_stays() {
    let server = start(|options| options.limits.kept_alive = Duration::from_secs(2));
    let client = Client::of(&server, "ann");
    let stream = kept_open(&client, "ping", "{}");
    stream.set_read_timeout(Some(Duration::from_secs(100))).unwrap();
    assert_eq!(Reply::of(stream).status, 200);
    client.run("ping", json!({}));
}

#[test]
fn a_client_that_takes_nothing_of_its_answer_is_let_go() {
    let server = start(|options| options.limits.patience = Duration::from_secs(2));
    let client = Client::of(&server, "ann");
    client.code("data t; length s $ 30000; s = repeat('x', 29999); do i = 1 to 600; output; end; run;");
    let stream = kept_open(&client, "table.fetch", r#"{"table": "t", "to": 600, "maxRows": 600}"#);
    // Blank lines are no request, and only a connection that has been closed refuses them.
    eventually(|| (&stream).write(b"\r\n").is_err());
    client.run("ping", json!({}));
}

#[test]
fn a_result_or_a_table_that_is_too_large_costs_one_action() {
    let server = start(|options| (options.limits.result_bytes, options.budget) = (10_000, Budget::new(16 << 20)));
    let client = Client::of(&server, "ann");
    client.code("data t; do x = 1 to 5000; output; end; run;");
    client
        .call("table.fetch", json!({ "table": "t", "to": 5000, "maxRows": 5000 }))
        .assert_failed("more than 10000 bytes");
    client.call("runCode", json!({ "code": "data t; do x = 1 to 1e8; output; end; run;" })).assert_failed("memory");
    assert_eq!(client.run("simple.numRows", json!({ "table": "t" }))["numrows"], 5000);
}

#[test]
fn a_long_log_is_cut_with_a_warning() {
    let server = start(|_| {});
    let code = "data _null_; length s $ 1000; s = repeat('x', 999); do i = 1 to 6000; put s; end; run;";
    let reply = Client::of(&server, "ann").call("runCode", json!({ "code": code }));
    assert_eq!(reply.json["disposition"]["severity"], "Warning");
    assert!(reply.text.contains("the rest of it is left out") && reply.text.len() < 5 << 20);
}
