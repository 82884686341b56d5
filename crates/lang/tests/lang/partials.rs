//! Statistics and saves of tables on workers, against one process.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use maser_actions::nodes::transport::{Fault, InProcess, Message, Node, Peers, Replies, Transport};
use maser_actions::{Convert, IfExists};
use maser_engine::{CancelToken, Layout, SortKey};

use crate::harness::Bench;
use crate::nodes::{Cluster, assert_same_table};

/// Four buckets. `few`, `some` and `many` make that many groups, and no two orders of adding `x` give the same bits.
/// Rows differ in how they spell equal values of `zero` and `word`.
const ROWS: &str = "
    data rows;
      length word $8 code $12;
      do i = 1 to 140000;
        id = mod(i * 7919, 9001);
        region = mod(i, 5);
        few = mod(i * 31, 7);
        if few = 3 then few = .a;
        some = mod(i * 17, 3001);
        many = mod(i * 13, 40009);
        x = sin(i) * 10 ** mod(i, 9);
        if mod(i, 23) = 0 then x = .;
        y = mod(i * i, 1009) - 300;
        w = mod(i, 11) / 7;
        zero = mod(i, 2) * (mod(i, 3) - 1);
        word = scan('red green blue', mod(i, 4) + 1);
        code = put(many, z7.);
        day = '01jan2020'd + mod(i * 3, 900);
        output;
      end;
      format day monyy7.;
      drop i;
    run;";

const BY_ID: &str = "data mem.t(partition=(id) orderby=(day)); set rows; run; table mem.t;";

/// One process, and sessions on some numbers of workers, with the same tables.
struct Rivals {
    alone: Bench,
    clusters: Vec<(Cluster, Bench)>,
}

impl Rivals {
    fn new(workers: &[usize], setup: &str) -> Self {
        let start = |&workers: &usize| {
            let cluster = Cluster::new(workers);
            let bench = cluster.session();
            (cluster, bench)
        };
        let mut rivals = Self { alone: Bench::new(), clusters: workers.iter().map(start).collect() };
        rivals.alone.run(ROWS);
        let rows = rivals.alone.session.table("rows").unwrap();
        rivals.clusters.iter_mut().for_each(|(_, bench)| bench.session.register("rows", rows.clone()).unwrap());
        rivals.prepare(setup);
        rivals
    }

    fn benches(&mut self) -> impl Iterator<Item = &mut Bench> {
        [&mut self.alone].into_iter().chain(self.clusters.iter_mut().map(|(_, bench)| bench))
    }

    fn prepare(&mut self, program: &str) {
        for bench in self.benches() {
            bench.run(program);
            bench.log();
        }
    }

    /// Checks that each program gives the same results, log and errors, and that no rows come to the coordinator.
    #[track_caller]
    fn agree<P: AsRef<str>>(&mut self, programs: impl IntoIterator<Item = P>) {
        for program in programs {
            let program = program.as_ref();
            let ((_, expected), log) = (self.alone.attempt(program), self.alone.log());
            assert!(!expected.results.is_empty(), "{program}: {:?}", expected.errors.first().map(ToString::to_string));
            for (cluster, bench) in &mut self.clusters {
                let (what, before) = (format!("{program} on {} workers", cluster.used().len()), cluster.fetched());
                let (_, found) = bench.attempt(program);
                assert!(found.errors.is_empty(), "{what}: {}", found.errors[0]);
                assert_eq!(cluster.fetched(), before, "{what} fetched rows");
                assert_eq!((found.results.len(), bench.log()), (expected.results.len(), log.clone()), "{what}");
                for (found, expected) in found.results.iter().zip(&expected.results) {
                    assert_same_table(bench.session.context(), &found.table, &expected.table, &what);
                }
            }
        }
    }
}

/// Each statement, which ends in its options, with each way to group.
fn crossed(statements: &[&str], groupings: &[&str]) -> Vec<String> {
    statements
        .iter()
        .flat_map(|statement| groupings.iter().map(move |grouping| format!("{statement} {grouping};")))
        .collect()
}

const GROUPINGS: [&str; 5] = ["", "partition", "groupby=(few word)", "groupby=(some)", "groupby=(code)"];

