//! PROC CONTENTS.

use std::sync::Arc;

use maser_actions::{Member, Report, Results};
use maser_engine::Source;
use maser_syntax::tree::procedure::Contents;
use maser_syntax::tree::{DataSet, Name, TableName};
use maser_syntax::{Span, Spanned};

use super::rows::data_or_last;
use crate::Result;
use crate::error::At;
use crate::tables::{Listings, Place, refuse_output_options, select};
use crate::workspace::Workspace;

impl Workspace {
    pub(super) fn contents(&mut self, Contents { data, out, flags }: &Contents, span: &Span) -> Result<Vec<Report>> {
        let set = data_or_last(data.as_ref(), span);
        self.write_sets(out.as_slice(), |workspace| {
            let (ctx, mut results) = (&workspace.ctx, Results::default());
            let members = workspace.described_members(&set).at(&set.table.span)?;
            if !flags.has("noprint") {
                if !flags.has("short") || flags.has("nods") {
                    results.reports.push(maser_actions::Contents::directory(ctx, &members)?);
                }
                let request = maser_actions::Contents { by_position: flags.has("varnum"), short: flags.has("short") };
                for member in members.iter().filter(|_| !flags.has("nods")) {
                    let name = [&member.library, &member.name].map(String::as_str).join(".");
                    results.reports.push(request.variables(ctx, member)?.about(name.trim_start_matches('.')));
                }
            }
            results.tables.extend(out.as_ref().map(|_| maser_actions::Contents::output(ctx, &members)).transpose()?);
            Ok(results)
        })
    }

    /// The one table, or for `_all_` every table of its library.
    fn described_members(&self, set: &DataSet) -> Result<Vec<Member>> {
        let tables = match &set.table.value {
            TableName::Member { library, name } if name.eq_ignore_ascii_case("_all_") => {
                let names = self.members(library.as_deref(), set.options.tag.as_ref())?;
                names.into_iter().map(|name| TableName::Member { library: library.clone(), name }).collect()
            }
            table => vec![table.clone()],
        };
        refuse_output_options(&set.options)?;
        let mut listings = Listings::new();
        let describe = |table: TableName| {
            self.ctx.check()?;
            let place = self.place(&Spanned::new(table, set.table.span.clone()), set.options.tag.as_ref())?;
            Ok(self.describe_member(&place, &select(self.open(&place, &mut listings)?, &set.options)?))
        };
        tables.into_iter().map(describe).collect()
    }

    /// A row for each table of a library.
    pub(super) fn directory(&self, library: Option<&Name>) -> Result<Report> {
        let (libref, mut listings, mut members) =
            (library.map(|name| name.value.as_str()), Listings::new(), Vec::new());
        for name in self.members(libref, None)? {
            self.ctx.check()?;
            let place = self.member(libref, &name, None)?;
            // One file that cannot be read must not keep the procedure from deleting it.
            match self.open(&place, &mut listings) {
                Ok(source) => members.push(self.describe_member(&place, &source)),
                Err(error) => self.pass_over(&place, &error),
            }
        }
        let libref = self.libref_of(&self.member(libref, "", None)?);
        Ok(maser_actions::Contents::directory(&self.ctx, &members)?.about(libref))
    }

    pub(crate) fn describe_member(&self, place: &Place, source: &Arc<dyn Source>) -> Member {
        Member {
            library: self.libref_of(place),
            name: place.stem().to_uppercase(),
            rows: source.rows(),
            columns: source.columns().to_vec(),
            layout: source.claimed_layout().map(|claim| claim.layout).unwrap_or_default(),
        }
    }
}
