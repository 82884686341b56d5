//! Planning and running one query.

mod remote;
mod share;

use std::sync::Arc;

use datafusion::catalog::MemorySchemaProvider;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
use datafusion::sql::sqlparser::ast::Statement;
use futures::executor::block_on;
use maser_engine::Context;

pub use self::share::register;
use crate::dates::refuse_numbers_as_dates;
use crate::exec::{FeedExec, describe};
use crate::flow::Findings;
use crate::functions::{Surroundings, known_names, offer, round_to_fractions};
use crate::memory::BudgetPool;
use crate::names::{Spellings, titles};
use crate::overflow::{CheckOverflow, sign_ranks};
use crate::rows::Finish;
use crate::subqueries::JoinSubqueries;
use crate::text::ReserveText;
use crate::threads::{drain, execute, on_deep_stack};
use crate::using::Mentions;
use crate::{Error, Input, Provider, Query, Result, Rows, TableName, flow, optimizer};

const CATALOG: &str = "maser";
/// Holds the tables that are named without a library. No libref is spelled so.
const DEFAULT_LIBRARY: &str = "(default)";

/// Plans and runs a query on the tables that it is given, within its context's threads and memory.
pub struct Engine {
    ctx: Context,
    state: SessionState,
    uses_layout: bool,
    /// These three go to any workers, for them to make the same plan.
    tables: Vec<(TableName, Input)>,
    surroundings: Option<Surroundings>,
    findings: Arc<Findings>,
}

/// What a query is to do, before it is optimized.
#[derive(Debug)]
pub struct Plan {
    /// Its operators.
    pub logical: LogicalPlan,
    text: String,
    spellings: Spellings,
    titles: Vec<Option<String>>,
    is_explained: bool,
}

impl Engine {
    /// An engine with DataFusion's functions and no tables.
    pub fn new(ctx: &Context) -> Self {
        Self::with(ctx, Arc::default())
    }

