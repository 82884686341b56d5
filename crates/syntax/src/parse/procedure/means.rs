//! PROC MEANS and PROC SUMMARY.

use super::Grammar;
use crate::parse::cursor::Cursor;
use crate::tree::procedure::{Class, Means, MeansOutput, OutputStatistic, Task, VarDef};
use crate::vocabulary::{Options, words};
use crate::{Error, Result, Span, Spanned};

macro_rules! statistics {
    () => {
        "n nmiss sumwgt sum mean min max range uss css var stddev stderr cv skew kurt t probt lclm uclm mode median \
         q1 q3 qrange p1 p5 p10 p20 p25 p30 p40 p50 p60 p70 p75 p80 p90 p95 p99"
    };
}

macro_rules! statistic_aliases {
    () => {
        "std:stddev skewness:skew kurtosis:kurt prt:probt minimum:min maximum:max"
    };
}

const OPTIONS: Options = Options {
    owner: "PROC MEANS",
    built: concat!(
        "data= nway missing noprint print order= maxdec= alpha= vardef= nonobs chartype completetypes descendtypes \
         descending printalltypes idmin exclnpwgt clm ",
        statistics!()
    ),
    aliases: concat!("descend:descendtypes printall:printalltypes exclnpwgts:exclnpwgt ", statistic_aliases!()),
    inert: "fw nolabel nolabels nothreads notrap qmarkers qmethod stackods stackodsoutput sumsize threads",
    later: "classdata exclusive incas pctldef printidvars qntldef",
};

pub(super) const MEANS: Grammar = Grammar {
    name: "means",
    options: OPTIONS,
    statements: "class classes var variables output id types ways weight freq by where format informat label attrib",
    later: "",
    open: |cursor, _| open(cursor, &MEANS.options, Means::default()),
};

pub(super) const SUMMARY: Grammar = Grammar {
    name: "summary",
    options: Options { owner: "PROC SUMMARY", ..OPTIONS },
    statements: MEANS.statements,
    later: "",
    open: |cursor, _| open(cursor, &SUMMARY.options, Means { is_summary: true, ..Means::default() }),
};

const CLASS: Options = Options {
    built: "missing order= ascending descending",
    aliases: "ascend:ascending descend:descending",
    later: "exclusive groupinternal mlf preloadfmt",
    ..Options::none("CLASS")
};

/// What comes before the slash.
const OUTPUT_ITEMS: Options = Options {
    owner: "OUTPUT",
    built: concat!("out ", statistics!()),
    aliases: statistic_aliases!(),
    inert: "",
    later: "idgroup maxid minid",
};

const OUTPUT: Options =
    Options { built: "autoname autolabel noinherit ways levels", inert: "keeplen", ..Options::none("OUTPUT") };

fn open(cursor: &mut Cursor<'_>, options: &Options, mut means: Means) -> Result<Task> {
    const DIVISORS: [(&[&str], VarDef); 4] =
        [(&["df"], VarDef::Df), (&["n"], VarDef::N), (&["wdf"], VarDef::Wdf), (&["weight", "wgt"], VarDef::Weight)];
    cursor.options(options, |cursor, name, _| {
        match name {
            "data=" => means.rows.data = Some(cursor.data_set()?),
            "order=" => means.order = cursor.level_order()?,
            "maxdec=" => means.decimals = Some(cursor.whole_number(0..=8, "a number of decimals")?),
            "vardef=" => means.divisor = cursor.choice(&DIVISORS, "DF, N, WDF or WEIGHT")?,
            "alpha=" => {
                means.alpha =
                    Some(cursor.number_where("a number between 0 and 1", |alpha| 0.0 < *alpha && *alpha < 1.0)?);
            }
            "clm" => means.statistics.extend(["lclm", "uclm"]),
            _ if words(statistics!()).any(|word| word == name) => means.statistics.push(name),
            _ => means.flags.0.push(name),
        }
        Ok(())
    })?;
    Ok(Task::Means(Box::new(means)))
}

