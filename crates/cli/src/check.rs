//! `maser check`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maser_lang::counted;

use crate::Fatal;
use crate::output::{harmless, print};
use crate::run::read;
use crate::session::Session;

pub fn check(paths: &[PathBuf], variables: &[(String, String)], session: &mut Session) -> Result<ExitCode, Fatal> {
    let mut programs = Vec::new();
    for path in paths {
        let files = programs_at(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        if files.is_empty() {
            session.fail(&format!("the folder {} holds no .sas file", path.display()));
        }
        programs
            .extend(files.iter().filter_map(|file| read(file).map_err(|fault| session.fail(&fault.to_string())).ok()));
    }
    let findings = maser_lang::check(session.context(), &programs, variables)?;

    let (mut text, mut counts) = (String::new(), BTreeMap::new());
    for finding in &findings {
        let (file, line) = (finding.location.source_name(), finding.location.line());
        writeln!(text, "{}", harmless(&format!("{file}:{line}: {}", finding.message)))?;
        *counts.entry(finding.subject).or_insert(0_usize) += 1;
    }
    if !findings.is_empty() {
        text.push('\n');
    }
    for (subject, count) in counts {
        writeln!(text, "{count:>6}  {subject}")?;
    }
    writeln!(text, "{} in {}", counted(findings.len(), "finding"), counted(programs.len(), "program"))?;
    print(&text)?;
    Ok(if findings.is_empty() { session.exit_code() } else { ExitCode::FAILURE })
}

/// A file, or the `.sas` files in a folder and beneath it. Hidden names and links to folders are passed over.
fn programs_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut folders, mut files) = (vec![path.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sas")) && path.is_file()
            {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
