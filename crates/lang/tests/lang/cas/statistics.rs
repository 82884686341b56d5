//! The actions of `simple` and `percentile`. The figures for flights were computed with DuckDB.

use super::started;

#[test]
fn summary_has_the_columns_of_cas() {
    let mut bench = started();
    let program = r#"upload path="&flights"; simple.summary result=r / table='flights' inputs={'carrier', 'arr_delay'};
        t = r.Summary; print tabcolumns(t); print t[1, {'Column', 'N', 'NMiss', 'Sum'}];
        print round(t[1, 'Skewness'], 1e-6) ' ' round(t[1, 'Kurtosis'], 1e-6);"#;
    let expected = "{Column,Min,Max,N,NMiss,Mean,Sum,Std,StdErr,Var,USS,CSS,CV,TValue,ProbT,Skewness,Kurtosis}|\
        {Column=arr_delay,N=50009,NMiss=1946,Sum=294348}|4.6164 60.850951";
    assert_eq!(bench.logged(program), expected);
}

#[test]
fn each_group_has_a_table_of_its_own() {
    let mut bench = started();
    let call = "simple.summary result=r / table={name='pay', groupBy='acct'} subSet={'SUM', 'n', 'skewness'}";
    let log = bench
        .logged(&format!("{call} inputs='amt'; print keys(r); print r['ByGroup2.Summary'].attrs r.ByGroupInfo[1];"));
    let attributes = "{ByVar1=acct,ByVar1Value=B,ByVar1ValueFormatted=B,ByGroup=acct=B,ByGroupIndex=2}";
    assert_eq!(
        log,
        format!("{{ByGroupInfo,ByGroup1.Summary,ByGroup2.Summary}}|{attributes}{{acct=A,acct_f=A,_key_=A}}")
    );
    let stacked = "acct Column N Sum Skewness | A month 3.0 6.0 0.0 | A amt 3.0 60.0 0.0 | B month 3.0 6.0 0.0 | B amt 2.0 30.0 .";
    assert_eq!(bench.results(&format!("{call}; print combine_tables(r);")), [stacked]);
    bench.results(&format!("{call} inputs='amt' casOut='sums';"));
    assert_eq!(
        bench.show("c.sums"),
        "acct acct_f _Column_ _NObs_ _Sum_ _Skewness_ | A A amt 3 60.0 0.0 | B B amt 2 30.0 ."
    );
    assert!(bench.refused(&format!("{call} groupByLimit=1;")).contains("there are 2 groups"));
}

#[test]
fn groups_go_by_formatted_values() {
    let mut bench = started();
    bench.run("proc format; value half 1-2='early' 3='late'; run;");
    let table = "table={name='pay', groupBy={{name='month', format='half.'}}}";
    let log = bench.logged(&format!(
        "summary result=r / {table} inputs='amt' subSet={{'n', 'skewness'}}; print r.ByGroupInfo[, 'month_f'] r[2][1, 'N'] r[2][1, 'Skewness'] > 0;
        groupByInfo result=r / {table} casOut='g' generatedColumns={{'f', 'frequency'}};"
    ));
    let note = "Note: The format HALF. puts the 3 values of month in 2 groups.";
    assert_eq!(log, format!("{note}|{{early,late}}3TRUE|{note}"));
    assert_eq!(bench.show("c.g"), "month month_f _Frequency_ | 1 early 4 | 3 late 2");
}

#[test]
fn md_summary_has_results_for_each_set() {
    let mut bench = started();
    let program =
        "mdSummary result=r / table='pay' inputs='amt' subSet='sum' sets={{groupBy='acct', where='month < 3'}, {}};
        print keys(r) r[3][1] r[4][1];";
    let keys =
        "{ByGroupSet1.ByGroupInfo,ByGroupSet1.ByGroup1.MDSummary,ByGroupSet1.ByGroup2.MDSummary,ByGroupSet2.MDSummary}";
    assert_eq!(bench.logged(program), format!("{keys}{{Column=amt,Sum=5}}{{Column=amt,Sum=90}}"));
}

#[test]
fn percentiles_are_exact() {
    let results = started().results("percentile.percentile / table='pay' inputs='amt' values={40, 50};");
    assert_eq!(results, ["Variable Pctl Value Converged | amt 40.0 15.0 1 | amt 50.0 20.0 1"]);
}