#[test]
fn summaries_and_percentiles_have_the_same_bits() {
    let mut rivals = Rivals::new(&[1, 2, 3], BY_ID);
    rivals.agree(crossed(
        &["summary x y / stats=(n nmiss mean std uss)", "percentile x y / values=(0 2.2 50 100)"],
        &GROUPINGS,
    ));
    rivals.agree(crossed(&["summary x /", "percentile x /"], &["groupby=(zero)", "groupby=(day)"]));
    rivals.agree(["mdsummary x / groupby=(region), groupby=(few region);", "numrows;", "partitioninfo;"]);
}

#[test]
fn distributions_have_the_same_bits() {
    let statements =
        ["corr x y w /", "histogram y / min=0 nbins=3", "boxplot x / noutlierlimit=2", "kde y / npoints=3"];
    let mut rivals = Rivals::new(&[2, 3], BY_ID);
    rivals.agree(crossed(&statements, &["", "partition", "groupby=(zero word)"]));
    rivals.agree(["histogram x y / equalfreq nbins=500 min=-100;", "histogram x / groupby=(many) nbins=1;"]);
}

#[test]
fn counts_are_the_same() {
    let mut rivals = Rivals::new(&[1, 3], BY_ID);
    rivals.agree(crossed(&["frequency few word /", "distinct x code / nomiss", "topk y / k1=2"], &GROUPINGS[..3]));
    rivals.agree([
        "frequency day zero;",
        "frequency few / groupby=(many);",
        "distinct id;",
        "topk many / order=freq k1=3 groupby=(region);",
        "topk few / weight=x agg=mean partition;",
        "groupby id few / limit=5 order=freq desc;",
        "groupby some / weight=x;",
        "distinct y / groupby=(id region);",
        "crosstab few*word / chisq measures weight=w;",
        "crosstab region*word / partition;",
        "aggregate x(agg=(sum median)) / id=day interval='year' partition;",
        "aggregate x(agg=(mean)) / id=day interval='month' windowint=3 groupby=(word);",
    ]);
    // Long partitions are counted in another way, and here some nodes have none.
    rivals.prepare("data mem.long(partition=(zero)); set rows; run; table mem.long;");
    rivals.agree(crossed(&["frequency word /", "distinct x /", "topk x /", "groupby zero few /"], &GROUPINGS[..2]));
    rivals.agree(crossed(&["summary x /", "percentile x /"], &GROUPINGS[..4]));
}

#[test]
fn means_and_freq_have_the_same_bits() {
    let means = |options: &str, body: &str| format!("proc means data=mem.t {options}; {body}; run;");
    let mut rivals = Rivals::new(&[2, 3], BY_ID);
    rivals.agree([
        means("n sum skew median", "var x y"),
        means("mean std q1 mode printalltypes order=data", "class few word; var x; weight w"),
        means("sum kurt p90", "by id; var x"),
        means("sum var median", "class some; var x; freq region"),
        means("mean median missing", "by descending word; class day; var y"),
    ]);
}

#[test]
fn by_on_a_table_that_must_be_sorted_names_the_first_row_out_of_order() {
    let mut rivals = Rivals::new(&[3], "proc sort data=rows out=sorted; by region; run;");
    rivals.agree(["proc means data=sorted sum; by region; var x; run;"]);
    for by in ["descending region", "region few"] {
        let program = format!("proc means data=sorted; by {by}; var x; run;");
        let errors: Vec<String> = rivals.benches().map(|bench| bench.fail(&program)).collect();
        assert_eq!(errors[0], errors[1]);
    }
}

#[test]
fn a_summary_by_partition_stays_on_the_workers_and_moves_little() {
    let mut rivals = Rivals::new(&[2], BY_ID);
    let (cluster, bench) = &mut rivals.clusters[0];
    let before = cluster.moved();
    let results = bench.attempt("summary x y / partition;").1.results;
    assert!(results[0].table.is_spread() && results[0].table.rows() == 2 * 9001);
    assert!(cluster.moved() - before < 20_000, "{} bytes", cluster.moved() - before);
}

