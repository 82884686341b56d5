//! Statistics with the same number of rows for each group, and choosing how to group.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::DataType;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Grouping;
use super::group::Group;
use super::groups::DenseGroups;
use super::result::{brought_home, partitioned_alike, result_bucket, result_columns, result_table, stored_names};
use crate::arrays::gather::take;
use crate::arrays::sort::require_sortable;
use crate::column::value_type;
use crate::partial::{Task, is_on_nodes, slices};
use crate::{Column, Context, Error, Kind, Layout, Reservation, Result, Select, Table, find_column};

/// The groups that have rows, in ascending order, and their cells.
pub type ByGroup<Cell> = (Vec<u32>, Vec<Cell>);

/// A computation over the values of one variable in each group. Each group gets the same number of
/// cells, which become rows of the result.
pub trait Analysis: Serialize + DeserializeOwned + Send + Sync {
    /// What the nodes know it by.
    const NAME: &'static str;

    type Cell: Copy + Send + Sync;

    fn cells_per_group(&self) -> usize;

    /// The result's columns after the groups and `_Column_`.
    fn columns(&self) -> Vec<Column>;

    /// Those columns' stored arrays for the cells of whole groups.
    fn arrays(&self, cells: &[Self::Cell]) -> Vec<ArrayRef>;

    /// The cells of all rows of a variable.
    fn overall(&self, ctx: &Context, all: &Group<'_>) -> Result<Vec<Self::Cell>>;

    /// Those arrays for the rows between each two `starts`, by partition and then by variable.
    fn by_partition(&self, variables: &[ArrayRef], starts: &[u32]) -> Vec<ArrayRef>;

    /// The cells of a variable's `slices` in each group.
    fn by_group(&self, ctx: &Context, slices: &[ArrayRef], groups: &DenseGroups) -> Result<ByGroup<Self::Cell>>;

    /// What [`Self::by_group`] would give for each variable of a spread table, given the positions of the groups and
    /// of the variables. `None` if each group's values must be together, and [`Self::by_partition`] gives the same.
    fn by_group_on_nodes(
        &self,
        _: &Context,
        _: &Table,
        _: (&[usize], &[usize]),
        _: &DenseGroups,
    ) -> Result<Option<Vec<ByGroup<Self::Cell>>>> {
        Ok(None)
    }
}

/// Runs an analysis of `variables`, or if there are none, of every numeric column that is not a group's.
pub fn analyze(
    ctx: &Context,
    table: &Table,
    variables: &[String],
    grouping: &Grouping,
    analysis: impl Analysis,
) -> Result<Table> {
    let (groups, variables) = groups_and_variables(table, variables, grouping)?;
    let own_columns = [Column::new("_Column_", DataType::Utf8)].into_iter().chain(analysis.columns());
    let columns = result_columns(table, &groups, own_columns);
    let names = variables.iter().map(|&column| table.columns()[column].name.clone()).collect();
    let job = Job { analysis, columns, variables, names };
    ctx.install(|| match &groups[..] {
        [] => job.overall(ctx, table),
        groups if groups == table.bound_layout().key => job.result(ctx, table),
        groups => job.by_columns(ctx, table, groups),
    })
}

/// The positions of the group columns, and of `variables` or else every other numeric column.
pub fn groups_and_variables(
    table: &Table,
    variables: &[String],
    grouping: &Grouping,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let groups = match grouping {
        Grouping::All => Vec::new(),
        Grouping::Partitions => table.key_columns()?.to_vec(),
        Grouping::By(names) => Layout { key: names.clone(), order: vec![] }.bind(table.columns())?.key,
    };
    let variables = find_variables(table.columns(), variables, &groups)?;
    Ok((groups, variables))
}

fn find_variables(columns: &[Column], names: &[String], groups: &[usize]) -> Result<Vec<usize>> {
    if names.is_empty() {
        let numeric = |position: &usize| columns[*position].kind() == Kind::Number && !groups.contains(position);
        let variables: Vec<usize> = (0..columns.len()).filter(numeric).collect();
        return if variables.is_empty() { Err(Error::NoNumericColumns) } else { Ok(variables) };
    }
    let find = |name: &String| {
        let position = find_column(columns, name)?;
        let Column { name, data_type, .. } = &columns[position];
        match Kind::of(data_type) {
            Kind::Number => Ok(position),
            _ => Err(Error::NotNumeric { name: name.clone(), data_type: data_type.clone() }),
        }
    };
    names.iter().map(find).collect()
}

/// An analysis with its columns found. As a task, it goes by partition.
#[derive(Serialize, Deserialize)]
pub struct Job<A> {
    analysis: A,
    /// The result's columns.
    columns: Vec<Column>,
    /// The variables' positions and names.
    variables: Vec<usize>,
    names: Vec<String>,
}

impl<A: Analysis> Task for Job<A> {
    const NAME: &'static str = A::NAME;
    type Remarks = ();

