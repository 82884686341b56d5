//! FREQUENCY, DISTINCT, TOPK, GROUPBY and CROSSTAB.

use maser_actions::{Context, CrossTab, Distinct, Frequency, GroupBy, Groups, Ranking, Report, Scope, TopK, Weight};
use maser_engine::{Level, Statistic, Table};
use maser_syntax::tree::{Counting, CountingOptions};

/// Runs the statement, whose AGGREGATE= named `statistics`.
pub(super) fn run(
    (statement, options): (Counting, &CountingOptions),
    statistics: Vec<Statistic>,
    mut scope: Scope,
    ctx: &Context,
    table: &Table,
) -> maser_actions::Result<Vec<Report>> {
    let (has, nomiss) = (|flag| options.flags.has(flag), options.flags.has("nomiss"));
    let report = match statement {
        Counting::Distinct => Distinct { scope, nomiss }.run(ctx, table),
        Counting::Frequency => Frequency { formats: own_formats(&mut scope, table)?, scope, nomiss }.run(ctx, table),
        Counting::GroupBy => {
            let (formats, weight) = (own_formats(&mut scope, table)?, weight(options, &statistics, ctx));
            let order = ranking(options, weight.clone());
            GroupBy { scope, formats, order, weight, limit: options.limit, nomiss }.run(ctx, table)
        }
        Counting::TopK => {
            let is_grouped = matches!(scope.groups, Groups::By(_));
            let formats = if is_grouped { Vec::new() } else { std::mem::take(&mut scope.formats) };
            let order = ranking(options, weight(options, &statistics, ctx));
            let [top, bottom] = [options.top, options.bottom].map(|count| count.unwrap_or(1));
            TopK { scope, top, bottom, ties: 0, order, formats, missing: has("missing") }.run(ctx, table)
        }
        Counting::CrossTab => {
            let mut formats = options.axis_formats.to_vec();
            formats.pop_if(|format| format.is_empty());
            let weight = options.weight.as_ref().map(|name| name.value.clone());
            let (across_by, chisq, measures) = (has("acrossby"), has("chisq"), has("measures"));
            return CrossTab { scope, formats, weight, statistics, nomiss, across_by, chisq, measures }.run(ctx, table);
        }
    };
    Ok(vec![report?])
}

/// Takes the listed variables' formats from FORMATS=. Any after those are left for the variables of GROUPBY=.
fn own_formats(scope: &mut Scope, table: &Table) -> maser_actions::Result<Vec<String>> {
    let mut formats = std::mem::take(&mut scope.formats);
    if matches!(scope.groups, Groups::By(_)) && !scope.columns.is_empty() {
        let listed = maser_actions::resolve(&scope.columns, table.columns())?.len();
        scope.formats = formats.split_off(listed.min(formats.len()));
    }
    Ok(formats)
}

fn weight(options: &CountingOptions, statistics: &[Statistic], ctx: &Context) -> Option<Weight> {
    let Some(frequency) = &options.frequency else {
        let statistic = statistics.first().copied().unwrap_or(Statistic::Sum);
        return options.weight.as_ref().map(|name| Weight { column: name.value.clone(), statistic });
    };
    if options.weight.is_some() {
        ctx.log(Level::Note, "The score is the sum of FREQ=, which overrides WEIGHT= and AGGREGATE=.");
    }
    Some(Weight { column: frequency.value.clone(), statistic: Statistic::Sum })
}

fn ranking(options: &CountingOptions, weight: Option<Weight>) -> Ranking {
    match options.order.as_ref().map(|order| order.value) {
        Some("value") => Ranking::Value,
        Some("formatted") => Ranking::Formatted,
        Some("freq") if options.frequency.is_none() => Ranking::Frequency,
        _ => weight.map_or(Ranking::Value, Ranking::Weight),
    }
}
