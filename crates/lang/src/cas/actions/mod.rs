//! The table of actions. Each declares its parameters, and is called with values and gives named results.

mod aggregate;
mod builtins;
mod call;
mod caslibs;
mod changes;
mod code;
mod counts;
mod fetch;
mod files;
mod groups;
mod histogram;
mod iml;
mod import;
mod info;
mod input;
mod output;
mod parameters;
mod reflection;
mod reshaping;
mod sessions;
mod statistics;
mod tables;

pub(super) use call::{Call, add_table};
pub(super) use groups::GROUP_LIST;
pub(super) use import::upload;
pub(super) use output::conformed_output;
use parameters::Role;
pub(super) use parameters::{Arguments, Kind, Parameter, parameter};

use super::value::Dictionary;
use crate::{Error, Result};

pub(super) struct ActionSet {
    pub(super) name: &'static str,
    pub(super) actions: &'static [Action],
}

pub(super) struct Action {
    pub(super) name: &'static str,
    /// What it does, in one line.
    summary: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) run: fn(&mut Call<'_>) -> Result<()>,
}

const TABLE: ActionSet = ActionSet {
    name: "table",
    actions: &[
        caslibs::ADD_CASLIB,
        tables::ALTER_TABLE,
        changes::APPEND,
        caslibs::CASLIB_INFO,
        info::COLUMN_INFO,
        tables::COPY_TABLE,
        changes::DELETE_ROWS,
        files::DELETE_SOURCE,
        caslibs::DROP_CASLIB,
        tables::DROP_TABLE,
        fetch::FETCH,
        files::FILE_INFO,
        files::LOAD_TABLE,
        tables::PARTITION,
        tables::PROMOTE,
        caslibs::QUERY_CASLIB,
        info::RECORD_COUNT,
        files::SAVE,
        info::TABLE_DETAILS,
        info::TABLE_EXISTS,
        info::TABLE_INFO,
        changes::UPDATE,
        import::UPLOAD,
        tables::VIEW,
    ],
};

const SIMPLE: ActionSet = ActionSet {
    name: "simple",
    actions: &[
        statistics::CORRELATION,
        counts::CROSS_TAB,
        counts::DISTINCT,
        counts::FREQ,
        counts::GROUP_BY,
        statistics::GROUP_BY_INFO,
        statistics::MD_SUMMARY,
        info::NUM_ROWS,
        statistics::SUMMARY,
        counts::TOP_K,
    ],
};

/// Every set is always loaded.
const SETS: &[ActionSet] = &[
    builtins::SET,
    TABLE,
    SIMPLE,
    ActionSet { name: "percentile", actions: &[statistics::PERCENTILE] },
    ActionSet { name: "aggregation", actions: &[aggregate::AGGREGATE] },
    ActionSet { name: "dataPreprocess", actions: &[histogram::HISTOGRAM] },
    ActionSet { name: "deduplication", actions: &[reshaping::DEDUPLICATE] },
    ActionSet { name: "sampling", actions: &[reshaping::SRS, reshaping::STRATIFIED] },
    ActionSet { name: "transpose", actions: &[reshaping::TRANSPOSE] },
    ActionSet { name: "dataStep", actions: &[code::RUN_CODE] },
    ActionSet { name: "fedSql", actions: &[code::EXEC_DIRECT] },
    ActionSet { name: "sccasl", actions: &[code::RUN_CASL] },
    iml::SET,
    sessions::SESSION,
    sessions::SESSION_PROPERTIES,
];

fn find_set(name: &str) -> Result<&'static ActionSet> {
    SETS.iter().find(|set| set.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let names: Vec<&str> = SETS.iter().map(|set| set.name).collect();
        Error::program(format!("maser has no action set {name}"))
            .suggesting(name, names.iter().copied())
            .with_help(format!("it has {}", names.join(", ")))
    })
}

/// The action with this name, which may lack its set.
pub(super) fn find(name: &str) -> Result<(&'static ActionSet, &'static Action)> {
    let (sets, own) = match name.split_once('.') {
        Some((set, own)) => (std::slice::from_ref(find_set(set)?), own),
        None => (SETS, name),
    };
    let all = || sets.iter().flat_map(|set| set.actions.iter().map(move |action| (set, action)));
    all().find(|(_, action)| action.name.eq_ignore_ascii_case(own)).ok_or_else(|| {
        let what = if sets.len() == 1 { "action" } else { "statement or action" };
        Error::program(format!("maser has no {what} {name}"))
            .suggesting(own, all().map(|(_, action)| action.name))
            .with_help("the action builtins.help lists all actions")
    })
}

impl Action {
    pub(super) fn conform(&self, given: &Dictionary) -> Result<Arguments> {
        Arguments::conform(given, self.parameters, self.name)
    }
}
