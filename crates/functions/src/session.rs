//! Functions of macro variables, files, options and the process's environment.

use crate::Param::{AnyTrimmed, Number, Padded, Text};
use crate::call::{DONE, Outcome, strip, truth};
use crate::text::join::put_item;
use crate::{Call, Effect, Fault, Function, Host, Scope, Value, read_standard};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::text("symget", &[Text], 1, |call| put_found(call, |host, name| host.symget(name))).with(Effect::Host),
    Function::number("symgetn", &[Text], 1, |call| {
        ask(call, |host, name| host.symget(name))?.and_then(|value| read_standard(&value).ok()).ok_or(Fault::Invalid)
    })
    .with(Effect::Host),
    test("symexist", |call| truth(ask(call, |host, name| host.symexist(name, Scope::Nearest))?)),
    test("symglobl", |call| truth(ask(call, |host, name| host.symexist(name, Scope::Global))?)),
    test("symlocal", |call| truth(ask(call, |host, name| host.symexist(name, Scope::Local))?)),
    Function::text("resolve", &[Text], 1, |call| {
        let text = call.text(0);
        let resolved = host(call)?.resolve(text).map_err(Fault::Fatal)?;
        call.put(&resolved)
    })
    .with(Effect::Host),
    Function::routine("symput", &[Text, Padded], 2, |call| {
        let value = call.padded(1);
        act(call, |host, name| host.symput(name, value, Scope::Nearest))
    })
    .with(Effect::Host),
    Function::routine("symputx", &[Text, AnyTrimmed, Text], 2, symputx).with(Effect::Host),
    Function::routine("symdel", &[Text, Text], 1, |call| act(call, |host, name| host.symdel(name))).with(Effect::Host),
    Function::routine("execute", &[Padded], 1, |call| {
        let code = call.padded(0);
        host(call)?.execute(code).map_err(Fault::Fatal).and(DONE)
    })
    .with(Effect::Host),
    test("fileexist", |call| truth(ask(call, |host, path| host.file_exists(path))?)),
    test("fexist", |call| truth(ask(call, fileref_exists)? == Some(true))),
    test("fileref", |call| {
        Ok(ask(call, fileref_exists)?.map_or(NO_FILEREF, |exists| if exists { 0.0 } else { NO_FILE }))
    }),
    test("libref", |call| Ok(ask(call, |host, name| host.library_path(name))?.map_or(NO_LIBREF, |_| 0.0))),
    Function::text("pathname", &[Text, Text], 1, pathname).with(Effect::Host),
    Function::number("sleep", &[Number, Number], 1, sleep).with(Effect::Host),
    Function::routine("sleep", &[Number, Number], 1, sleep).with(Effect::Host),
    Function::text("getoption", &[Text, Text], 1, getoption).with(Effect::Host),
    Function::text("sysget", &[Text], 1, |call| {
        let value = environment_variable(call)?.ok_or(Fault::Invalid)?;
        call.put(&value)
    })
    .with(Effect::Host),
    test("sysexist", |call| truth(environment_variable(call)?.is_some())),
    test("envlen", |call| Ok(environment_variable(call)?.map_or(-1.0, |value| value.len() as f64))),
];

// SAS's return codes.
const NO_FILEREF: f64 = 20004.0;
const NO_FILE: f64 = -20006.0;
const NO_LIBREF: f64 = 70006.0;

/// Counts in milliseconds unless it is given another unit, as SAS does on Linux. Gives the seconds.
fn sleep(call: &mut Call<'_>) -> Outcome {
    let seconds = call.number(0) * call.number_or(1, 0.001);
    let length = std::time::Duration::try_from_secs_f64(seconds).map_err(|_| Fault::Invalid)?;
    host(call)?.sleep(length);
    Ok(seconds)
}

/// A numeric function of one name.
const fn test(name: &'static str, body: fn(&mut Call<'_>) -> Outcome) -> Function {
    Function::number(name, &[Text], 1, body).with(Effect::Host)
}

fn host<'c>(call: &'c mut Call<'_>) -> Result<&'c mut dyn Host, Fault> {
    match &mut call.host {
        Some(host) => Ok(&mut **host),
        None => Err(Fault::Fatal("this function needs a session, and cannot be used here".into())),
    }
}

/// Asks the session about the name in the first argument.
pub(crate) fn ask<T>(call: &mut Call<'_>, question: impl FnOnce(&mut dyn Host, &str) -> T) -> Result<T, Fault> {
    let name = call.stripped(0);
    Ok(question(host(call)?, name))
}

fn act(call: &mut Call<'_>, action: impl FnOnce(&mut dyn Host, &str) -> Result<(), String>) -> Outcome {
    ask(call, action)?.map_err(Fault::Fatal).and(DONE)
}

fn put_found(call: &mut Call<'_>, question: fn(&mut dyn Host, &str) -> Option<String>) -> Outcome {
    let found = ask(call, question)?.ok_or(Fault::Invalid)?;
    call.put(&found)
}

fn environment_variable(call: &mut Call<'_>) -> Result<Option<String>, Fault> {
    ask(call, |host, name| host.environment_variable(name))?.map_err(Fault::Fatal)
}

fn symputx(call: &mut Call<'_>) -> Outcome {
    let scope = match call.keyword(2).bytes().first() {
        None | Some(b'f') => Scope::Nearest,
        Some(b'g') => Scope::Global,
        Some(b'l') => Scope::Local,
        Some(_) => return Err(Fault::Invalid),
    };
    put_item(call, call.args.get(1).copied().unwrap_or(Value::Omitted), strip)?;
    let value = std::mem::take(call.out);
    act(call, |host, name| host.symput(name, &value, scope))
}

/// `None` if the name is not assigned.
fn fileref_exists(host: &mut dyn Host, fileref: &str) -> Option<bool> {
    host.fileref_path(fileref).map(|path| host.file_exists(&path))
}

/// F looks only for a file's name, and L only for a library's.
fn pathname(call: &mut Call<'_>) -> Outcome {
    let kind = call.keyword(1);
    let path = ask(call, |host, name| match kind.bytes() {
        b"f" => host.fileref_path(name),
        b"l" => host.library_path(name),
        _ => host.fileref_path(name).or_else(|| host.library_path(name)),
    })?;
    call.put(&path.unwrap_or_default())
}

/// KEYWORD gives the option as an OPTIONS statement would take it.
fn getoption(call: &mut Call<'_>) -> Outcome {
    let value = ask(call, |host, name| host.option(name))?.ok_or(Fault::Invalid)?;
    let name = call.stripped(0).to_ascii_uppercase();
    let is_switch = value.strip_prefix("NO").unwrap_or(&value) == name.strip_prefix("NO").unwrap_or(&name);
    match call.keyword(1).bytes() {
        b"keyword" if !is_switch => call.put(&format!("{name}={value}")),
        b"" | b"keyword" => call.put(&value),
        _ => Err(crate::call::unsupported("GETOPTION argument", call.stripped(1))),
    }
}
