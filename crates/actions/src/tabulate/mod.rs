//! The statistics that count values: FREQUENCY, DISTINCT, TOPK, GROUPBY and CROSSTAB.

mod crosstab;
mod distinct;
mod frequency;
mod group_by;
pub(crate) mod independence;
mod listing;
mod top_k;

pub use crosstab::{CrossTab, MAX_CROSSTAB_COLUMNS};
pub use distinct::Distinct;
pub use frequency::Frequency;
pub use group_by::GroupBy;
use maser_engine::spread::Registry;
use maser_engine::{Column, Kind, RankedBy, Statistic};
use serde::{Deserialize, Serialize};
pub use top_k::TopK;

use crate::Result;
use crate::each_group::EachGroup;
use crate::grouped::Grouped;

pub(crate) fn register(registry: &mut Registry) {
    registry.task::<EachGroup<distinct::Named>>();
    registry.task::<EachGroup<frequency::Listed>>();
    registry.task::<EachGroup<group_by::Ordered>>();
    registry.task::<EachGroup<top_k::Lists>>();
}

/// What ranks a value among the others. Of those that tie, the lower value comes first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ranking {
    /// The value itself.
    #[default]
    Value,
    /// The text that its format makes of it.
    Formatted,
    /// The number of rows that have it.
    Frequency,
    /// A statistic of a numeric column in those rows.
    Weight(Weight),
}

/// A numeric column, and the statistic of it that a level gets as its score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weight {
    /// The column.
    pub column: String,
    /// The statistic.
    pub statistic: Statistic,
}

impl Ranking {
    /// What the engine can rank by. It knows no formats.
    fn by(&self) -> Option<RankedBy> {
        match self {
            Self::Value => Some(RankedBy::Value),
            Self::Formatted => None,
            Self::Frequency => Some(RankedBy::Figure(0)),
            Self::Weight(_) => Some(RankedBy::Figure(1)),
        }
    }
}

impl Weight {
    fn bound(&self, grouped: &Grouped<'_>) -> Result<(usize, &[Statistic])> {
        Ok((grouped.position(&self.column)?, std::slice::from_ref(&self.statistic)))
    }
}

fn has_formatted_values(column: &Column) -> bool {
    matches!(column.kind(), Kind::Number | Kind::Text)
}