    fn run(&self, ctx: &Context, table: &Table) -> Result<(Table, ())> {
        let (key, names) = (table.key_columns()?, stored_names(&self.names)?);
        let progress = ctx.progress("computing", table.rows());
        let buckets = table.scan(&[key, &self.variables].concat()).map(ctx, |bucket| {
            let (key, variables) = bucket.arrays().split_at(key.len());
            let scratch =
                (self.reserve_result(ctx, bucket.partitions().len())?, ctx.budget().reserve(8 * bucket.rows())?);
            let mut arrays: Vec<ArrayRef> =
                key.iter().map(|key| self.for_each_row(bucket.first_values(key)?)).collect::<Result<_>>()?;
            arrays.push(self.name_of_each_row(&names, bucket.partitions().len())?);
            arrays.extend(self.analysis.by_partition(variables, &bucket.partitions.starts));
            drop(scratch);
            progress.advance(bucket.rows());
            result_bucket(ctx, &bucket, arrays, self.rows_per_group())
        })?;
        Ok((partitioned_alike(ctx, table, self.columns.clone(), buckets)?, ()))
    }
}

impl<A: Analysis> Job<A> {
    fn rows_per_group(&self) -> usize {
        self.names.len() * self.analysis.cells_per_group()
    }

    /// Room for the result rows of so many groups, while they are put together.
    fn reserve_result(&self, ctx: &Context, groups: usize) -> Result<Reservation> {
        let width = |column: &Column| value_type(&column.data_type).primitive_width().unwrap_or(size_of::<u16>());
        let row_bytes = self.columns.iter().map(width).sum::<usize>() + size_of::<A::Cell>() + size_of::<u32>();
        let rows = groups.saturating_mul(self.rows_per_group());
        let room = ctx.budget().reserve(rows.saturating_mul(row_bytes))?;
        require_sortable(rows).map(|()| room)
    }

    fn overall(&self, ctx: &Context, table: &Table) -> Result<Table> {
        let (variables, room) = (Group::each_whole(ctx, table, &self.variables)?, self.reserve_result(ctx, 1)?);
        let cells = each_variable(ctx, table, &variables, |all| self.analysis.overall(ctx, all))?;
        self.finish(ctx, Vec::new(), cells, room)
    }

    fn by_columns(self, ctx: &Context, table: &Table, groups: &[usize]) -> Result<Table> {
        if is_on_nodes(table) {
            return self.by_columns_on_nodes(ctx, table, groups);
        }
        let mut columns = slices(ctx, table, &[groups, &self.variables].concat())?;
        let variables = columns.split_off(groups.len());
        let Some(dense) = DenseGroups::find(ctx, columns, variables.len())? else {
            drop(variables);
            return self.by_repartition(ctx, table, groups);
        };
        let mut room = None;
        let results = each_variable(ctx, table, &variables, |slices| {
            let (occupied, cells) = self.analysis.by_group(ctx, slices, &dense)?;
            // The first variable shows how many groups have rows.
            if room.is_none() {
                room = Some(self.reserve_result(ctx, occupied.len())?);
            }
            Ok((occupied, cells))
        })?;
        drop(room);
        self.finish_groups(ctx, &dense, results)
    }

    fn by_columns_on_nodes(self, ctx: &Context, table: &Table, groups: &[usize]) -> Result<Table> {
        let Some(dense) = DenseGroups::of_nodes(ctx, table, groups)? else {
            return self.by_repartition(ctx, table, groups);
        };
        match self.analysis.by_group_on_nodes(ctx, table, (groups, &self.variables), &dense)? {
            Some(results) => self.finish_groups(ctx, &dense, results),
            None => brought_home(ctx, &self.by_repartition(ctx, table, groups)?, &dense),
        }
    }

