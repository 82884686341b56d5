//! The `maser` command: the shell and its subcommands.

mod args;
mod check;
mod convert;
mod diagnostic;
mod inspect;
mod log;
mod output;
mod run;
#[cfg(feature = "server")]
mod serve;
mod shell;
mod signals;
#[cfg(feature = "server")]
mod user;

use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use maser_actions::Context;
use maser_engine::Budget;
use maser_lang::Session;
use maser_storage::Files;

use crate::args::{Args, Command, Format, Limits, Settings};
use crate::log::Log;
use crate::output::Printer;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A fault that ends the command. Errors in a program are not these: they go to the log as they happen.
type Fatal = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let args = Args::try_parse().unwrap_or_else(|error| args::with_run_tip(error).exit());
    let log = Arc::new(Log::new());
    execute(args, &log).unwrap_or_else(|fault| {
        log.error(&fault.to_string());
        ExitCode::FAILURE
    })
}

fn execute(args: Args, log: &Arc<Log>) -> Result<ExitCode, Fatal> {
    match args.command {
        Some(Command::Run { files, html, settings }) => {
            with_session(&args.settings.followed_by(settings), log, |session, printer| {
                run::run(&files, html.as_deref(), session, printer)
            })
        }
        Some(Command::Check { paths, settings }) => {
            let settings = args.settings.followed_by(settings);
            with_session(&settings, log, |session, printer| check::check(&paths, &settings.variables, session, printer))
        }
        Some(Command::Convert(convert)) => {
            if !args.settings.variables.is_empty() || args.settings.output.is_some() {
                args::refuse("convert takes neither --set nor --output");
            }
            let ctx = context(args.settings.limits.followed_by(convert.limits), log)?;
            convert::run(convert, &ctx).map(|()| ExitCode::SUCCESS)
        }
        Some(Command::Inspect(mut inspect)) => {
            if !args.settings.variables.is_empty()
                || matches!(args.settings.output, Some(Format::Csv | Format::ExactCsv))
            {
                args::refuse("inspect takes neither --set nor --output csv");
            }
            inspect.output =
                inspect.output.or((args.settings.output == Some(Format::Json)).then_some(inspect::Format::Json));
            let ctx = context(args.settings.limits.followed_by(inspect.limits), log)?;
            inspect::run(inspect, &ctx).map(|()| ExitCode::SUCCESS)
        }
        #[cfg(feature = "server")]
        Some(Command::Serve(serve)) => serve::run(serve, args.settings, log).map(|()| ExitCode::SUCCESS),
        #[cfg(feature = "server")]
        Some(Command::User(command)) => user::run(command, log).map(|()| ExitCode::SUCCESS),
        None => with_session(&args.settings, log, shell::run),
    }
}

fn with_session(
    settings: &Settings,
    log: &Arc<Log>,
    work: impl FnOnce(&mut Session, &mut Printer) -> Result<ExitCode, Fatal>,
) -> Result<ExitCode, Fatal> {
    // The system takes memory back at exit far sooner than the tables could be freed.
    let mut session = ManuallyDrop::new(start_session(settings, log)?);
    let mut printer = Printer::new(session.context().clone(), settings.output.unwrap_or_default(), Arc::clone(log));
    let status = work(&mut session, &mut printer);
    session.clear_filerefs();
    status
}

fn context(limits: Limits, log: &Arc<Log>) -> Result<Context, Fatal> {
    let threads = match limits.threads {
        Some(threads) => threads.into(),
        None => std::thread::available_parallelism()?.get(),
    };
    let budget = limits.memory.map_or_else(Budget::default, Budget::new);
    let engine = maser_engine::Context::new(threads, budget)?.with_observer(log.clone());
    Ok(Context::new(engine, Files::local()))
}

fn start_session(settings: &Settings, log: &Arc<Log>) -> Result<Session, Fatal> {
    let mut session = Session::new(context(settings.limits, log)?, Arc::default());
    for (name, value) in &settings.variables {
        if let Err(error) = session.set_variable(name, value) {
            args::refuse(format!("--set: {}", error.message()));
        }
    }
    Ok(session)
}
