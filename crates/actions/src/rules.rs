//! What a table knows besides its arrays, in a form that outlasts the process.

use std::sync::Arc;

use maser_engine::{Image, KeyRule, Table};
use serde::{Deserialize, Serialize};

use crate::formatted::FormattedLayout;
use crate::upkeep::{Computed, SavedColumn};
use crate::{Error, Result};

/// The formats that a table's key goes by, and the code of its computed columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules {
    /// As a save keeps it, and whether its formats are sure to keep all keys apart.
    key: Option<(String, bool)>,
    computed: Vec<SavedColumn>,
}

impl Rules {
    /// Those of a table.
    pub fn of(table: &Table) -> Self {
        let key = FormattedLayout::of(table).map(|rule| (rule.describe(), rule.keeps_apart));
        Self { key, computed: Computed::of(table).saved() }
    }

    /// The table that had these rules and this [image](Table::image).
    pub fn restore(self, ctx: &maser_engine::Context, image: Image) -> Result<Table> {
        let rule = self.key.map(|(description, keeps_apart)| {
            let rule = FormattedLayout::described(&description, &image.columns);
            let rule = rule.ok_or_else(|| Error::of_source("the formats of its key cannot be read"))?;
            Ok::<_, Error>(Arc::new(FormattedLayout { keeps_apart, ..rule }) as Arc<dyn KeyRule>)
        });
        let table = Table::of_image(ctx, image, rule.transpose()?, None)?;
        Ok(Computed::restored(self.computed)?.govern(&table))
    }
}
