//! Procedures on workers, most under a coordinator that could hold no column of the table.

use super::{SMALL_COORDINATOR, same_under, with_tables};

#[test]
fn transpose() {
    same_under(
        SMALL_COORDINATOR,
        "proc sort data=big out=s; by descending k; run;
        proc transpose data=s out=r0; by descending k; var x t; run;
        data s; set s; if t = 5 then few = ' '; run;
        proc transpose data=s out=r1 let prefix=p_; by descending k; id few; idlabel many; var x t; run;",
    );
}

#[test]
fn print_with_groups_and_totals() {
    same_under(
        SMALL_COORDINATOR,
        "data mem.p(partition=(id) keep=id t x); set big(obs=140000); run;
        proc print data=mem.p n noobs; by descending t; var x; sum x; run;",
    );
}

#[test]
fn groups_that_are_runs() {
    same_under(
        SMALL_COORDINATOR,
        "data s; set big(drop=many); g = mod(floor(id / 50000), 2); h = mod(floor(id / 90), 7); run;
        proc means data=s n mean median; by g notsorted; class few; var x; where t ne 3; output out=r0 std=s; run;
        proc freq data=s; by descending g notsorted; tables t; run;
        proc transpose data=s out=r1 let; by g h notsorted; id few; var x; run;",
    );
}

#[test]
fn aggregates_of_all_rows() {
    same_under(
        SMALL_COORDINATOR,
        "data mem.b; set big(keep=k x); run; proc imstat data=mem.b; aggregate x(agg=(sum median));
        aggregate x(agg=(mean)) / id=k interval='year' windowint=3; quit;",
    );
}

#[test]
fn numbered_groups() {
    same_under(
        SMALL_COORDINATOR,
        "cas s; libname c cas; data c.big; set big(drop=many); u = t / 4; format u 2.; run;
        proc cas; simple.groupByInfo / table='big' inputs={'few', 't'} copyVars='id' position=2 casOut='a';
        simple.groupByInfo / table={name='big' orderBy='k'} inputs='u' copyVars={'id', 'x'} includeDuplicates=true
            generatedColumns='all' minFrequency=50000 casOut='b'; quit;
        data r0; set c.a; run; data r1; set c.b; run;",
    );
}

#[test]
fn a_sample_with_an_indicator() {
    same_under(
        SMALL_COORDINATOR,
        "cas s; libname c cas; data c.big; set big; run;
        proc cas; sampling.srs / table='big' samppct=10 seed=1 partind=true output={casOut='drawn' copyVars='ALL'}; quit;
        data r0; set c.drawn; run;",
    );
}

#[test]
fn work_by_partition_takes_one_call() {
    let (cluster, mut bench) = with_tables(2);
    for program in [
        "proc imstat data=mem.t; summary x / partition temptable; run; table mem.&_templast_; promote a; quit;",
        "data mem.b(partition=(k) keep=k total); set mem.t; by k; if first.k then total = 0; total + x; if last.k; run;",
    ] {
        let calls = cluster.calls();
        bench.run(program);
        assert_eq!(cluster.calls() - calls, 1, "{program}");
    }
}
