//! Who connects, and whether the password may be sent.

use std::env::{self, VarError};

use console::Term;
use maser_server::connect::{Address, Connection};

use super::protocol::VERSION;
use crate::{Fatal, args};

const PASSWORD_VARIABLE: &str = "MASER_PASSWORD";

/// Connects, and gives the server's address and the user's name too. Wrong usage ends the command.
pub fn log_in(url: &str, options: &args::Connection) -> Result<(Connection, Address, String), Fatal> {
    let address: Address = url.parse().unwrap_or_else(|reason| args::refuse(format!("--connect: {reason}")));
    if !(address.is_encrypted() || address.is_loopback() || options.allow_http) {
        args::refuse(format!(
            "{address} would carry your password and data unencrypted; use https, or --allow-http if the network is safe"
        ));
    }
    if options.ca.is_some() && !address.is_encrypted() {
        args::refuse(format!("--ca applies to https, and {address} is not encrypted"));
    }
    let own_name =
        || ["USER", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok().filter(|name| !name.is_empty()));
    let user = options.user.clone().or_else(own_name).unwrap_or_else(|| args::refuse("say who you are with --user"));
    if user.contains(':') {
        args::refuse(format!("--user takes a name alone; the password is asked for, or is in {PASSWORD_VARIABLE}"));
    }
    let password = password(&user, &address)?;
    Ok((Connection::open(&address, (&user, &password), options.ca.as_deref(), VERSION)?, address, user))
}

fn password(user: &str, address: &Address) -> Result<String, Fatal> {
    let terminal = Term::stderr();
    match env::var(PASSWORD_VARIABLE) {
        Ok(password) => Ok(password),
        Err(VarError::NotUnicode(_)) => Err(format!("{PASSWORD_VARIABLE} is not UTF-8").into()),
        Err(VarError::NotPresent) if terminal.is_term() => {
            terminal.write_str(&format!("Password for {user} at {address}: "))?;
            Ok(terminal.read_secure_line().map_err(|cause| format!("cannot read the password: {cause}"))?)
        }
        Err(VarError::NotPresent) => {
            Err(format!("there is no terminal to ask for the password on; put it in {PASSWORD_VARIABLE}").into())
        }
    }
}