#[test]
fn group_by_info_numbers_groups_and_their_rows() {
    let mut bench = started();
    for (parameters, expected) in [
        ("table='pay' inputs='acct'", "acct _GroupID_ _Frequency_ _Position_ | A 1 3 1 | B 2 3 1"),
        (
            "table='pay' inputs='amt' generatedColumns='groupid' includeMissing=true",
            "amt _GroupID_ | . 1 | 5 2 | 10 3 | 20 4 | 25 5 | 30 6",
        ),
        (
            "table={name='pay', groupBy='acct', orderBy='month'} copyVars='amt' position=2 generatedColumns='cumfreq' cumFreqName='all'",
            "acct amt all | A 30 3 | B . 6",
        ),
        (
            "table={name='pay', groupBy='month', where='amt > 5'} includeDuplicates=true copyVars='acct' minFrequency=2",
            "month acct _GroupID_ _Frequency_ _Position_ | 3 B 1 2 1 | 3 A 1 2 2",
        ),
    ] {
        bench.results(&format!("simple.groupByInfo / {parameters} casOut={{name='g', replace=true}};"));
        assert_eq!(bench.show("c.g"), expected, "{parameters}");
    }
    assert!(bench.refused("groupByInfo / table='pay' inputs='month' groupByLimit=2;").contains("more than 2 groups"));
}

#[test]
fn values_are_counted_and_ranked() {
    let mut bench = started();
    for (call, expected) in [
        ("freq / inputs='acct'", &["Column CharVar FmtVar Level Frequency | acct A A 1 3 | acct B B 2 3"][..]),
        ("distinct /", &["Column NDistinct NMiss Trunc | acct 2 0 0 | month 3 0 0 | amt 6 1 0"]),
        ("distinct / inputs='amt' includeMissing=false", &["Column NDistinct NMiss Trunc | amt 5 1 0"]),
        (
            "topK / inputs='amt' order='value' topK=2 includeMissing=false",
            &["Column FmtVar NumVar Rank Score | amt 30 30 1 1 | amt 25 25 2 1 | amt 5 5 1 1", "Column N | amt 5"],
        ),
        ("groupBy / inputs='acct'", &["acct acct_f Rank | A A 1 | B B 2"]),
        (
            "groupBy / inputs='month' weight='amt' aggregator='sum' scoreGt=15",
            &["month month_f Score Rank | 2 2 30.0 1 | 3 3 45.0 2"],
        ),
        ("crossTab / row='acct' col='month' weight='amt'", &["acct Col1 Col2 Col3 | A 10.0 30.0 20.0 | B 5.0 . 25.0"]),
    ] {
        assert_eq!(bench.results(&format!("simple.{call} table='pay';")), expected, "{call}");
    }
    let log = bench.logged("crossTab result=r / table='pay' row='acct' col='month' chiSq=true association=true; print keys(r) r.ChiSq[1, 'DF'];");
    assert_eq!(log, "{Crosstab,ChiSq,Association}2");
}

#[test]
fn correlations_leave_out_pairs_with_a_missing_value() {
    let program = "simple.correlation result=r / table='pay'; print r.CorrSimple[2, {'Variable', 'N', 'Maximum'}];
        print tabcolumns(r.Correlation) round(r.Correlation[1, 'amt'], 1e-6);";
    assert_eq!(started().logged(program), "{Variable=amt,N=5,Maximum=30}|{Variable,month,amt}0.723364");
}

#[test]
fn people_see_the_levels_of_a_crosstab_and_the_formats_of_groups() {
    let program = "proc cas; crossTab / table='pay' row='month' col='acct';
        summary result=r / table={name='pay', groupBy={name='month', format='z2.'}}; print combine_tables(r); quit;";
    let results = started().attempt(program).1.results;
    assert_eq!(results[0].headings, ["month", "A", "B"].map(|heading| Some(heading.to_owned())));
    assert_eq!(results[1].table.columns()[0].format.as_deref(), Some("Z2."));
}

#[test]
fn a_text_input_is_noted_and_groups_are_saved_as_one_table() {
    let mut bench = started();
    bench.run("options notes;");
    let log = bench.logged("summary result=r / table='pay' inputs={'acct', 'amt'};");
    assert_eq!(log, "Note: Inputs that are not numeric were left out: acct.");
    bench.results(
        "summary result=r / table={name='pay', groupBy='acct'} inputs='amt' subSet='sum'; saveresult r lib=work;",
    );
    assert_eq!(bench.show("summary").replace(".0", ""), "acct Column Sum | A amt 60 | B amt 30");
}
