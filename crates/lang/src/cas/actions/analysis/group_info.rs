//! `simple.groupByInfo`.

use maser_actions::GroupInfo;

use super::statistics::{GROUP_LIMIT, MISSING};
use crate::cas::actions::input::{INPUTS, TABLE, VARIABLES, column_names};
use crate::cas::actions::output::CAS_OUT;
use crate::cas::actions::{Action, Call, Kind, Parameter};
use crate::spelling::counted;
use crate::{Error, Result};

pub(super) const GROUP_BY_INFO: Action = Action {
    name: "groupByInfo",
    summary: "Makes a table that numbers and counts the groups.",
    parameters: &[
        TABLE,
        INPUTS,
        CAS_OUT,
        Parameter::new("copyVars", VARIABLES).alias("copyVar"),
        Parameter::new("generatedColumns", Kind::List(&Kind::Choice("groupid frequency position cumfreq f all none"))),
        Parameter::new("includeDuplicates", Kind::Flag),
        Parameter::new("position", Kind::Count),
        Parameter::new("minFrequency", Kind::Count),
        Parameter::new("maxFrequency", Kind::Count),
        Parameter::new("groupIdName", Kind::Text),
        Parameter::new("frequencyName", Kind::Text),
        Parameter::new("positionName", Kind::Text),
        Parameter::new("cumFreqName", Kind::Text),
        Parameter::new("noVars", Kind::Flag),
        Parameter::new("details", Kind::Flag),
        MISSING,
        GROUP_LIMIT,
        Parameter::inert("algorithm2"),
    ],
    run: group_by_info,
};

fn group_by_info(call: &mut Call<'_>) -> Result<()> {
    let (mut input, arguments, ctx) = (call.input()?, call.arguments.clone(), call.ctx().clone());
    input.listed.clear();
    let (inputs, copied) = (input.columns(&ctx, &arguments, "inputs")?, input.columns(&ctx, &arguments, "copyVars")?);
    // A client sends its selected columns as inputs= whenever it counts a table's groups.
    let inputs = if arguments.is_set("noVars") && !input.group_by.is_empty() { Vec::new() } else { inputs };
    let by = column_names(&[&input.group_by[..], &inputs].concat(), &input.table)?;
    if by.is_empty() {
        return Err(Error::program("groupByInfo needs inputs=, or groupBy= in its table="));
    }
    let generated = Some(arguments.texts("generatedColumns")).filter(|asked| !asked.is_empty());
    let wants = |word: &str| match &generated {
        Some(asked) => asked.iter().any(|own| own == word || own == "all"),
        None => matches!(word, "groupid" | "frequency" | "position"),
    };
    let name = |word: &str, parameter: &str, usual: &str| {
        wants(word).then(|| arguments.text(parameter).unwrap_or(usual).to_owned())
    };
    let request = GroupInfo {
        copied: copied.into_iter().filter(|name| !arguments.is_set("noVars") && !by.contains(name)).collect(),
        order: input.order_by.clone(),
        position: arguments.count("position").or((!arguments.is_set("includeDuplicates")).then_some(1)),
        missing: arguments.is_set("includeMissing"),
        sizes: arguments.count("minFrequency").unwrap_or(0)..=arguments.count("maxFrequency").unwrap_or(usize::MAX),
        most_groups: arguments.count("groupByLimit"),
        number_column: name("groupid", "groupIdName", "_GroupID_"),
        size_column: name("frequency", "frequencyName", "_Frequency_"),
        position_column: name("position", "positionName", "_Position_"),
        total_column: name("cumfreq", "cumFreqName", "_CumFreq_"),
        formatted: wants("f"),
        by,
    };
    let (table, groups) = request.run(&ctx, &input.table)?;
    if arguments.is_set("details") {
        let (rows, groups) = (counted(input.table.rows(), "row"), counted(groups, "group"));
        call.workspace.note(&format!("The {rows} of {} make {groups}.", input.name.name()));
    }
    let mut output = arguments.record("casOut").unwrap_or_default();
    if output.text("name").is_none() {
        output.0.insert("name", call.unused_name("GROUPS")?);
    }
    call.store(&[(output, table)])
}
