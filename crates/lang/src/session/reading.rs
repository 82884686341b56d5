//! Reading the statements of a program, and of the code that its steps generate.

use maser_syntax::{MAX_CALL_DEPTH, Reader, Source};

use super::{Session, Step};
use crate::macros::{EXECUTED_NAME, MAX_PROGRAM_BYTES};
use crate::output::{Flow, Reporter};
use crate::{Error, Outcome, Result};

/// Text that is being read. What CALL EXECUTE generates lies on top of the text whose step generated it.
struct Layer {
    reader: Reader,
    /// The bytes of generated code in it and beneath it.
    generated: usize,
}

impl Session {
    /// Runs any generated code that waits, and then the program.
    pub(super) fn read_all(&mut self, program: Option<Reader>, reporter: &mut Reporter<'_>) -> Flow {
        let mut layers = Vec::from_iter(program.map(|reader| Layer { reader, generated: 0 }));
        loop {
            self.note_fresh_error(reporter);
            push_generated(&mut layers, std::mem::take(&mut self.workspace.executed))
                .or_else(|error| reporter.error(error, self.workspace.syntax_check))?;
            let Some(Layer { reader, .. }) = layers.last_mut() else { return Ok(()) };

            reader.allow_sql(self.step.as_ref().is_none_or(|step| step.name() == "fedsql"));
            // What waits runs before the rest of such a statement is resolved, which may need `&_templast_`.
            let keyword = reader.keyword(&mut self.workspace);
            // A cancel that comes once all is done is too late. Whatever still waits for a RUN notices it by itself.
            if reader.has_statement_ahead() && !matches!(keyword.as_deref(), Some("run" | "quit" | "endsas")) {
                self.workspace.ctx.check().map_err(|_| Outcome::Cancelled)?;
            }
            match (keyword.as_deref(), &mut self.step) {
                (Some("data" | "proc" | "endsas"), Some(_)) => {
                    self.end_step(reporter)?;
                    continue;
                }
                (Some("table"), Some(Step::Imstat(procedure))) => procedure.run_queue(&mut self.workspace, reporter)?,
                _ => {}
            }
            if reporter.has_failed() && self.workspace.syntax_check && self.step.is_none() && keyword.is_some() {
                self.workspace.warn("The rest of the entry was not run.");
                return Ok(());
            }
            match reader.statement(&mut self.workspace) {
                None => _ = layers.pop(),
                Some(Err(error)) => self.fail(error.into(), keyword.as_deref(), None, reporter)?,
                Some(Ok(tokens)) => self.statement(&tokens, keyword.as_deref(), reporter)?,
            }
        }
    }
}

fn push_generated(layers: &mut Vec<Layer>, code: String) -> Result<()> {
    if code.is_empty() {
        return Ok(());
    }
    if layers.len() > MAX_CALL_DEPTH {
        return Err(Error::program(format!(
            "steps generate each other with CALL EXECUTE more than {MAX_CALL_DEPTH} levels deep"
        )));
    }
    let generated = layers.last().map_or(0, |layer| layer.generated) + code.len();
    if generated > MAX_PROGRAM_BYTES {
        let most = MAX_PROGRAM_BYTES >> 20;
        return Err(Error::program(format!(
            "steps that generate each other with CALL EXECUTE make more than {most} MiB"
        )));
    }
    layers.push(Layer { reader: Reader::new(Source::new(EXECUTED_NAME, code)), generated });
    Ok(())
}
