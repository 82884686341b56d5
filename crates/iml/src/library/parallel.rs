//! MAPREDUCE, PARTASKS, and what their modules ask about their threads.

use std::time::Instant;

use maser_syntax::tree::iml::{Binary, Elementwise};

use super::{Arguments, Builtin};
use crate::Result;
use crate::error::ensure;
use crate::machine::{Machine, Task, Team, table_of};
use crate::operators::shape::{above, beside, transpose};
use crate::value::{List, Text, Value};

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin::function("mapreduce", 3..=3, map_reduce),
    Builtin::function("partasks", 2..=3, parallel_tasks),
    Builtin::function("nodeinfo", 0..=0, |m, _| {
        let Team { node, nodes, threads } = m.team()?;
        let facts =
            [("nodeId", node), ("numNodes", nodes), ("threadId", m.state.thread.max(1)), ("numThreads", threads)];
        let mut list = List::with_room(m.heap, facts.len())?;
        for (name, number) in facts {
            list.insert(m.heap, list.len(), (Some(Text::new(m.heap, name)?), number.into()))?;
        }
        Ok(list.into())
    }),
    Builtin::function("nperthread", 1..=1, |m, a| {
        let (whole, threads) = (a.count(0)?, m.team()?.threads);
        let share = whole / threads + usize::from(m.state.thread.max(1) <= whole % threads);
        m.state.has_no_share = share == 0 && m.state.thread > 0;
        Ok(share.into())
    }),
];

#[derive(Clone, Copy)]
enum Reducer {
    Each(Elementwise),
    Beside,
    Above,
    Module(usize),
}

const REDUCERS: [(&str, Reducer); 8] = [
    ("_SUM", Reducer::Each(Elementwise::Add)),
    ("_PROD", Reducer::Each(Elementwise::Multiply)),
    ("_MIN", Reducer::Each(Elementwise::Smaller)),
    ("_MAX", Reducer::Each(Elementwise::Larger)),
    ("_AND", Reducer::Each(Elementwise::And)),
    ("_OR", Reducer::Each(Elementwise::Or)),
    ("_HCONCAT", Reducer::Beside),
    ("_VCONCAT", Reducer::Above),
];

fn reducer(machine: &Machine, arguments: &Arguments) -> Result<Reducer> {
    let name = arguments.word(2)?;
    machine.module_named(name, arguments.span).map(Reducer::Module).or_else(|error| {
        let found = REDUCERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, reducer)| *reducer);
        found.ok_or_else(|| {
            error.with_help(format!("the built-in reducers are {}", REDUCERS.map(|(name, _)| name).join(" ")))
        })
    })
}

fn map_reduce(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (span, argument) = (arguments.span, arguments.get(0));
    let (mapper, reducer) = (machine.module_named(arguments.word(1)?, span)?, reducer(machine, arguments)?);
    let results = machine.map(mapper, argument, span)?;
    match reducer {
        Reducer::Beside => beside(machine.heap, &results),
        Reducer::Above => above(machine.heap, &results),
        Reducer::Module(module) => fold(results.into_iter(), |so_far, next| machine.apply(module, [so_far, next])),
        Reducer::Each(operator) => fold(results.into_iter().filter(|result| !result.is_empty()), |so_far, next| {
            let (first, second) = (so_far.describe(), next.describe());
            ensure!(so_far.shape() == next.shape(), "one thread returned {first}, and another {second}");
            // `><` takes a missing value for the lowest, while MIN and `_MAX` skip it.
            if let (Elementwise::Smaller, Ok(left), Ok(right)) = (operator, so_far.numbers(), next.numbers()) {
                let least = left.iter().zip(right.iter()).map(|(&a, &b)| if a.is_nan() || b < a { b } else { a });
                return machine.heap.collect(left.rows, left.columns, least);
            }
            machine.operate(Binary::Each(operator), so_far, next, span)
        }),
    }
}

fn fold(mut results: impl Iterator<Item = Value>, combine: impl FnMut(Value, Value) -> Result<Value>) -> Result<Value> {
    let first = results.next().unwrap_or_default();
    results.try_fold(first, combine)
}

fn parallel_tasks(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (span, names, given) = (arguments.span, arguments.texts(0)?, arguments.get(1));
    let modules = names.iter().map(|name| machine.module_named(name.trim(), span)).collect::<Result<Vec<_>>>()?;
    // The first option says where tasks run, which is always here.
    let shows_details = arguments.optional(2, Value::numbers)?.is_some_and(|options| options.get(1) == Some(&1.0));
    let items: Vec<&Value> = match given {
        Value::List(list) => list.items().iter().map(|(_, value)| value).collect(),
        shared => vec![shared],
    };
    let count = if modules.len() == 1 { items.len() } else { modules.len() };
    ensure!(
        items.len() == 1 || items.len() == count,
        "there are {count} tasks, and a list of {} arguments",
        items.len()
    );
    let run = |machine: &mut Machine<'_>, Task { index, thread }| {
        let start = Instant::now();
        let result = machine.call_with_values(modules[index % modules.len()], [items[index % items.len()].clone()])?;
        Ok((result.unwrap_or_default(), [(index + 1) as f64, thread as f64, start.elapsed().as_secs_f64()]))
    };
    let (results, details): (Vec<_>, Vec<_>) = machine.side_by_side(count, "task", span, run)?.into_iter().unzip();
    let heap = machine.heap;
    if shows_details && count > 0 {
        let modules = transpose(heap, heap.collect(1, count, names.iter().cycle().cloned())?)?;
        let columns = ["Module", "Task", "Thread", "Seconds"].map(str::to_owned);
        let mut table =
            table_of(heap, &columns, &[vec![modules, heap.collect(count, 3, details.into_iter().flatten())?]])?;
        table.title = "Tasks".to_owned();
        machine.host.print(table)?;
    }
    List::of(heap, results.into_iter().map(|result| (None, result))).map(Value::from)
}
