//! Ending work in good order when the command is told to.

use std::ffi::c_int;
use std::time::Duration;
use std::{io, ptr, thread};

use maser_engine::CancelToken;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long the work has to notice, as it may be waiting for input.
const GRACE: Duration = Duration::from_secs(5);

/// Catches Ctrl-C, the SIGTERM of `timeout` and service managers, and the SIGHUP of a terminal that is closed.
pub fn catch() -> io::Result<Signals> {
    // A handler would undo `nohup`.
    Signals::new([SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)))
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only writes the present one there.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
    }
}

/// Makes each signal that is [caught](catch) cancel the work, so that it leaves no temporary files.
pub fn cancel_on_signals(cancel: &CancelToken) -> io::Result<()> {
    let cancel = cancel.clone();
    watch(move |_| cancel.cancel())
}

/// Calls `act` at each signal that is [caught](catch). After any but Ctrl-C the process ends, if it does not by itself.
pub fn watch(act: impl Fn(c_int) + Send + 'static) -> io::Result<()> {
    let mut signals = catch()?;
    let answer = move |signal| {
        act(signal);
        if signal != SIGINT {
            thread::sleep(GRACE);
            std::process::exit(128 + signal);
        }
    };
    thread::Builder::new().spawn(move || signals.forever().for_each(answer)).map(drop)
}