pub(super) fn statement(cursor: &mut Cursor<'_>, keyword: &str, start: &Span, means: &mut Means) -> Result<()> {
    match keyword {
        "class" | "classes" => means.classes.push(class(cursor)?),
        "var" | "variables" => {
            cursor.more_variables(&mut means.variables)?;
            cursor.slash_options(&Options { later: "weight", ..Options::none("VAR") }, |_, _, _| Ok(()))?;
        }
        "output" => means.outputs.push(Spanned::new(output(cursor)?, cursor.since(start))),
        "id" => cursor.more_variables(&mut means.ids)?,
        "types" => means.types.extend(cursor.crossings()?),
        "ways" => ways(cursor, &mut means.ways)?,
        "weight" => cursor.sole_variable(start, &mut means.weight)?,
        "freq" => cursor.sole_variable(start, &mut means.frequency)?,
        _ => cursor.rows_statement(keyword, start, &mut means.rows)?,
    }
    Ok(())
}

fn class(cursor: &mut Cursor<'_>) -> Result<Class> {
    let mut class = Class { variables: cursor.some_variables(&[])?, ..Class::default() };
    cursor.slash_options(&CLASS, |cursor, name, _| {
        match name {
            "order=" => class.order = Some(cursor.level_order()?),
            _ => class.flags.0.push(name),
        }
        Ok(())
    })?;
    Ok(class)
}

/// Numbers, and ranges such as `1 to 3` or `0 to 4 by 2`.
fn ways(cursor: &mut Cursor<'_>, ways: &mut Vec<Spanned<usize>>) -> Result<()> {
    const MOST: usize = 64;
    loop {
        let start = cursor.span();
        let first = cursor.whole_number(0..=MOST, "a number of class variables")?;
        let last = if cursor.eat_word("to") { cursor.whole_number(first..=MOST, "a number")? } else { first };
        let step = if cursor.eat_word("by") { cursor.whole_number(1..=MOST, "a step")? } else { 1 };
        ways.extend((first..=last).step_by(step).map(|way| Spanned::new(way, cursor.since(start))));
        if !cursor.eat_symbol(',') && cursor.at_end() {
            return Ok(());
        }
    }
}

fn output(cursor: &mut Cursor<'_>) -> Result<MeansOutput> {
    let mut output = MeansOutput::default();
    while !cursor.at_end() && !cursor.at_symbol('/') {
        let keyword = cursor.option_name(&OUTPUT_ITEMS)?;
        if keyword.value == "out" {
            cursor.expect_symbol('=')?;
            if output.out.replace(cursor.data_set()?).is_some() {
                return Err(Error::given_twice(&keyword.span, "out="));
            }
            continue;
        }
        let variables = if cursor.at_symbol('(') { cursor.variable_value()? } else { Vec::new() };
        cursor.expect_symbol('=')?;
        let mut names = Vec::new();
        while cursor.peek().is_some_and(|token| token.is_name()) && !cursor.at_assignment() && !cursor.symbol_at(1, '(')
        {
            names.extend(cursor.name_or_range()?);
        }
        output.statistics.push(OutputStatistic { keyword, variables, names });
    }
    cursor.slash_options(&OUTPUT, |_, name, _| {
        output.flags.0.push(name);
        Ok(())
    })?;
    Ok(output)
}

impl Means {
    /// Whether the procedure prints its statistics.
    pub fn prints(&self) -> bool {
        !self.flags.has("noprint") && (!self.is_summary || self.flags.has("print"))
    }
}

pub(super) fn check(means: &Means, span: &Span) -> Result<()> {
    if !means.prints() && means.outputs.is_empty() {
        return Err(Error::invalid(span, "the procedure neither prints nor has an OUTPUT statement")
            .with_help("add the option PRINT, or OUTPUT OUT= and a table"));
    }
    Ok(())
}
