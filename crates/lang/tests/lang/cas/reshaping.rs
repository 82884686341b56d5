//! Actions that make a table of another's rows.

use super::started;

#[test]
fn a_view_has_the_listed_columns_of_the_chosen_rows() {
    let mut bench = started();
    let table = "name='pay' computedVars='big' computedVarsProgram='big = amt > 20;' where='big' vars={'amt', 'acct'}";
    assert_eq!(bench.logged(&format!("table.view / name='v' tables={{{{{table}}}}};")), "{caslib=CASUSER,viewName=V}");
    assert_eq!(bench.show("c.v"), "amt acct | 30 A | 25 B");
    assert!(bench.refused("table.view / name='v' tables='pay';").contains("already exists"));
    assert!(bench.refused("table.view / name='w' tables={'pay', 'v'};").contains("a view shows one table"));
}

#[test]
fn groups_are_transposed_from_any_order() {
    let mut bench = started();
    let table = "table={name='pay', groupBy='acct', orderBy='month'}";
    bench.results(&format!("transpose / {table} id='month' prefix='m ' casOut='wide';"));
    assert_eq!(bench.show("c.wide"), "acct _NAME_ m 1 m 2 m 3 | A amt 10 30 20 | B amt 5 . 25");
    bench.results(&format!("transpose / {table} transpose={{{{name='amt', label='Paid'}}}} name='of' casOut='plain';"));
    assert_eq!(bench.show("c.plain"), "acct of COL1 COL2 COL3 | A amt 10 30 20 | B amt 5 . 25");
    assert!(bench.refused("transpose / table='pay' id='acct' casOut='t';").contains("the ID value A occurs twice"));
}

#[test]
fn duplicates_go_to_a_table_of_their_own() {
    let mut bench = started();
    let call = "deduplicate / table={name='pay', groupBy='acct', orderBy='amt'} inputs='month'";
    let sizes = bench.results(&format!("{call} casOut='Least' duplicateOut='rest';"));
    assert_eq!(sizes, ["casLib Name Rows Columns | CASUSER Least 2 3 | CASUSER rest 4 3"]);
    assert_eq!(bench.show("c.least"), "month acct amt | 1 A 10 | 2 B .");
    assert!(bench.refused(&format!("{call} casOut='new' duplicateOut='rest';")).contains("already exists"));
    assert_eq!(bench.logged("tableExists / name='new';"), "{exists=0}");
    bench.results("deduplicate / table={name='pay', groupBy='month', where='amt > 5'} noUniqueKeys=true casOut='d';");
    assert_eq!(bench.show("c.d"), "acct month amt | B 3 25 | A 3 20");
}

#[test]
fn a_sample_has_its_share_of_each_stratum() {
    let mut bench = started();
    bench.run("data c.big; do i = 1 to 200000; k = mod(i, 4) = 0; output; end; run;");
    bench.results(
        "stratified / table={name='big', groupBy='k'} sampPct=10 sampPct2=30 partInd=true output={casOut='parts'};",
    );
    let counts = bench.results("simple.groupBy / table='parts' inputs={'k', '_PartInd_'} aggregator='n';");
    let scores = Vec::from_iter(counts[0].split('|').skip(1).map(|row| row.split_whitespace().nth(4).unwrap()));
    assert_eq!(scores, ["90000", "15000", "45000", "30000", "5000", "15000"]);

    let mut sum = |seed: u32| {
        bench.logged(&format!(
            "srs result=r / table='big' sampPct=1 seed={seed} output={{casOut={{name='s', replace=true}}, copyVars='i'}};
            summary result=r / table='s'; t = r.Summary; print t.nrows ' ' t[1, 'N'] ' ' t[1, 'Sum'];"
        ))
    };
    let (first, again, other) = (sum(1), sum(1), sum(2));
    assert!(first == again && first != other, "{first} {again} {other}");
    // The mean of 2,000 rows has a standard error of 1,291.
    let total: f64 = first.strip_prefix("1 2000 ").unwrap().parse().unwrap();
    assert!((total / 2000.0 - 100_000.0).abs() < 5000.0, "{total}");
    assert!(bench.refused("srs / table='big' sampPct=101 output={casOut='x'};").contains("from 0 to 100 percent"));
}
