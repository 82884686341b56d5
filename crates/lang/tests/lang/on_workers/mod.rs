//! Steps, upkeep and mappers on workers, against the same in one process.

#[cfg(feature = "sql")]
mod sql;
mod steps;
mod threads;
mod upkeep;

use crate::harness::Bench;
use crate::nodes::Cluster;

/// MEM.T, which has four buckets, and PLAIN with the same rows.
const TABLES: &str = "data mem.t(partition=(k) orderby=(id)) plain; length s $ 4; do id = 1 to 140000;
    k = mod(id * 7, 5003); x = mod(id * id, 11); s = cats('s', mod(id, 5)); output; end; run;";

/// Less than a column of one bucket.
const NO_ROWS: u64 = 150_000;

fn with_tables(workers: usize) -> (Cluster, Bench) {
    let cluster = Cluster::new(workers);
    let mut bench = cluster.session();
    bench.run(TABLES);
    bench.log();
    (cluster, bench)
}

/// Runs a program, which may send only requests and a few bits for each row.
#[track_caller]
fn assert_moves_no_rows(cluster: &Cluster, bench: &mut Bench, program: &str) {
    let (moved, fetched) = (cluster.moved(), cluster.fetched());
    bench.run(program);
    assert_eq!(cluster.fetched(), fetched, "{program}");
    assert!(cluster.moved() - moved < NO_ROWS, "{program} sent {} bytes", cluster.moved() - moved);
}
