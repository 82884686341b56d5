//! PROC DATASETS.

use std::collections::HashSet;

use maser_actions::Report;
use maser_syntax::tree::procedure::{Chore, Copying, Datasets, Modification};
use maser_syntax::tree::{DataSet, Input, Name, Rename, TableOptions};
use maser_syntax::{Span, Spanned};

use crate::error::At;
use crate::tables::{File, Listings, Output, Place, Unstated, refuse_options_but_tag, select};
use crate::workspace::Workspace;
use crate::{Error, Result};

fn libref(library: Option<&Name>) -> Option<&str> {
    library.map(|name| name.value.as_str())
}

/// The options of a table that takes the place of another.
fn replacing(span: &Span) -> TableOptions {
    TableOptions { replace: Some(Spanned::new(true, span.clone())), ..TableOptions::default() }
}

impl Workspace {
    pub(super) fn chore(&mut self, datasets: &Datasets, chore: &Chore, span: &Span) -> Result<Vec<Report>> {
        let library = datasets.library.as_ref();
        match chore {
            Chore::List => return Ok(vec![self.directory(library)?]),
            Chore::Contents(contents) => return self.contents(contents, span),
            Chore::Append(append) => self.append(append, span)?,
            Chore::Delete(tables) => {
                let places = self.listed_places(tables)?;
                self.delete_places(&places, if datasets.quiet { |_, _| () } else { Self::note })?;
            }
            Chore::Save(tables) => {
                let doomed = self.all_but(library, &self.existing(tables)?)?;
                self.delete_places(&doomed.into_iter().map(|place| (place, span)).collect::<Vec<_>>(), Self::note)?;
            }
            Chore::Change(renames) => renames.iter().try_for_each(|rename| self.change(library, rename))?,
            Chore::Copy(copy) => self.copy(copy, span)?,
            Chore::Modify(table, changes) => self.modify(table, changes)?,
        }
        Ok(Vec::new())
    }

    /// The listed tables, all of which must exist: a slip in SAVE or EXCLUDE would reach the very table it meant to spare.
    fn existing(&self, tables: &[Input]) -> Result<Vec<Place>> {
        let mut listings = Listings::new();
        let places = self.listed_places(tables)?;
        places.into_iter().map(|(place, span)| self.open(&place, &mut listings).at(span).map(|_| place)).collect()
    }

    fn all_but(&self, library: Option<&Name>, spared: &[Place]) -> Result<Vec<Place>> {
        let spared: HashSet<String> = spared.iter().map(Place::to_string).collect();
        let names = self.members(libref(library), None)?;
        let places = names.iter().map(|name| self.member(libref(library), name, None)).collect::<Result<Vec<_>>>()?;
        Ok(places.into_iter().filter(|place| !spared.contains(&place.to_string())).collect())
    }

    fn change(&mut self, library: Option<&Name>, Rename { old, new }: &Rename) -> Result<()> {
        let (from, to) =
            (self.member(libref(library), &old.value, None)?, self.member(libref(library), &new.value, None)?);
        if self.exists(&to)? {
            return Err(Error::program(format!("table {to} already exists"))
                .with_help("DELETE it first")
                .at(&new.span));
        }
        let last = self.last.clone();
        if let (Place::Memory(old_name), Place::Memory(name)) = (&from, &to) {
            // A caslib's global table stays global.
            let global = name.global().filter(|_| !self.catalog.holds(old_name));
            self.listed(old_name).at(&old.span)?;
            self.catalog.rename(&self.ctx, old_name, global.as_ref().unwrap_or(name)).at(&old.span)?;
            self.note(&format!("Renamed {from} to {to}."));
            self.forget_lost_active_table();
        } else {
            self.transfer(&from, to.clone(), true, &old.span)?;
        }
        self.last = if last.as_ref() == Some(&from) { Some(to) } else { last };
        Ok(())
    }

    fn copy(&mut self, copy: &Copying, span: &Span) -> Result<()> {
        let (from, to) = (copy.from.as_ref(), Some(copy.to.value.as_str()));
        if self.is_same_library(&self.member(libref(from), "", None)?, &self.member(to, "", None).at(&copy.to.span)?)? {
            return Err(Error::program("COPY reads and writes the same library").at(&copy.to.span));
        }
        let places = match copy.selected.is_empty() {
            true => self.all_but(from, &self.existing(&copy.excluded)?)?,
            false => self.existing(&copy.selected)?,
        };
        places.iter().try_for_each(|place| self.transfer(place, self.member(to, place.stem(), None)?, copy.moves, span))
    }

    /// Two librefs may name one folder in different ways, and a move within it would delete what it has written.
    fn is_same_library(&self, a: &Place, b: &Place) -> Result<bool> {
        match (a, b) {
            (Place::File(File::Member(a, _)), Place::File(File::Member(b, _))) => {
                Ok(self.open_folder(a)?.is_same(&self.open_folder(b)?)?)
            }
            _ => Ok(a == b),
        }
    }

    /// Copies a table with its layout. If it `moves`, the original goes only once the copy is complete.
    fn transfer(&mut self, from: &Place, to: Place, moves: bool, span: &Span) -> Result<()> {
        match from {
            Place::File(file) if moves => _ = self.deletable(file, &mut Listings::new()).at(span)?,
            Place::Memory(name) if moves => self.catalog.require_changeable(name).at(span)?,
            _ => {}
        }
        let options = if self.has_layout(&to) { TableOptions::default() } else { replacing(span) };
        let output = Output { place: to, span, options: &options };
        self.write(&[output], Unstated::Load, |workspace| workspace.open(from, &mut Listings::new())).at(span)?;
        if !moves {
            return Ok(());
        }
        let lost = self.lost_upkeep(from);
        if !lost.is_empty() {
            self.note(&format!("{from} was moved by copying its rows.{lost}"));
        }
        self.delete_moved(from, span)
    }

    fn modify(&mut self, table: &DataSet, changes: &[Modification]) -> Result<()> {
        let (place, span, last) =
            (self.standing_place(self.place_of_set(table)?), &table.table.span, self.last.clone());
        refuse_options_but_tag(&table.options, "a table that is modified").at(span)?;
        let output = Output { place: place.clone(), span, options: &replacing(span) };
        self.write(&[output], Unstated::Load, |workspace| {
            changes.iter().try_fold(workspace.open(&place, &mut Listings::new()).at(span)?, |rows, change| match change
            {
                Modification::Rename(rename) => {
                    select(rows, &TableOptions { rename: rename.clone(), ..TableOptions::default() })
                }
                Modification::Attributes(described) => workspace.with_attributes(rows, described),
            })
        })?;
        self.last = last;
        Ok(())
    }
}
