//! Who gets in, and where a server may listen.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use maser_server::{Options, Transport};
use serde_json::json;

use crate::harness::*;

#[test]
fn only_health_needs_no_login() {
    let server = start(|_| {});
    let (owner, stranger) = (Client::of(&server, "ann"), Client::with(&server, ""));
    let session = format!("/cas/sessions/{}", owner.session);
    let requests = [
        ("PUT", "/cas/sessions"),
        ("GET", &session),
        ("DELETE", &session),
        ("POST", &owner.path("ping")),
        ("GET", "/connect"),
        ("GET", "/cas"),
    ];
    for (method, path) in requests {
        let reply = stranger.request(method, path, b"");
        reply.assert_refused(401, "needs a user's name and password");
        assert!(!reply.head.contains("basic"), "a browser must not be asked for the password");
    }
    assert_eq!(stranger.request("GET", "/health", b"").json, json!({ "status": "ok" }));
    for header in ["Basic !!!", "Basic YW5u", "Bearer wrong", "Digest x", "Basic"] {
        assert_eq!(Client::with(&server, &format!("Authorization: {header}\r\n")).open().status, 401, "{header}");
    }
}

#[test]
fn each_server_without_users_has_a_password_of_its_own() {
    let (first, second) = (start(|_| {}), start(|_| {}));
    let password = first.password().unwrap();
    assert_eq!(Client::with(&first, &format!("Authorization: Bearer {password}\r\n")).open().status, 200);
    Client::with(&second, &basic("ann", password)).open().assert_refused(401, "is wrong");
    Client::with(&first, &basic("../ann", password)).open().assert_refused(401, "a user's name has");
}

#[test]
fn users_come_from_their_file() {
    let home = Home::new();
    let server = start(|options| options.users = home.users());
    let open = |user, password| Client::with(&server, &basic(user, password)).open();
    assert_eq!((server.password(), open("ANN", "ann's secret").status), (None, 200));
    let (wrong, unknown) = (open("ann", "bob's secret"), open("cy", "a:b"));
    assert_eq!((wrong.status, &wrong.text), (401, &unknown.text));

    maser_server::add_user(&home.path("users"), "cy", "a:b").unwrap();
    maser_server::remove_user(&home.path("users"), "bob").unwrap();
    assert_eq!((open("cy", "a:b").status, open("bob", "bob's secret").status), (200, 401));
    assert_eq!(Client::with(&server, "Authorization: Bearer cy:a:b\r\n").open().status, 200);
}

#[test]
fn the_file_of_users_holds_only_hashes_and_is_kept_from_others() {
    let home = Home::new();
    let path = home.users().unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.starts_with("ann:$argon2id$") && !text.contains("secret"));
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(maser_server::add_user(&path, "cy", "").is_err() && maser_server::add_user(&path, "a\nb", "x").is_err());

    let refused = || refusal(|options| options.users = Some(path.clone()));
    fs::set_permissions(&path, Permissions::from_mode(0o644)).unwrap();
    assert!(refused().contains("chmod 600"));
    fs::write(&path, format!("{text}cy:plain\n")).unwrap();
    assert!(refused().contains("line 3") && !refused().contains("plain"));
    fs::write(&path, "").unwrap();
    assert!(refused().contains("no user"));
}

#[test]
fn guessing_is_slowed_and_locks_nobody_out() {
    let home = Home::new();
    let server = start(|options| (options.users, options.transport) = (home.users(), Transport::Proxied));
    let ann = Client::of(&server, "ann");
    // Guesses that arrive together are all counted before the first has been checked.
    let guess =
        |number| Client::with(&server, &basic("ann", &format!("guess {number}"))).send("PUT", "/cas/sessions", b"");
    let replies = Vec::from_iter(Vec::from_iter((0..40).map(guess)).into_iter().map(Reply::of));
    assert!(replies.iter().filter(|reply| reply.status == 401).count() < 20);
    replies.iter().find(|reply| reply.status != 401).unwrap().assert_refused(429, "too many failed logins");

    ann.run("ping", json!({}));
    Client::of(&server, "bob");
    let elsewhere = format!("{}X-Forwarded-For: 127.0.0.1, 127.0.0.2\r\n", ann.headers);
    assert_eq!(Client::with(&server, &elsewhere).open().status, 200);
    eventually(|| ann.open().status == 200);
}

#[test]
fn many_clients_may_log_in_at_once() {
    let server = start(|_| {});
    let client = Client::with(&server, &basic("ann", server.password().unwrap()));
    let sent = Vec::from_iter((0..32).map(|_| client.send("PUT", "/cas/sessions", b"")));
    assert!(sent.into_iter().all(|stream| Reply::of(stream).status == 200));
}

#[test]
fn a_web_page_cannot_drive_the_server() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    for header in ["Origin: http://localhost", "Origin: null", "Sec-Fetch-Site: cross-site"] {
        let page = Client { headers: format!("{}{header}\r\n", client.headers), ..client.clone() };
        let reply = page.call("ping", json!({}));
        reply.assert_refused(403, "web pages");
        assert!(!reply.head.contains("access-control"));
    }
}

#[test]
fn another_address_than_loopback_needs_tls_or_a_proxy() {
    assert!(Options::default().listen.ip().is_loopback());
    for address in ["0.0.0.0:0", "[::]:0"] {
        assert!(refusal(|options| options.listen = address.parse().unwrap()).contains("unencrypted"));
    }
}

#[test]
fn tls_serves_the_certificate() {
    let (home, made) = (Home::new(), rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let tls = || Transport::Tls { certificate: home.path("certificate"), key: home.path("key") };
    fs::write(home.path("certificate"), made.cert.pem()).unwrap();
    fs::write(home.path("key"), "no key").unwrap();
    assert!(refusal(|options| options.transport = tls()).contains("TLS"));

    fs::write(home.path("key"), made.signing_key.serialize_pem()).unwrap();
    let server = start(|options| options.transport = tls());
    let root = reqwest::Certificate::from_pem(made.cert.pem().as_bytes()).unwrap();
    let client = reqwest::Client::builder().no_proxy().add_root_certificate(root).build().unwrap();
    let request = client.put(format!("{}/cas/sessions", server.url())).basic_auth("ann", server.password());
    let reply = tokio::runtime::Runtime::new().unwrap().block_on(async { request.send().await }).unwrap();
    assert!(server.url().starts_with("https://") && reply.status() == 200);
}

#[test]
fn no_caslib_may_hold_the_users_or_the_state() {
    let home = Home::new();
    let caslibs = || vec![("data".to_owned(), home.path(""))];
    let state = Some(home.path("state"));
    assert!(refusal(|options| (options.caslibs, options.state) = (caslibs(), state)).contains("state"));
    assert!(!home.path("state").exists());
    assert!(refusal(|options| (options.caslibs, options.users) = (caslibs(), home.users())).contains("users"));
}
