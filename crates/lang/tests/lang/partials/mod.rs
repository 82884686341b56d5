//! Statistics and saves of tables on workers, against one process.

mod saving;
mod statistics;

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