    fn by_repartition(self, ctx: &Context, table: &Table, groups: &[usize]) -> Result<Table> {
        let (table, variables) = repartitioned(ctx, table, groups, &self.variables)?;
        Self { variables, ..self }.result(ctx, &table)
    }

    fn finish_groups(&self, ctx: &Context, dense: &DenseGroups, results: Vec<ByGroup<A::Cell>>) -> Result<Table> {
        let (occupied, cells): (Vec<Vec<u32>>, _) = results.into_iter().unzip();
        let room = self.reserve_result(ctx, occupied[0].len())?;
        self.finish(ctx, dense.keys(&self.repeated(&occupied[0]))?, cells, room)
    }

    fn finish(&self, ctx: &Context, key: Vec<ArrayRef>, cells: Vec<Vec<A::Cell>>, room: Reservation) -> Result<Table> {
        let groups = key.len();
        let arrays = self.result_arrays(key, &stored_names(&self.names)?, cells)?;
        drop(room);
        result_table(ctx, self.columns.clone(), arrays, groups)
    }

    /// Each group's number, once for each of its result rows.
    fn repeated(&self, groups: &[u32]) -> ScalarBuffer<u32> {
        let mut repeated = vec![0; groups.len() * self.rows_per_group()];
        repeated.chunks_mut(self.rows_per_group().max(1)).zip(groups).for_each(|(rows, &group)| rows.fill(group));
        repeated.into()
    }

    /// Each group's value, once for each of its result rows.
    fn for_each_row(&self, values: ArrayRef) -> Result<ArrayRef> {
        match self.rows_per_group() {
            1 => Ok(values),
            _ => take(&values, &self.repeated(&Vec::from_iter(0..values.len() as u32))),
        }
    }

    /// The result's arrays, by group and then by variable, from its key and each variable's cells.
    fn result_arrays(
        &self,
        mut arrays: Vec<ArrayRef>,
        names: &ArrayRef,
        by_variable: Vec<Vec<A::Cell>>,
    ) -> Result<Vec<ArrayRef>> {
        let width = self.analysis.cells_per_group();
        arrays.push(self.name_of_each_row(names, by_variable[0].len() / width)?);
        arrays.extend(self.analysis.arrays(&interleaved(by_variable, width)));
        Ok(arrays)
    }

    /// `_Column_` for so many groups.
    fn name_of_each_row(&self, names: &ArrayRef, groups: usize) -> Result<ArrayRef> {
        let of_group = (0..self.rows_per_group()).map(|row| (row / self.analysis.cells_per_group()) as u32);
        take(names, &Vec::from_iter(of_group).repeat(groups).into())
    }
}

/// Each variable's cells, `width` of them for each group, by group and then by variable.
pub fn interleaved<Cell: Copy>(mut by_variable: Vec<Vec<Cell>>, width: usize) -> Vec<Cell> {
    if by_variable.len() == 1 {
        return by_variable.remove(0);
    }
    let mut cells = Vec::with_capacity(by_variable.len() * by_variable[0].len());
    for first in (0..by_variable[0].len()).step_by(width) {
        by_variable.iter().for_each(|own| cells.extend_from_slice(&own[first..first + width]));
    }
    cells
}

fn each_variable<V, T>(
    ctx: &Context,
    table: &Table,
    variables: &[V],
    mut work: impl FnMut(&V) -> Result<T>,
) -> Result<Vec<T>> {
    let progress = ctx.progress("computing", table.rows());
    variables.iter().map(|values| work(values).inspect(|_| progress.advance(table.rows() / variables.len()))).collect()
}

/// For groups too many to number: the columns laid out by group, and where the variables are among them.
pub fn repartitioned(
    ctx: &Context,
    table: &Table,
    groups: &[usize],
    variables: &[usize],
) -> Result<(Table, Vec<usize>)> {
    // Numbers for names, since a column may be both a group and a variable.
    let chosen = groups.iter().chain(variables).enumerate().map(|(at, &column)| (column, at.to_string()));
    let source = Select::new(table.source("the table"), chosen.collect())?;
    let layout = Layout { key: (0..groups.len()).map(|at| at.to_string()).collect(), order: vec![] };
    Ok((Table::build(ctx, &source, &layout)?, (groups.len()..groups.len() + variables.len()).collect()))
}
