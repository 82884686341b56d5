//! PROC DELETE.

use std::collections::HashSet;

use maser_actions::TableName;
use maser_storage::Library;
use maser_syntax::Span;
use maser_syntax::tree::Input;

use crate::Result;
use crate::error::At;
use crate::tables::{Listings, Place, refuse_options_but_tag};
use crate::workspace::Workspace;

/// A table that exists and may be deleted.
enum Doomed<'a> {
    Memory(&'a TableName),
    Member(Library, &'a str),
}

impl Workspace {
    /// Deletes tables. As in SAS, one that does not exist is only a warning, so that a job can clear the way on its
    /// first run too.
    pub(super) fn delete(&mut self, inputs: &[Input]) -> Result<()> {
        self.delete_places(&self.listed_places(inputs)?, Self::warn)
    }

    /// The places of tables that are listed without data set options, each with where it is named.
    pub(crate) fn listed_places<'a>(&self, inputs: &'a [Input]) -> Result<Vec<(Place, &'a Span)>> {
        let mut places = Vec::new();
        for input in inputs {
            refuse_options_but_tag(&input.options, "a table in this list").at(&input.tables.span)?;
            places.extend(self.places(input)?.into_iter().map(|place| (place, &input.tables.span)));
        }
        Ok(places)
    }

    /// Checks every name before any table goes. `tell` hears of each table that does not exist.
    pub(crate) fn delete_places(&mut self, places: &[(Place, &Span)], tell: fn(&Self, &str)) -> Result<()> {
        let (mut doomed, mut listings, mut seen) = (Vec::new(), Listings::new(), HashSet::new());
        for (place, span) in places.iter().filter(|(place, _)| seen.insert(place.to_string())) {
            self.ctx.check().at(span)?;
            match self.doom(place, &mut listings) {
                Ok(table) => doomed.push((table, place, *span)),
                Err(error) if matches!(error.action(), Some(maser_actions::Error::UnknownTable { .. })) => {
                    tell(self, &format!("Nothing to delete: {}", error.message()));
                }
                Err(error) => return Err(error.at(span)),
            }
        }
        self.remove(doomed)
    }

    /// Deletes the original of a table that has been copied. It is too late for a cancel to leave both.
    pub(super) fn delete_moved(&mut self, place: &Place, span: &Span) -> Result<()> {
        self.remove(vec![(self.doom(place, &mut Listings::new()).at(span)?, place, span)])
    }

    /// A cancel ends only a wait for another writer.
    fn remove(&mut self, doomed: Vec<(Doomed<'_>, &Place, &Span)>) -> Result<()> {
        for (table, place, span) in doomed {
            match table {
                Doomed::Memory(name) => self.catalog.drop_table(&self.ctx, name).at(span)?,
                Doomed::Member(library, name) => library.delete(&self.ctx, name).at(span)?,
            }
            self.note(&format!("Deleted {place}."));
            self.table_changed(place);
        }
        self.forget_lost_active_table();
        Ok(())
    }

    fn doom<'a>(&self, place: &'a Place, listings: &mut Listings) -> Result<Doomed<'a>> {
        match place {
            Place::Memory(name) => {
                self.catalog.require_changeable(name)?;
                self.listed(name).map(|_| Doomed::Memory(name))
            }
            Place::File(file) => self.deletable(file, listings).map(|(library, name)| Doomed::Member(library, name)),
        }
    }
}
