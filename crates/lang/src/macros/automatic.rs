//! The automatic macro variables.

use chrono::{Local, NaiveDateTime};
use maser_syntax::Refusal;

use crate::tables::{Listings, Place};
use crate::workspace::Workspace;

/// SAS's code for a step that had an error.
const ERROR_CODE: u32 = 1012;

/// What automatic variables tell of the session so far.
pub(crate) struct Status {
    started: NaiveDateTime,
    /// SYSERR
    step_code: u32,
    /// SYSCC
    condition_code: u32,
    /// SYSERRORTEXT
    last_error: String,
    /// Whether the last LIBNAME statement named a folder that cannot be used.
    pub(crate) library_is_unusable: bool,
    /// SYSPARM
    pub(crate) parameter: String,
    /// SYSRC, which only WAITFOR and the program itself set.
    pub(crate) return_code: String,
}

impl Status {
    pub(crate) fn new() -> Self {
        Self {
            started: Local::now().naive_local(),
            step_code: 0,
            condition_code: 0,
            last_error: String::new(),
            library_is_unusable: false,
            parameter: String::new(),
            return_code: "0".to_owned(),
        }
    }

    pub(crate) fn note_success(&mut self) {
        self.step_code = 0;
    }

    /// Notes that the open step has had an error, which was noted then.
    pub(crate) fn note_failed_step(&mut self) {
        self.step_code = ERROR_CODE;
    }

    pub(crate) fn note_error(&mut self, message: String) {
        (self.step_code, self.last_error) = (ERROR_CODE, message);
        self.condition_code = self.condition_code.max(ERROR_CODE);
    }

    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<(), Refusal> {
        match name {
            "SYSPARM" => self.parameter = value.to_owned(),
            "SYSRC" => self.return_code = value.to_owned(),
            "SYSCC" => {
                self.condition_code =
                    value.trim().parse().map_err(|_| Refusal::invalid("SYSCC must be a whole number"))?;
            }
            _ => return Err(Refusal::read_only(name)),
        }
        Ok(())
    }
}

impl Workspace {
    pub(super) fn automatic_variable(&self, name: &str) -> Option<String> {
        let status = &self.status;
        let started = |pattern| status.started.format(pattern).to_string();
        let last = self.last.as_ref().map(|place| (self.libref_of(place), place));
        Some(match name {
            "SYSDATE" => started("%d%b%y").to_uppercase(),
            "SYSDATE9" => started("%d%b%Y").to_uppercase(),
            "SYSDAY" => started("%A"),
            "SYSTIME" => started("%H:%M"),
            "SYSERR" => status.step_code.to_string(),
            "SYSCC" => status.condition_code.to_string(),
            "SYSERRORTEXT" => status.last_error.clone(),
            "SYSLIBRC" => u8::from(status.library_is_unusable).to_string(),
            // FILENAME looks at no file, so it cannot fail but by an error.
            "SYSFILRC" => "0".to_owned(),
            // Of the procedures that maser has, none tells more by it than whether it failed.
            "SYSINFO" => u8::from(status.step_code != 0).to_string(),
            "SYSRC" => status.return_code.clone(),
            "SYSPARM" => status.parameter.clone(),
            "SYSLAST" => match last {
                None => "_NULL_".to_owned(),
                Some((libref, place)) if libref.is_empty() => format!("\"{place}\""),
                Some((libref, place)) => format!("{libref}.{}", place.stem().to_uppercase()),
            },
            "SYSDSN" => last.map_or_else(
                || format!("{:8}_NULL_", ""),
                |(libref, place)| format!("{libref:7} {}", place.stem().to_uppercase()),
            ),
            "SYSNOBS" => last.map_or_else(|| "0".to_owned(), |(_, place)| self.row_count(place)),
            // A server's programs share one process, and use this number to tell their work apart.
            "SYSJOBID" if self.is_on_server() => self.work.number().to_owned(),
            "SYSJOBID" => std::process::id().to_string(),
            "SYSUSERID" => self.catalog.user().map_or_else(|| std::env::var("USER").unwrap_or_default(), str::to_owned),
            "SYSHOSTNAME" => gethostname::gethostname().to_string_lossy().into_owned(),
            "SYSNCPU" => self.ctx.threads().to_string(),
            "SYSSCP" => if cfg!(target_os = "linux") { "LIN X64" } else { "UNIX" }.to_owned(),
            "SYSSCPL" => if cfg!(target_os = "linux") { "Linux" } else { std::env::consts::OS }.to_owned(),
            // Programs compare this with a release of SAS, to see whether they may use its syntax.
            "SYSVER" => "9.4".to_owned(),
            "SYSVLONG" => concat!("maser ", env!("CARGO_PKG_VERSION")).to_owned(),
            "SYSENCODING" => "utf-8".to_owned(),
            "SYSENV" => "BACK".to_owned(),
            _ => return None,
        })
    }

    /// As in SAS, -1 if it cannot be told.
    fn row_count(&self, place: &Place) -> String {
        self.open(place, &mut Listings::new()).map_or_else(|_| "-1".to_owned(), |table| table.rows().to_string())
    }
}