/// Checks that a path in each session's folder loads as the same table.
#[track_caller]
fn assert_saved_alike(rivals: &mut Rivals, name: &str) {
    let mut reader = Bench::new();
    let mut load = |bench: &mut Bench| {
        reader.run(&format!("load \"{}\" as back replace;", bench.path(name).display()));
        assert!(!reader.log().iter().any(|line| line.contains("afresh")));
        reader.session.table("back").unwrap()
    };
    let tables: Vec<_> = rivals.benches().map(&mut load).collect();
    tables[1..].iter().for_each(|table| assert_same_table(reader.session.context(), table, &tables[0], name));
}

#[test]
fn workers_convert_to_folders_and_append() {
    let mut rivals = Rivals::new(
        &[3],
        "data out.a out.b; set rows(keep=id x few word); if _n_ < 99 then output out.b; else output out.a; run;",
    );
    let before = rivals.clusters[0].0.fetched();
    let by_id = Layout { key: vec!["id".into()], order: vec![SortKey::descending("x")] };
    for bench in rivals.benches() {
        let path = |name: &str| bench.path(name).to_str().unwrap().to_owned();
        let convert = |source: &str, dest: &str, layout: &Layout, hive: &[&str], if_exists| {
            let hive = hive.iter().map(|name| name.to_string()).collect();
            let (sources, dest, layout) = (vec![path(source)], path(dest), layout.clone());
            Convert { sources, dest, layout, hive, if_exists, ..Convert::default() }
                .run(bench.session.context())
                .unwrap()
        };
        assert_eq!(convert("?.parquet", "plain", &Layout::default(), &[], IfExists::Refuse).rows, 140_000);
        assert_eq!(convert("a.parquet", "hive", &by_id, &["word", "few"], IfExists::Refuse).files, 28);
        assert_eq!(convert("b.parquet", "hive", &by_id, &[], IfExists::Append).rows, 98);
    }
    assert_eq!(rivals.clusters[0].0.fetched(), before);
    ["plain", "hive"].iter().for_each(|name| assert_saved_alike(&mut rivals, name));
}

/// Workers of which the last is killed after so many calls.
struct Doomed(Arc<InProcess>, AtomicIsize);

impl Peers for Doomed {
    fn send(&self, node: &Node, request: Message, cancel: &CancelToken) -> Replies {
        self.0.send(node, request, cancel)
    }
}

impl Transport for Doomed {
    fn workers(&self) -> Result<Vec<Node>, Fault> {
        self.0.workers()
    }

    fn call(&self, requests: Vec<(Node, Message)>, cancel: &CancelToken) -> Replies {
        if self.1.fetch_sub(1, Ordering::Relaxed) == 0 {
            self.0.kill(1);
        }
        self.0.call(requests, cancel)
    }

    fn tell(&self, node: &Node, request: Message) {
        self.0.tell(node, request);
    }

    fn bytes_sent(&self) -> u64 {
        self.0.bytes_sent()
    }
}

#[test]
fn a_worker_lost_at_any_step_of_a_save_leaves_the_old_file() {
    let save = r#"save path="&out/t.parquet" fullpath replace;"#;
    for calls in 0.. {
        let cluster = Cluster::new(2);
        let doomed = Arc::new(Doomed(Arc::clone(&cluster.transport), AtomicIsize::new(-1)));
        let mut bench = Bench::with_context(|ctx| ctx.with_workers(doomed.clone()));
        bench.run(&format!(
            "table pay; {save} data mem.t(partition=(i)); do i = 1 to 70000; output; end; run; table mem.t;"
        ));
        let old = std::fs::read(bench.path("t.parquet")).unwrap();
        doomed.1.store(calls, Ordering::Relaxed);
        let errors = bench.attempt(save).1.errors;
        assert_eq!(bench.files(), "t.parquet");
        assert_eq!(std::fs::read(bench.path("t.parquet")).unwrap() == old, !errors.is_empty());
        match errors.first() {
            Some(error) => assert!(error.message().contains("worker-2"), "{error}"),
            None => return assert!(calls > 3, "the save took only {calls} calls"),
        }
    }
}
