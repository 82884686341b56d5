//! Actions that count and rank the values of columns.

use std::sync::Arc;

use arrow::array::{Float64Array, Int64Array};
use maser_actions::{Context, Distinct, Frequency, GroupBy, Ranking, Scope, TopK, Weight, with_formatted};
use maser_engine::{Column, Frame, Statistic};

use super::groups::{Figures, Presentation};
use super::statistics::{GROUP_LIMIT, MISSING};
use crate::cas::actions::input::{INPUTS, Input, TABLE, with_columns};
use crate::cas::actions::output::CAS_OUT;
use crate::cas::actions::{Action, Call, Kind, Parameter};
use crate::cas::value::{COUNT, NUMBER, is_temporal};
use crate::{Error, Result};

const RAW: Parameter = Parameter::new("raw", Kind::Flag);
pub(super) const WEIGHT: Parameter = Parameter::new("weight", Kind::Text);
pub(super) const AGGREGATOR: Parameter =
    Parameter::new("aggregator", Kind::Choice("min max n nmiss mean sum std stderr var uss css cv t probt"))
        .alias("agg");

pub(super) const FREQ: Action = Action {
    name: "freq",
    summary: "Counts each formatted value of some columns.",
    parameters: &[TABLE, INPUTS, MISSING, RAW, GROUP_LIMIT, CAS_OUT],
    run: |call| {
        let (input, scope) = call.counted_inputs(false)?;
        let request =
            Frequency { scope, nomiss: call.arguments.flag("includeMissing") == Some(false), ..Frequency::default() };
        let figures = input.figures(call.ctx(), &request.run(call.ctx(), &input.table)?)?;
        let columns = &[
            ("_Column_", "Column"),
            ("_Numvar_", "NumVar"),
            ("_Charvar_", "CharVar"),
            ("_Fmtvar_", "FmtVar"),
            ("_Level_", "Level"),
            ("_Frequency_", "Frequency"),
        ];
        call.deliver(&input, &figures, &Presentation { name: "Frequency", title: "Frequency", columns })
    },
};

pub(super) const DISTINCT: Action = Action {
    name: "distinct",
    summary: "Counts the distinct values of some columns, exactly.",
    parameters: &[TABLE, INPUTS, MISSING, GROUP_LIMIT, CAS_OUT, Parameter::inert("maxNVals"), Parameter::inert("raw")],
    run: |call| {
        let (input, scope) = call.counted_inputs(true)?;
        let mut figures = distinct(call, &input, scope, call.arguments.flag("includeMissing") != Some(false))?;
        // The counts are exact, so none was cut short.
        figures.frame.push(
            call.ctx(),
            Column::new("_Truncated_", COUNT),
            Arc::new(Int64Array::from_value(0, figures.frame.rows())),
        )?;
        let columns =
            &[("_Column_", "Column"), ("_NDis_", "NDistinct"), ("_NMiss_", "NMiss"), ("_Truncated_", "Trunc")];
        call.deliver(&input, &figures, &Presentation { name: "Distinct", title: "Distinct Counts", columns })
    },
};

pub(super) const TOP_K: Action = Action {
    name: "topK",
    summary: "Gives the highest and lowest values of some columns.",
    parameters: &[
        TABLE,
        INPUTS,
        Parameter::new("topK", Kind::Count),
        Parameter::new("bottomK", Kind::Count),
        Parameter::new("order", Kind::Choice("freq value weight")),
        Parameter::new("maxTie", Kind::Count),
        WEIGHT,
        AGGREGATOR,
        MISSING,
        RAW,
        GROUP_LIMIT,
        CAS_OUT,
    ],
    run: top_k,
};

pub(super) const GROUP_BY: Action = Action {
    name: "groupBy",
    summary: "Lists the combinations of some columns' values, with a score if there is a weight.",
    parameters: &[
        TABLE,
        INPUTS,
        WEIGHT,
        AGGREGATOR,
        Parameter::new("scoreGt", Kind::Number),
        Parameter::new("scoreLt", Kind::Number),
        Parameter::new("descending", Kind::Flag),
        Parameter::new("limit", Kind::Count),
        MISSING,
        RAW,
        GROUP_LIMIT,
        CAS_OUT,
    ],
    run: group_by,
};

impl Call<'_> {
    /// The table, and the scope of `inputs=`. With `raw=`, their formats do not count. Where none is named,
    /// `with_groups` says whether the columns that make the groups are among them.
    fn counted_inputs(&self, with_groups: bool) -> Result<(Input, Scope)> {
        let mut input = self.input()?;
        let mut names = input.columns(self.ctx(), &self.arguments, "inputs")?;
        if names.is_empty() {
            let is_counted = |column: &&Column| {
                matches!(column.kind(), maser_engine::Kind::Number | maser_engine::Kind::Text)
                    && (with_groups || !input.group_by.contains(&column.name))
                    && self.arguments.text("weight").is_none_or(|weight| !maser_engine::same_name(weight, &column.name))
            };
            names = input.table.columns().iter().filter(is_counted).map(|column| column.name.clone()).collect();
        }
        if self.arguments.is_set("raw") {
            let plain = |column: &Column| Column {
                format: column.format.clone().filter(|_| !names.contains(&column.name)),
                ..column.clone()
            };
            input.table =
                with_columns(self.ctx(), &input.table, input.table.columns().iter().map(plain).enumerate().collect())?;
        }
        let scope = self.scope(&input, &names);
        Ok((input, scope))
    }

    /// `weight=` with its `aggregator=`, by default the sum. Without a weight, rows can only be counted.
    pub(super) fn weight(&self) -> Result<Option<Weight>> {
        let named = |word: &str| {
            Statistic::ALL.into_iter().find(|own| own.name().eq_ignore_ascii_case(word)).unwrap_or(Statistic::ProbT)
        };
        match (self.arguments.text("weight"), self.arguments.text("aggregator").map(named)) {
            (Some(column), statistic) => {
                Ok(Some(Weight { column: column.to_owned(), statistic: statistic.unwrap_or(Statistic::Sum) }))
            }
            (None, None | Some(Statistic::N)) => Ok(None),
            (None, Some(_)) => Err(Error::program("aggregator= needs weight=")),
        }
    }
}

