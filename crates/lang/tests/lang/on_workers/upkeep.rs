use super::{TABLES, assert_moves_no_rows, with_tables};
use crate::harness::Bench;
use crate::nodes::same_on_nodes;

const SMALL: &str =
    "data more mem.more; length s $ 4; do id = 200001 to 200300; k = mod(id, 5003); x = 1; s = 'add'; output; end; run;
    data names mem.names; do x = 0 to 7; name = cats('n', x); output; end; run;";

const CHANGES: &str = "compute y 'y = 6 / x'; where x < 3 and 1 / (k - 7) < 9; deleterows; where; set more;
    where mod(id, 7) = 1; update x=x + 0.5 s='new'; where; set more; numrows;
    where s = 'add' or id > 139000; deleterows; where x = 1 and k < 99; deleterows / undelete;
    where k > 5000; deleterows / purge; where y > 1; summary id z / tempnames=(z) tempexpress='z = y * 3;' stats=(n sum);
    schema names(x=x) / mode=table; where id < 500; update k=k + 1; where;
    compute w 'w = y + 1'; dropcolumn w; balance; fetch / from=999 to=1002;";

#[test]
fn changes_to_a_partitioned_table() {
    same_on_nodes(&format!("{TABLES} {SMALL} table mem.t; {CHANGES}"));
}

#[test]
fn changes_to_a_plain_table() {
    same_on_nodes(&format!("{TABLES} {SMALL} table plain; {CHANGES}"));
}

#[test]
fn random_numbers_types_and_formatted_keys() {
    same_on_nodes(&format!(
        r#"{TABLES} table mem.t; compute u 'u = ranuni(3)'; where ranuni(4) < 0.3; deleterows; where;
        load "&flights" as f partition=(tailnum); where tailnum = 'N14228'; update flight=0.5; where;
        data mem.g(partition=(k)); set plain; k = k / 10; format k 5.; run; table mem.g;
        where x = 3; update x=4; where x = 5; deleterows; where id < 99; update k=1; where; numrows;
        table plain; deleterows; deleterows / purge; numrows;"#
    ));
}

#[test]
fn scores() {
    same_on_nodes(&format!(
        "{TABLES} table mem.t; where x > 1;
        score code='n + x; if __last_in_partition;' keep=(k) partition temptable;
        score code='z = x / 3;' keep=(k id) dsretain temptable;
        score code='n + 1;' temptable;"
    ));
}

#[test]
fn faults_show_where_they_are_written() {
    let mut alone = Bench::new();
    let (_cluster, mut bench) = with_tables(2);
    alone.run(TABLES);
    for program in [
        "table mem.t; where nope > 1; numrows;",
        "table mem.t; compute y 'array a[2] _temporary_; y = a[x]';",
        "table mem.t; schema t(k=k);",
    ] {
        assert_eq!(bench.fail(program), alone.fail(program));
    }
}

#[test]
fn upkeep_moves_no_rows() {
    let (cluster, mut bench) = with_tables(3);
    bench.run("table mem.t;");
    for program in [
        "compute y 'y = cats(s, x)';",
        "where x < 3; update x=x + 1; where;",
        "where k < 99; deleterows; where;",
        "deleterows / purge;",
        "dropcolumn y;",
        "score code='n + x;' keep=(k) partition temptable;",
    ] {
        assert_moves_no_rows(&cluster, &mut bench, program);
    }
}
