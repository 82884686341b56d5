//! A network between one client and a server, which can be cut, and which counts what it carries.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

pub struct Relay {
    pub url: String,
    ends: Arc<OnceLock<[TcpStream; 2]>>,
    carried: Arc<[AtomicUsize; 2]>,
}

impl Relay {
    /// `rewrite` may change the first bytes that the client sends.
    pub fn to(port: u16, rewrite: fn(&str) -> String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let relay = Self { url, ends: Arc::default(), carried: Arc::default() };
        let (ends, carried) = (Arc::clone(&relay.ends), Arc::clone(&relay.carried));
        thread::spawn(move || {
            let (client, server) = (listener.accept().unwrap().0, TcpStream::connect(("127.0.0.1", port)).unwrap());
            let [client, server] = ends.get_or_init(|| [client, server]);
            let mut head = [0; 4096];
            let length = (&*client).read(&mut head).unwrap();
            (&*server).write_all(rewrite(str::from_utf8(&head[..length]).unwrap()).as_bytes()).unwrap();
            thread::scope(|scope| {
                scope.spawn(|| carry(client, server, &carried[0]));
                carry(server, client, &carried[1]);
            });
        });
        relay
    }

    pub fn cut(&self) {
        self.ends.wait().iter().for_each(|end| _ = end.shutdown(Shutdown::Both));
    }

    /// The bytes that the client has sent, and that the server has.
    pub fn carried(&self) -> [usize; 2] {
        self.carried.each_ref().map(|bytes| bytes.load(Ordering::Relaxed))
    }
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, carried: &AtomicUsize) {
    let mut buffer = vec![0; 1 << 16];
    to.set_nodelay(true).unwrap();
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        carried.fetch_add(length, Ordering::Relaxed);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    _ = to.shutdown(Shutdown::Write);
}