fn distinct(call: &Call<'_>, input: &Input, scope: Scope, missing: bool) -> Result<Figures> {
    let figures = input.figures(call.ctx(), &Distinct { scope, nomiss: !missing }.run(call.ctx(), &input.table)?)?;
    Ok(figures.renamed("_N_", "_NDis_"))
}

fn top_k(call: &mut Call<'_>) -> Result<()> {
    let ((input, scope), arguments) = (call.counted_inputs(true)?, &call.arguments);
    let order = match (arguments.text("order"), call.weight()?) {
        (None | Some("weight"), Some(weight)) => Ranking::Weight(weight),
        (Some("weight"), None) | (_, Some(_)) => {
            return Err(Error::program("order=\"weight\" and weight= go together"));
        }
        (Some("value"), None) => Ranking::Value,
        (_, None) => Ranking::Frequency,
    };
    let ([top, bottom], missing) = (
        ["topK", "bottomK"].map(|end| arguments.count(end).unwrap_or(1)),
        arguments.flag("includeMissing") != Some(false),
    );
    let ties = arguments.count("maxTie").unwrap_or(1).saturating_sub(1);
    let request = TopK { scope: scope.clone(), top, bottom, ties, order, missing, ..TopK::default() };
    let figures = input.figures(call.ctx(), &request.run(call.ctx(), &input.table)?)?;
    let mut columns = vec![("_Column_", "Column")];
    columns.extend((!arguments.is_set("raw")).then_some(("_Fmtvar_", "FmtVar")));
    columns.extend([("_Numvar_", "NumVar"), ("_Charvar_", "CharVar"), ("_Rank_", "Rank"), ("_Score_", "Score")]);
    let columns = &columns;
    call.deliver(&input, &figures, &Presentation { name: "Topk", title: "Top and Bottom Values", columns })?;
    if call.arguments.value("casOut").is_some() {
        return Ok(());
    }
    let presentation = Presentation {
        name: "TopkMisc",
        title: "Distinct Values",
        columns: &[("_Column_", "Column"), ("_NDis_", "N")],
    };
    call.give_groups("", &input, &distinct(call, &input, scope, missing)?, &presentation)
}

fn group_by(call: &mut Call<'_>) -> Result<()> {
    let ((input, scope), ctx, arguments) = (call.counted_inputs(false)?, call.ctx(), &call.arguments);
    let (variables, weight) = (scope.columns.len(), call.weight()?);
    let request = GroupBy {
        scope: Scope { descending: arguments.is_set("descending"), ..scope },
        weight,
        limit: arguments.count("limit"),
        nomiss: arguments.flag("includeMissing") == Some(false),
        ..GroupBy::default()
    };
    let Figures { mut frame, groups } = input.figures(ctx, &request.run(ctx, &input.table)?)?;
    let score = frame.columns().len() - 1;
    let [above, below] = ["scoreGt", "scoreLt"].map(|bound| arguments.number(bound));
    if above.is_some() || below.is_some() {
        let passes = |score: f64| above.is_none_or(|bound| score > bound) && below.is_none_or(|bound| score < bound);
        let scores = frame.numbers(ctx, score)?;
        frame = frame.take(ctx, &(0..frame.rows() as u32).filter(|&row| passes(scores[row as usize])).collect())?;
    }
    let keys = frame.select(&Vec::from_iter(0..groups));
    let starts = keys.run_starts(ctx)?;
    let ranks = starts.windows(2).flat_map(|rows| 1..=i64::from(rows[1] - rows[0])).collect::<Vec<_>>();
    let mut all =
        keys.beside(&with_formatted(ctx, &frame.select(&Vec::from_iter(groups..groups + variables)), variables)?);
    let is_stored = arguments.value("casOut").is_some();
    if call.session.has_client() && !is_stored {
        all = with_plain_dates(ctx, &all)?;
    }
    let name = |word: &str| if is_stored { format!("_{word}_") } else { word.to_owned() };
    if request.weight.is_some() || arguments.value("aggregator").is_some() {
        all = all.beside(&frame.select(&[score]).described(|column| Column { name: name("Score"), ..column }));
    }
    all.push(ctx, Column::new(name("Rank"), COUNT), Arc::new(Int64Array::from(ranks)))?;
    call.deliver(
        &input,
        &Figures { frame: all, groups },
        &Presentation { name: "Groupby", title: "Groups", columns: &[] },
    )
}

/// swat writes a group's values into a condition, in which the date 2013-01-31 would be a subtraction.
fn with_plain_dates(ctx: &Context, frame: &Frame) -> Result<Frame> {
    let mut plain = Frame::without_columns(frame.rows());
    for (position, column) in frame.columns().iter().enumerate() {
        if is_temporal(column) {
            let numbers = Float64Array::new(frame.numbers(ctx, position)?, None);
            plain.push(ctx, Column::new(&column.name, NUMBER), Arc::new(numbers))?;
        } else {
            plain = plain.beside(&frame.select(&[position]));
        }
    }
    Ok(plain)
}
