//! `maser user`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use console::Term;
use maser_engine::{Level, Observer};

use crate::Fatal;
use crate::log::Log;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Adds a user, or changes the password of one; reads the password from standard input
    Add(Entry),
    /// Removes a user
    Remove(Entry),
}

#[derive(clap::Args)]
pub struct Entry {
    /// The user's name
    name: String,
    /// The file of users, which is made if it does not exist
    #[arg(long, value_name = "FILE")]
    users: PathBuf,
}

pub fn run(command: Command, log: &Log) -> Result<(), Fatal> {
    let done = match command {
        Command::Add(Entry { name, users }) => match maser_server::add_user(&users, &name, &read_password()?)? {
            true => format!("Added the user {name} to {}.", users.display()),
            false => format!("Changed the password of {name} in {}.", users.display()),
        },
        Command::Remove(Entry { name, users }) => {
            maser_server::remove_user(&users, &name)?;
            format!("Removed the user {name} from {}.", users.display())
        }
    };
    log.log(Level::Note, &done);
    Ok(())
}

fn read_password() -> Result<String, Fatal> {
    if !io::stdin().is_terminal() {
        return Ok(io::stdin().lines().next().transpose()?.unwrap_or_default());
    }
    let ask = |prompt: &str| Term::stderr().write_str(prompt).and_then(|()| Term::stderr().read_secure_line());
    let password = ask("Password: ")?;
    if ask("The same again: ")? == password { Ok(password) } else { Err("the passwords differ".into()) }
}
