use std::collections::HashSet;

use super::with_tables;
use crate::harness::{Bench, assert_starts};
use crate::nodes::Cluster;

#[test]
fn single_no_runs_on_every_thread_of_every_node() {
    let cluster = Cluster::new(3);
    let mut bench = cluster.session();
    let report = "file print; put _hostname_ _rankid_ _nranks_ _threadid_ _nthreads_; run;";
    assert_eq!(
        bench.print(&format!("data _null_ / single=no; {report}")),
        "worker-1 1 3 1 3|worker-2 2 3 2 3|worker-3 3 3 3 3"
    );
    assert_eq!(
        bench.print(&format!("data _null_ / single=no threads=4; {report}")),
        "worker-1 1 3 1 4|worker-1 1 3 2 4|worker-2 2 3 3 4|worker-3 3 3 4 4"
    );
    assert!(Bench::new().print(&format!("data _null_; {report}")).ends_with(" 0 1 1 1"));

    let draws =
        "data r / single=no threads=3; call streaminit(5); do i = 1 to 2; u = rand('uniform'); output; end; run;
        data _null_; set r; file print; put u; run;";
    let drawn = bench.print(draws);
    assert_eq!(drawn.split('|').collect::<HashSet<_>>().len(), 6);
    assert_eq!(drawn, Bench::new().print(draws));

    bench.log();
    let error = bench.fail("data _null_ / single=no; put 'in ' _threadid_; if _threadid_ = 2 then abort; run;");
    assert_starts(&error, "[abort");
    assert_eq!(bench.log().iter().filter(|line| line.starts_with("in ")).collect::<Vec<_>>(), ["in 1", "in 2"]);
}

#[test]
fn each_thread_reads_the_rows_of_its_own_node() {
    let (cluster, mut bench) = with_tables(2);
    let program =
        "data n(keep=host rows) / single=no; set mem.t end=done; rows + 1; host = cats(_hostname_, '/', _threadid_);
        if done then output; run;";
    super::assert_moves_no_rows(&cluster, &mut bench, program);
    let held = bench.session.table("mem.t").unwrap().holdings();
    assert_eq!(bench.show("n"), format!("rows host | {}.0 worker-1/1 | {}.0 worker-2/2", held[0].rows, held[1].rows));
}

const MODULES: &str = "start where(n); i = nodeInfo();
      return (i$'nodeId') || (i$'numNodes') || (i$'threadId') || (i$'numThreads') || nPerThread(n); finish;
    start draw(l) global(shift); call randseed(3); print 'drawing' (l$'name'); return twice(randfun(1, 'normal')) + shift[2]; finish;
    start twice(x); return 2 * x; finish;
    start fails(n); x = 1:2; return x[nodeInfo()$'threadId']; finish;
    shift = {0 .5};";

#[test]
fn mappers_run_on_every_thread_of_every_node() {
    let cluster = Cluster::new(2);
    let (mut bench, mut alone) = (cluster.session(), Bench::new());
    assert_eq!(
        bench.run(&format!("proc iml; {MODULES} x = mapreduce(5, 'where', '_VCONCAT'); print x; quit;")),
        ["COL1 COL2 COL3 COL4 COL5 | 1.0 2.0 1.0 2.0 3.0 | 2.0 2.0 2.0 2.0 2.0"]
    );
    let draws = format!("proc iml; {MODULES} x = mapreduce([#'name' = {{a b}}], 'draw', '_HCONCAT'); print x; quit;");
    assert_eq!(bench.run(&draws), alone.run(&draws));

    let three = Cluster::new(3);
    let error = three.session().fail(&format!("proc iml; {MODULES} x = mapreduce(0, 'fails', '_SUM'); quit;"));
    assert!(error.contains("nodeInfo()$'threadId'") && error.contains("in thread 3: there is no"), "{error}");
}

#[test]
fn a_mapper_that_uses_tables_stays_with_the_session() {
    let cluster = Cluster::new(3);
    let mut bench = cluster.session();
    let program = "proc iml; start total(n); use pay; read all var {month}; close pay; return sum(month); finish;
        x = mapreduce(0, 'total', '_SUM'); print x; quit;";
    assert_eq!(bench.run(program), ["x | 36.0"]);
    assert!(bench.log().iter().any(|line| line.contains("all its threads run on the coordinator")));
}
