//! `maser serve`.

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use maser_engine::Budget;
use maser_server::{Limits, Options, Server, Transport};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::SIGXFSZ;
use signal_hook::iterator::Signals;

use crate::Fatal;
use crate::args::{self, Settings};
use crate::cluster::Workers;
use crate::log::Log;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8777", value_parser = address)]
    listen: SocketAddr,
    /// The users who may log in, as `maser user add` writes them [default: one random password, shown once]
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// A folder whose files every user may load and save; may be repeated
    #[arg(long = "caslib", value_name = "NAME=FOLDER", value_parser = args::assignment)]
    caslibs: Vec<(String, String)>,
    /// Saves shared tables here as they change, and loads them at the start
    #[arg(long, value_name = "FOLDER")]
    state: Option<PathBuf>,
    /// Serves TLS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Says that a proxy provides TLS, and names each client in X-Forwarded-For
    #[arg(long, conflicts_with = "tls_cert")]
    behind_proxy: bool,
    /// How long a session may be idle
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().idle.as_secs(), value_parser = value_parser!(u64).range(1..))]
    session_timeout: u64,
    /// The most sessions in all
    #[arg(long, value_name = "N", default_value_t = Limits::default().sessions)]
    max_sessions: usize,
    /// The most sessions of one user
    #[arg(long, value_name = "N", default_value_t = Limits::default().sessions_per_user)]
    max_user_sessions: usize,
    /// The largest file that a client may upload [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = args::size)]
    max_upload: Option<usize>,
    /// The largest result of one action, as JSON [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = args::size)]
    max_result: Option<usize>,
    #[command(flatten)]
    limits: args::Limits,
}

pub fn run(args: Args, before: Settings, workers: Workers, log: &Arc<Log>) -> Result<(), Fatal> {
    let (own, defaults) = (before.limits_of("serve", args.limits), Options::default());
    let options = Options {
        listen: args.listen,
        transport: match args.tls_cert.zip(args.tls_key) {
            Some((certificate, key)) => Transport::Tls { certificate, key },
            None if args.behind_proxy => Transport::Proxied,
            None => Transport::Loopback,
        },
        users: args.users,
        caslibs: args.caslibs.into_iter().map(|(name, folder)| (name, folder.into())).collect(),
        state: args.state,
        workers: workers.0,
        threads: own.threads.map_or(defaults.threads, usize::from),
        budget: own.memory.map_or(defaults.budget, Budget::new),
        limits: Limits {
            idle: Duration::from_secs(args.session_timeout),
            sessions: args.max_sessions,
            sessions_per_user: args.max_user_sessions,
            upload_bytes: args.max_upload.unwrap_or(defaults.limits.upload_bytes),
            result_bytes: args.max_result.unwrap_or(defaults.limits.result_bytes),
            ..defaults.limits
        },
        host: Some(crate::connect::HOST),
        tidy: || mimalloc::collect(false),
        log: log.clone(),
    };
    crate::log::hide_panic_messages();
    // Connections must not use up the files that saving a change needs. If the system refuses, its limit stays.
    let most_files = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: most_files, maximum: most_files });
    // A file that passes the system's limit on size then fails one write, and does not end the process.
    let _caught = Signals::new([SIGXFSZ])?;
    #[cfg(target_os = "linux")]
    use_small_pages();
    let server = Server::start(options).map_err(|error| match error {
        maser_server::Error::Exposed(_) | maser_server::Error::StateOnWorkers => args::refuse(error),
        error => error,
    })?;
    let mut signals = crate::signals::catch()?;
    std::thread::Builder::new().spawn(give_back_memory)?;

    // The password goes to standard output, so that no log ever holds it.
    let password = server.password().map(|password| format!("Password: {password}\n")).unwrap_or_default();
    io::stdout().write_all(format!("Listening on {}\n{password}", server.url()).as_bytes())?;
    signals.forever().next();
    server.stop();
    Ok(())
}

/// Each session's threads have small heaps of their own. In huge pages those take twice the memory, and creep upward.
#[cfg(target_os = "linux")]
fn use_small_pages() {
    let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
    // SAFETY: the call takes only numbers, and changes no contents of memory. If it fails, the pages stay as they are.
    unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused) };
}

/// The allocator does so only in the course of later work, and a server that has dropped a table may have none.
fn give_back_memory() {
    loop {
        std::thread::sleep(Duration::from_secs(2));
        mimalloc::collect(true);
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let mut addresses = text.to_socket_addrs().map_err(|error| format!("expected HOST:PORT ({error})"))?;
    addresses.next().ok_or_else(|| "the host has no address".to_owned())
}
