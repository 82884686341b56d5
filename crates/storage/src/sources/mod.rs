//! The files, folders and patterns that a conversion reads.

mod guards;

use std::collections::HashMap;
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use maser_engine::{Context, Source, Stack};

use crate::doubles::{describe_temporal, temporal};
use crate::files::{EntryKind, Files, split};
use crate::folder::{is_hidden, natural_key};
use crate::format::Format;
use crate::read::{Content, Footer, open_any};
use crate::{Error, ReadOptions, Result, foreign, hive, open_with};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Paths to read, in the order of their rows.
#[derive(Debug)]
pub struct Sources {
    files: Files,
    paths: Vec<String>,
    /// Those of them that a pattern matched.
    matched: Vec<String>,
    /// The folders in which the patterns start.
    roots: Vec<String>,
}

impl Sources {
    /// Expands the patterns among `given`. Their matches come in natural order, and so do the names of one folder
    /// that come as a shell would have expanded them. Any other order is kept.
    pub fn find(files: &Files, given: &[String]) -> Result<Self> {
        let (mut paths, mut matched, mut roots) = (Vec::new(), Vec::new(), Vec::new());
        for siblings in given.chunk_by(|a, b| split(a).0 == split(b).0) {
            let mut siblings = siblings.to_vec();
            if is_in_shell_order(&siblings) {
                siblings.sort_by_cached_key(|path| natural_key(path));
            }
            for path in siblings {
                if !path.contains(WILDCARDS) || files.kind(&path)?.is_some() {
                    paths.push(path);
                    continue;
                }
                let found = expand(files, &path)?;
                paths.extend_from_slice(&found);
                matched.extend(found);
                roots.push(fixed_folders(&path).to_owned());
            }
        }
        Ok(Self { files: files.clone(), paths, matched, roots })
    }

    /// The one path, if it was given as it is.
    pub fn sole(&self) -> Option<&str> {
        if let ([path], []) = (&self.paths[..], &self.roots[..]) { Some(path) } else { None }
    }

    /// The files and folders, with patterns expanded.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// The rows of all, stacked. They get the columns of the `column=value` folders that a pattern matched, or that
    /// not all of them share.
    pub fn open(&self, ctx: &Context, options: &ReadOptions) -> Result<Arc<dyn Source>> {
        let [first, rest @ ..] = &self.paths[..] else { return Err(Error::unsupported("SOURCE", "none was given")) };
        if self.sole().is_some() {
            return open_with(ctx, &self.files, first, options);
        }
        let open = |path: &String| {
            // With a slash after it, a folder's own name counts among the folders of its rows.
            let names_value = hive::parse(split(path).1).is_some() && self.files.kind(path)? == Some(EntryKind::Folder);
            open_any(ctx, &self.files, &format!("{path}{}", if names_value { "/" } else { "" }), options)
        };
        let (sources, formats): (Vec<_>, Vec<_>) =
            match self.paths.iter().map(|path| self.foreign(path)).collect::<Option<Vec<_>>>() {
                // Opened together, CSV files agree on their columns' types.
                Some(all) if all.iter().all(|(_, format)| *format == all[0].1) => {
                    (ctx.install(|| foreign::open(ctx, &self.files, &all, options))?, vec![all[0].1])
                }
                _ => self.paths.iter().map(open).collect::<Result<_>>()?,
            };
        options.require_use(first, &formats)?;
        require_same_units(&sources)?;
        let name = if rest.is_empty() { first.clone() } else { format!("{first} and {} more", rest.len()) };
        let sources = sources.into_iter().map(|source| (source, Vec::new())).collect();
        Ok(Arc::new(Stack::new(name, hive::with_columns(self.root(), sources)?)?))
    }

    /// The deepest folder that holds all paths and patterns, with its slash.
    fn root(&self) -> &str {
        let Some(first) = self.paths.first() else { return "" };
        let is_shared = |root: &&str| self.paths.iter().chain(&self.roots).all(|path| path.starts_with(root));
        first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]).find(is_shared).unwrap_or("")
    }

    /// The path with its format, if it is a file that is not Parquet.
    fn foreign(&self, path: &str) -> Option<(String, Format)> {
        self.files.kind(path).ok()?.filter(|&kind| kind == EntryKind::File)?;
        if let Content::Other(format) = Footer::read(&self.files, path).ok()? {
            Some((path.to_owned(), format))
        } else {
            None
        }
    }
}

/// Dates that are doubles would stack with timestamps, and mix days with seconds.
fn require_same_units(sources: &[Arc<dyn Source>]) -> Result<()> {
    let mut firsts = HashMap::new();
    for source in sources {
        for (column, unit) in source.columns().iter().filter_map(|column| Some((column, temporal(column)?))) {
            let (other, theirs, their_unit) =
                *firsts.entry(column.name.to_lowercase()).or_insert((source.name(), column, unit));
            if unit != their_unit {
                let (name, own, theirs) = (&column.name, describe_temporal(column), describe_temporal(theirs));
                let reason = format!("its column {name} holds {own}, and that of {other} holds {theirs}");
                return Err(Error::unsupported(source.name(), reason));
            }
        }
    }
    Ok(())
}

/// The folders before a pattern's first wildcard, with their slash.
fn fixed_folders(pattern: &str) -> &str {
    pattern[..pattern.find(WILDCARDS).unwrap_or(0)].rfind('/').map_or("", |slash| &pattern[..=slash])
}

/// Shells sort by bytes, or in most locales by letters and digits alone.
fn is_in_shell_order(paths: &[String]) -> bool {
    let collated = |path: &String| path.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    paths.is_sorted() || paths.is_sorted_by_key(collated)
}

/// The paths that a pattern matches, in natural order. `**` stands for any number of folders.
fn expand(files: &Files, pattern: &str) -> Result<Vec<String>> {
    let root = fixed_folders(pattern);
    let rest = pattern[root.len()..].trim_end_matches('/');
    let compiled = Pattern::new(rest).map_err(|error| Error::unsupported(pattern, error.msg))?;
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut found = Vec::new();
    let mut pending = vec![String::new()];
    while let Some(below) = pending.pop() {
        let folder = format!("{root}{below}");
        for entry in files.list(if folder.is_empty() { "." } else { &folder })? {
            let (relative, path) = (format!("{below}{}", entry.name), format!("{folder}{}", entry.name));
            let may_descend = || match rest.contains("**") {
                true => files.is_link(&path).map(|is_link| !is_link),
                false => Ok(below.matches('/').count() < rest.matches('/').count()),
            };
            if is_hidden(&entry.name) && hive::parse(&entry.name).is_none() {
                continue;
            } else if compiled.matches_with(&relative, options) {
                found.push(path);
            } else if entry.kind == EntryKind::Folder && may_descend()? {
                pending.push(relative + "/");
            }
        }
    }
    found.sort_by_cached_key(|path| natural_key(path));
    if found.is_empty() { Err(Error::unsupported(pattern, "no file matches this pattern")) } else { Ok(found) }
}
