//! Changes to a spread table that each node makes to its own share.

use serde::{Deserialize, Serialize};

use crate::spread::{Answer, Delivery, Job, Kept};
use crate::{Context, Result, Table};

/// Each is named for the method of [`Table`] that it calls.
#[derive(Serialize, Deserialize)]
pub enum Reshape {
    Compacted,
    CutFiner(u32),
    MarksAsColumn,
    MarksFromColumn,
    WithTailMerged,
    WithoutMissingKeys,
}

impl Job for Reshape {
    const NAME: &'static str = "reshape";
    type Reply = ();

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<()>> {
        let share = delivery.tables[0].share()?;
        Ok(Answer::keeping(Kept::Share(match self {
            Self::Compacted => share.compacted(ctx)?,
            Self::CutFiner(bits) => share.cut_finer(ctx, bits)?,
            Self::MarksAsColumn => share.marks_as_column(ctx)?,
            Self::MarksFromColumn => share.marks_from_column(ctx)?,
            Self::WithTailMerged => share.with_tail_merged(ctx)?.unwrap_or(share),
            Self::WithoutMissingKeys => share.without_missing_keys(ctx)?,
        })))
    }
}

impl Table {
    /// The changed table, with this one's computed columns.
    pub(in crate::table) fn reshaped(&self, ctx: &Context, change: Reshape) -> Result<Self> {
        Ok(self.run(ctx, &change)?.into_table()?.with_derivation(self.0.derivation.clone()))
    }
}
