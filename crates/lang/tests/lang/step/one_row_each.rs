//! A step that writes the first or the last row of each partition takes its keys and its layout from the input.

use crate::harness::Bench;

/// 600 keys of 240 rows each. `zero` is a key whose first rows have 0 and whose last have -0.
fn histories() -> Bench {
    let mut bench = Bench::new();
    bench.run(
        "libname mem sasiola start;
         data rows; length name $ 8;
           do t = 1 to 240; do k = 1 to 600;
             name = cats('n', k); zero = ifn(k > 1, k, ifn(t = 1, 0, 0 * -1)); output;
           end; end;
         run;",
    );
    bench
}

#[test]
fn it_gives_the_rows_and_the_layout_of_a_run_in_order() {
    let mut bench = histories();
    for key in ["k", "name", "zero", "name k"] {
        bench.run(&format!("data mem.h(partition=({key}) orderby=(t) replace=yes); set rows; run;"));
        let last = key.split(' ').next_back().unwrap();
        for condition in [format!("first.{last}"), format!("last.{last}"), "t = 7".to_owned(), "t > 238".to_owned()] {
            let [parallel, in_order] = ["", "/ single=yes"].map(|options| {
                bench.run(&format!(
                    "data mem.t(partition=({key}) replace=yes) {options}; set mem.h; by {key}; if {condition}; run;
                     data mem.t(append=yes); set rows(where=(t = 1 and k < 9)); run;"
                ));
                bench.show("mem.t")
            });
            assert_eq!(parallel, in_order, "{key}: {condition}");
        }
    }
}

#[test]
fn a_key_that_was_updated_is_written_as_it_is_now() {
    let mut bench = histories();
    bench.run(
        "data mem.h(partition=(k)); set rows; run;
         proc imstat data=mem.h; where k = 600; update k = 601; run; quit;
         data mem.t(partition=(k) keep=k); set mem.h; by k; if last.k; run;",
    );
    assert_eq!(bench.t_after("data t; set mem.t; where k > 599; run;"), "k | 601");
}
