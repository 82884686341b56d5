//! Standard output: results as tables with their pictures, CSV or JSON. And the same results as a page.

mod console;
mod csv;
mod escape;
mod html;
mod json;
mod number;
mod picture;
mod shown;
mod style;
mod table;
pub mod wording;

use std::io::{self, Write};
use std::sync::Arc;

use maser_actions::{Context, Report};
use maser_engine::{CancelToken, Table};
use maser_lang::{ErrorKind, Headings, Sink};
use maser_storage::Formulas;

#[cfg(feature = "server")]
pub use self::console::Views;
pub use self::console::{Console, Stdio, View, print};
pub use self::escape::harmless;
use self::html::Page;
use self::shown::Shown;
use self::style::Style;
use crate::args::Format;
use crate::diagnostic;

/// Prints a session's results and errors as they come.
pub struct Printer {
    ctx: Context,
    format: Format,
    console: Arc<dyn Console>,
    headings: Headings,
    has_printed: bool,
    /// What the last error asks for, until it is taken.
    status: Option<u8>,
    /// Nobody reads the results any more. The program still runs to its end, so that what it saves does not
    /// depend on when `head` left.
    pipe_closed: bool,
    /// Receives everything too, under `--html`.
    page: Option<Page>,
}

impl Printer {
    pub fn new(ctx: Context, format: Format, console: Arc<dyn Console>) -> Self {
        Self {
            ctx,
            format,
            console,
            headings: Headings::default(),
            has_printed: false,
            status: None,
            pipe_closed: false,
            page: None,
        }
    }

    /// From now on, also writes a page about the named `programs`.
    pub fn start_page(&mut self, path: &str, programs: &str) -> io::Result<()> {
        self.page = Some(Page::start(&self.ctx, path, programs)?);
        Ok(())
    }

    /// Puts the page in its place, with the fault that ended the run, if any. A cancelled run leaves the old page.
    pub fn finish_page(&mut self, fault: Option<String>) -> io::Result<()> {
        let Some(mut page) = self.page.take().filter(|_| fault.is_none() || !self.is_cancelled()) else {
            return Ok(());
        };
        fault.map_or(Ok(()), |fault| page.error(&fault, &[]))?;
        page.publish(&self.ctx.with_cancel(CancelToken::default()))
    }

    pub fn is_cancelled(&self) -> bool {
        self.ctx.cancel_token().is_cancelled()
    }

    /// The exit status for the errors since the last call: 1, or what ABORT named.
    pub fn take_status(&mut self) -> Option<u8> {
        self.status.take()
    }

    fn print(&mut self, report: &Report, table: &Table, view: View, out: &mut impl Write) -> io::Result<()> {
        let styles = Style::all(&self.ctx, report, self.format == Format::Table).map_err(io::Error::other)?;
        if std::mem::replace(&mut self.has_printed, true) && self.format != Format::Json {
            out.write_all(b"\n")?;
        }
        let shown = Shown { ctx: &self.ctx, report, table: table.clone(), styles: &styles };
        match self.format {
            Format::Csv => csv::write(&shown, Formulas::Escaped, out),
            Format::ExactCsv => csv::write(&shown, Formulas::Exact, out),
            Format::Json => json::write(&shown, out),
            Format::Table => {
                let lines =
                    |lines: &[String]| -> String { lines.iter().map(|line| format!("{}\n", harmless(line))).collect() };
                let Headings { titles, footnotes } = &self.headings;
                if !titles.is_empty() {
                    writeln!(out, "{}", lines(titles))?;
                }
                table::write(&shown, view, out)?;
                picture::terminal::write(&shown, view, out)?;
                if footnotes.is_empty() { Ok(()) } else { write!(out, "\n{}", lines(footnotes)) }
            }
        }?;
        out.flush()
    }

    fn forgive_closed_pipe(&mut self, written: io::Result<()>) -> io::Result<()> {
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.pipe_closed = true;
                Ok(())
            }
            other => other,
        }
    }
}

impl Sink for Printer {
    fn result(&mut self, report: Report) -> io::Result<()> {
        if self.pipe_closed && self.page.is_none() {
            return Ok(());
        }
        let table = report.ordered(&self.ctx).map_err(io::Error::other)?;
        if let Some(page) = &mut self.page {
            let styles = Style::all(&self.ctx, &report, true).map_err(io::Error::other)?;
            let shown = Shown { ctx: &self.ctx, report: &report, table: table.clone(), styles: &styles };
            page.result(&shown, &self.headings)?;
        }
        if self.pipe_closed {
            return Ok(());
        }
        let console = Arc::clone(&self.console);
        let written = self.print(&report, &table, console.views().results, &mut &*console);
        self.forgive_closed_pipe(written)
    }

    fn result_as_text(&mut self, report: Report) -> io::Result<String> {
        let (table, mut text) = (report.ordered(&self.ctx).map_err(io::Error::other)?, Vec::new());
        let has_printed = std::mem::replace(&mut self.has_printed, false);
        self.print(&report, &table, View::default(), &mut text)?;
        self.has_printed = has_printed;
        let gap = if self.format == Format::Json { "" } else { "\n" };
        Ok(String::from_utf8_lossy(&text).into_owned() + gap)
    }

    fn text(&mut self, line: &str) -> io::Result<()> {
        if let Some(page) = &mut self.page {
            page.line(line, &self.headings)?;
        }
        if self.pipe_closed {
            return Ok(());
        }
        self.has_printed = true;
        let shown = if self.console.is_terminal() { harmless(line) } else { line.into() };
        let written = self.console.print(format!("{shown}\n").as_bytes());
        self.forgive_closed_pipe(written)
    }

    fn headings(&mut self, headings: &Headings) {
        self.headings.clone_from(headings);
    }

    fn error(&mut self, error: maser_lang::Error) -> io::Result<()> {
        self.status = Some(match error.kind() {
            ErrorKind::Abort(Some(status)) => *status,
            _ => 1,
        });
        self.console.log_line(diagnostic::render(&error, self.console.views().log));
        // A page is passed around, so it has the place of an error but not the program's text.
        let place = error.location().map(|at| format!("{}, line {}", at.source_name(), at.line()));
        let details: Vec<String> = place.into_iter().chain(error.help().map(Into::into)).collect();
        self.page.as_mut().map_or(Ok(()), |page| page.error(&error.message(), &details))
    }
}