    fn with(ctx: &Context, findings: Arc<Findings>) -> Self {
        let mut config = SessionConfig::new()
            .with_extension(Arc::clone(&findings))
            .with_default_catalog_and_schema(CATALOG, DEFAULT_LIBRARY)
            .with_target_partitions(ctx.threads())
            .with_round_robin_repartition(false)
            .with_sort_spill_reservation_bytes(0);
        config.options_mut().sql_parser.collect_spans = true;
        config.options_mut().sql_parser.default_null_ordering = "nulls_min".to_owned();
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(BudgetPool::new(ctx.budget().clone())))
            .with_disk_manager_builder(DiskManagerBuilder::default().with_mode(DiskManagerMode::Disabled))
            .build_arc()
            .expect("only making folders can fail, and a runtime without a disk makes none");
        let builder = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime).with_default_features();
        let state = builder
            .with_optimizer_rules(optimizer::rules())
            .with_analyzer_rule(Arc::new(CheckOverflow))
            .with_analyzer_rule(Arc::new(ReserveText(ctx.budget().clone())))
            .with_analyzer_rule(Arc::new(JoinSubqueries))
            .build();
        Self { ctx: ctx.clone(), state, uses_layout: true, tables: Vec::new(), surroundings: None, findings }
    }

    /// The same engine, but one that leaves all work to DataFusion and reads a table like any other source.
    #[must_use]
    pub fn without_layout(self) -> Self {
        Self { uses_layout: false, ..self }
    }

    /// DataFusion's session, to which a dialect adds its functions and rules.
    pub fn state_mut(&mut self) -> &mut SessionState {
        &mut self.state
    }

    /// Lets a query call those of the DATA step's functions whose names DataFusion does not have.
    pub fn add_sas_functions(&mut self, query: &Query, surroundings: &Surroundings) -> Result<()> {
        self.surroundings = Some(surroundings.clone());
        Ok(query.spellings.words().try_for_each(|word| offer(&mut self.state, &self.ctx, surroundings, word))?)
    }

    /// Says what one of a query's tables is.
    pub fn add_table(&mut self, name: &TableName, input: Input) -> Result<()> {
        let catalog = self.state.catalog_list().catalog(CATALOG).expect("the session has its default catalog");
        let library = name.library.as_deref().unwrap_or(DEFAULT_LIBRARY);
        let tables = catalog.schema(library).unwrap_or_else(|| Arc::new(MemorySchemaProvider::new()));
        self.tables.push((name.clone(), input.clone()));
        tables.register_table(name.name.clone(), self.provider(&name.name, input))?;
        catalog.register_schema(library, tables)?;
        Ok(())
    }

    fn provider(&self, name: &str, input: Input) -> Arc<Provider> {
        let input = match input {
            Input::Table(table) if !self.uses_layout => Input::Source(table.source(name)),
            other => other,
        };
        Arc::new(Provider::folded(&self.ctx, input))
    }

    /// Finds the query's columns and functions.
    pub fn plan(&self, query: Query) -> Result<Plan> {
        on_deep_stack(|| {
            let (mut statement, is_explained) = match query.statement {
                Statement::Explain { statement, .. } => (*statement, true),
                other => (other, false),
            };
            let titles = if let Statement::Query(query) = &statement { titles(query) } else { Vec::new() };
            sign_ranks(&mut statement);
            round_to_fractions(&mut statement);
            let mentions = Mentions::of(&statement);
            let statement = datafusion::sql::parser::Statement::Statement(Box::new(statement));
            let logical = block_on(self.state.statement_to_plan(statement));
            let logical = logical.map_err(|error| Error::of_planning(error, &query.text, known_names(&self.state)))?;
            let logical = mentions.merge_keys(logical)?;
            refuse_numbers_as_dates(&logical)?;
            Ok(Plan { logical, text: query.text, spellings: query.spellings, titles, is_explained })
        })
    }

    /// Runs a plan to its end. For an EXPLAIN, the rows are the operators that would run.
    pub fn run(&self, plan: Plan) -> Result<Rows> {
        on_deep_stack(|| {
            let Plan { logical, text, spellings, titles, is_explained } = plan;
            let (mut state, partitions) = (self.state.clone(), self.partitions_of_workers()?);
            partitions.into_iter().for_each(|partitions| share_out(&mut state, partitions));
            state.mark_start_execution();
            let physical = self.physical_plan(&state, &logical)?;
            if is_explained {
                return Ok(Rows::of_lines("plan", describe(physical.as_ref())));
            }
            let start =
                state.execution_props().query_execution_start_time.and_then(|start| start.timestamp_nanos_opt());
            let mut rows = match partitions {
                Some(partitions) => self.run_on_workers((text, start.unwrap_or(0)), partitions, &logical, physical)?,
                None => self.rows(&logical, physical)?,
            };
            let titles = titles.iter().filter(|_| titles.len() == logical.schema().fields().len());
            let titles = titles.map(Option::as_deref).chain(std::iter::repeat(None));
            for ((column, field), title) in rows.columns.iter_mut().zip(logical.schema().fields()).zip(titles) {
                column.name = title.unwrap_or_else(|| spellings.of(field.name(), &column.name)).to_owned();
            }
            Ok(rows)
        })
    }

    fn rows(&self, logical: &LogicalPlan, plan: Arc<dyn ExecutionPlan>) -> Result<Rows> {
        let finish = Finish::new(&plan.schema(), logical);
        finish.of_batches(match plan.downcast_ref::<FeedExec>().map(FeedExec::feed) {
            // With nothing left for DataFusion to do, text stays in the form in which it is stored.
            Some(feed) => drain(&self.ctx, &**feed, &Vec::from_iter(0..feed.tasks()))?.concat(),
            None => execute(&self.ctx, plan, self.state.task_ctx())?,
        })
    }

    fn physical_plan(&self, state: &SessionState, logical: &LogicalPlan) -> Result<Arc<dyn ExecutionPlan>> {
        let mut optimized = optimizer::optimize(state, logical)?;
        self.ctx.check()?;
        if self.uses_layout {
            optimized = flow::rewrite(&self.ctx, state, optimized)?;
        }
        Ok(block_on(state.query_planner().create_physical_plan(&optimized, state))?)
    }
}

/// Has a query planned for workers that run so many partitions together.
fn share_out(state: &mut SessionState, partitions: usize) {
    let options = state.config_mut().options_mut();
    options.execution.target_partitions = partitions;
    // Such a filter waits for all partitions of its join, of which a worker runs only some.
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
}
