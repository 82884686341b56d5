//! %SYSLPUT and %SYSRPUT, which set variables in another session.

use super::symbols::{automatic, checked_name};
use super::{Expander, Host, MAX_VALUE_BYTES, Recipient, is_variable_name, mask, unmask};
use crate::{Error, ErrorKind, Result, Span};

/// The options after the slash.
#[derive(Default)]
struct Options {
    task: Option<String>,
    pattern: Option<String>,
}

impl Expander {
    pub(super) fn put_in_task(&mut self, text: &str, span: &Span, host: &mut dyn Host) -> Result<()> {
        // A value may have slashes of its own, as a path does.
        let split = text.rsplit_once('/').and_then(|(text, rest)| Some((text, options(rest)?)));
        let (text, options) = split.unwrap_or((text, Options::default()));
        self.send(text, Recipient::Task(options.task.as_deref()), options.pattern.as_deref(), span, host)
    }

    pub(super) fn put_in_client(&mut self, text: &str, span: &Span, host: &mut dyn Host) -> Result<()> {
        let split = text.split_once('/').filter(|(group, _)| !group.contains('='));
        let (text, pattern) = match split.map(|(group, rest)| (group, options(rest))) {
            None => (text, None),
            Some((group, Some(Options { task: None, pattern }))) => (group, pattern),
            Some(_) => return Err(Error::invalid(span, "expected LIKE= after the slash")),
        };
        self.send(text, Recipient::Client, pattern.as_deref(), span, host)
    }

    fn send(&self, text: &str, to: Recipient<'_>, like: Option<&str>, span: &Span, host: &mut dyn Host) -> Result<()> {
        let variables = match (text.split_once('=').filter(|(name, _)| !name.contains('/')), like) {
            _ if self.is_unknown(text) => return Ok(()),
            (Some((_, value)), None) if value.len() > MAX_VALUE_BYTES => {
                let message = format!("this value is longer than {} MiB", MAX_VALUE_BYTES >> 20);
                return Err(Error::new(ErrorKind::Limit, span, message));
            }
            (Some((name, value)), None) => {
                vec![(checked_name(name).map_err(|refusal| refusal.at(span))?, value.trim().to_owned())]
            }
            (Some(_), Some(_)) => return Err(Error::invalid(span, "LIKE= goes with a group such as _USER_")),
            (None, _) => {
                let mut variables = group(text.trim(), host).ok_or_else(|| {
                    Error::invalid(span, "expected a name and its value, or a group of variables")
                        .with_help("write name = value, or _USER_, _GLOBAL_, _LOCAL_ or _ALL_ and perhaps / like='a*'")
                })?;
                variables.retain(|(name, _)| like.is_none_or(|pattern| fits(name, pattern)));
                variables
            }
        };
        host.send(to, variables).map_err(|refusal| refusal.at(span))
    }
}

/// `remote=task like='pattern'`, if the text is that and nothing else.
fn options(text: &str) -> Option<Options> {
    let (text, mut options) = (unmask(text).to_ascii_uppercase().replace('=', " = "), Options::default());
    let words: Vec<&str> = text.split_whitespace().collect();
    for option in words.chunks(3) {
        match *option {
            ["REMOTE", "=", task] if is_variable_name(task) => options.task = Some(task.to_owned()),
            ["LIKE", "=", pattern] => options.pattern = Some(pattern.trim_matches(['\'', '"']).to_owned()),
            _ => return None,
        }
    }
    (!words.is_empty()).then_some(options)
}

/// The variables of a group, from the outermost on, so that the one in force comes last.
fn group(name: &str, host: &mut dyn Host) -> Option<Vec<(String, String)>> {
    let running = host.macros().locals.len();
    let (scopes, has_automatic) = match name.to_ascii_lowercase().as_str() {
        "_all_" => (0..running + 1, true),
        "_user_" => (0..running + 1, false),
        "_global_" => (0..1, false),
        "_local_" => (running..running + 1, false),
        "_automatic_" => (0..0, true),
        _ => return None,
    };
    // The other automatic variables describe the session that has them.
    let parameter = automatic(host, "SYSPARM").filter(|_| has_automatic);
    let macros = host.macros();
    let tables = std::iter::once(&macros.globals).chain(macros.locals.iter().map(|local| &local.variables));
    let own = tables.take(scopes.end).skip(scopes.start).flat_map(|table| table.iter());
    let own = own.map(|(name, value)| (name.clone(), value.text.text().to_owned()));
    Some(own.chain(parameter.map(|value| ("SYSPARM".to_owned(), mask(&value)))).collect())
}

/// Whether a name fits a pattern in which `*` is any text.
fn fits(name: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return name == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
