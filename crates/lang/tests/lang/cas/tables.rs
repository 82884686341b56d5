//! The actions of `table`, `dataStep` and `builtins`.

use super::started;
use crate::harness::assert_starts;

#[test]
fn fetch_chooses_sorts_and_formats() {
    let mut bench = started();
    for (parameters, expected) in [
        ("table='pay' from=2 to=3", "_Index_ acct month amt | 2 B 3 25 | 3 A 1 10"),
        ("table='pay' from=6 to=1 fetchVars='acct'", "_Index_ acct | 6 B"),
        ("table='pay' from=7", "_Index_ acct month amt"),
        ("table={name='pay' vars={'amt'} where='month = 1'} index=false", "amt | 10 | 5"),
        (
            "table.name='pay', sortBy={{name='acct', order='DESCENDING'}, 'month'}, maxRows=1",
            "_Index_ acct month amt | 1 B 1 5",
        ),
        ("{table='pay', to=1} fetchVars={{name='amt', format='dollar6.2'}} format=true", "_Index_ amt | 1 $30.00"),
    ] {
        assert_eq!(bench.results(&format!("table.fetch / {parameters};")), [expected], "{parameters}");
    }
}

#[test]
fn parameters_are_checked_against_their_declaration() {
    let mut bench = started();
    for (call, expected) in [
        ("table.fetch / table='pay' too=1", "too= is not a parameter of fetch (did you mean TO?)"),
        ("table.fetch / table={name='pay', nothing=1}", "nothing= is not a parameter of fetch.table (it takes name,"),
        ("table.fetch / to=1", "fetch needs table="),
        ("table.fetch / table='pay' to=-1", "in fetch.to=, expected a whole number that is not negative, found -1"),
        ("table.tableDetails / name='pay' level='all'", "in tableDetails.level=, expected one of sum, node"),
        ("table.tableExists / name='pay' table='pay'", "name= of tableExists is given twice"),
        ("table.fetch / table={name='pay', caslib='pubic'}", "there is no caslib PUBIC (did you mean PUBLIC?)"),
        ("table.fetch / table={name='pay', where='amt >'}", "expected"),
        ("table.fecth / table='pay'", "maser has no action table.fecth (did you mean FETCH?)"),
        ("loadactionset 'regression'", "maser has no action set regression"),
    ] {
        assert_starts(bench.refused(&format!("{call};")).split_once("] ").unwrap().1, expected);
    }
}

#[test]
fn a_partitioned_table_keeps_its_layout_through_a_save() {
    let mut bench = started();
    let log = bench.logged(
        r#"table.addCaslib result=r / name='disk' path="&out" activeOnAdd=false;
        table.partition / table={name='pay', groupBy='acct', orderBy='month'} casOut={name='p', replication=0};
        table.save / table='p' name='p.sashdat' caslib='disk';
        table.loadTable / path='p.sashdat' caslib='disk' casOut={name='back'};
        table.fileInfo result=r / caslib='disk'; print r.FileInfo[, 'Name'];"#,
    );
    assert_eq!(
        log,
        "{caslib=CASUSER,tableName=P}|{caslib=DISK,name=p.parquet}|{caslib=CASUSER,tableName=BACK}|{p.parquet}"
    );
    assert_eq!(bench.session.table("c.back").unwrap().layout(), bench.session.table("c.p").unwrap().layout());
    assert_eq!(bench.session.table("c.back").unwrap().layout().key, ["acct"]);
    for (call, expected) in [
        ("save / table='pay' name='p' caslib='disk'", "p.parquet"),
        ("loadTable / path='p' caslib='disk' casOut='back'", "already exists"),
        ("loadTable / path='../p.parquet' caslib='disk'", "leads out of the caslib DISK"),
        ("loadTable / path='q.csv' caslib='disk'", "q.csv"),
        ("save / table='pay'", "the caslib CASUSER has no folder"),
    ] {
        assert!(bench.refused(&format!("{call};")).contains(expected), "{call}");
    }
}

#[test]
fn import_options_say_how_a_file_is_read() {
    let mut bench = started();
    std::fs::write(bench.path("zip.csv"), "zip;n\n420;1\n").unwrap();
    bench.run(r#"caslib casuser path="&out";"#);
    bench.results("loadTable / path='zip.csv' importOptions={fileType='CSV', delimiter=';', vars={zip={type='varchar'}, n={format='z3.'}}};");
    let expected = "Column Label ID Type RawLength FormattedLength Format NFL NFD | zip  1 varchar . .  0 0 | n  2 int64 8 3 Z 3 0";
    assert_eq!(bench.results("table.columnInfo / table='zip';"), [expected]);
}

#[test]
fn the_info_actions_describe_tables() {
    let mut bench = started();
    let program = "copyTable result=r / table='pay' casOut={name='pay', promote=true}; copyTable result=r / table='pay' casOut='pay';
        tableInfo result=r; print r.TableInfo[, 'Name'] r.TableInfo[, 'Global'];
        tableDetails result=r / table='pay'; print r.TableDetails[1, {'Node', 'Rows'}] r.TableDetails[1, 'DataSize'] > 0;
        tableDetails result=r / name='pay' level='NODE'; print r.TableDetails[, 'Rows'];
        recordCount result=r / table={name='pay', where='amt > 5'}; print r.RecordCount[1];
        caslibInfo result=r; print r.CASLibInfo[, 'Name'] r.CASLibInfo[, 'Active'];";
    assert_eq!(bench.logged(program), "{PAY,PAY}{0,1}|{Node=ALL,Rows=6}TRUE|{6}|{N=4}|{CASUSER,PUBLIC}{1,0}");
}

#[test]
fn alter_table_changes_the_columns_and_the_name() {
    let mut bench = started();
    bench.results(
        "alterTable / name='pay' rename='paid' drop='month' columns={{name='amt', rename='sum'}} columnOrder='sum';",
    );
    assert_starts(&bench.show("c.paid"), "sum acct | 30 A");
    assert_eq!(bench.names(), "CASUSER(MAIN).PAID WORK.PAY");
}

#[test]
fn run_code_names_caslibs_and_takes_threads() {
    let mut bench = started();
    let results = bench.results(
        r#"dataStep.runCode / code='data public.sums(keep=acct total); set "pay"; by acct; if first.acct then total = 0;
            total + amt; if last.acct &1; run;';
        dataStep.runCode result=r / code='data ids; id = _threadid_; run;' single='no' nThreads=3;"#,
    );
    assert_eq!(results, ["casLib Name Rows Columns | CASUSER PAY 6 3", "casLib Name Rows Columns | PUBLIC sums 2 2"]);
    assert_eq!(bench.show("c.sums(caslib=public)"), "acct total | A 60.0 | B 30.0");
    assert_eq!(bench.show("c.ids"), "id | 1.0 | 2.0 | 3.0");
}

#[test]
fn the_actions_describe_themselves() {
    let mut bench = started();
    let program =
        "loadactionset 'simple'; echo / a=1 b={2}; queryName / name='numrows'; queryActionSet / actionSet='x';
        reflect result=r / action='table.tableExists'; print r[1].actions[1].params[1];
        help result=r; print r.percentile[, 'name']; serverStatus result=r; print r.server[1, 'nodes'];
        setSessOpt / caslib='public'; getSessOpt / name='caslib';";
    let expected = "{a=1,b={2}}|{actionSet=simple,action=numRows}|{x=FALSE}|{name=name,parmType=string,isRequired=TRUE,isTableName=TRUE}|\
        {percentile}|1|{caslib=PUBLIC}";
    assert_eq!(bench.logged(program), expected);
}

#[cfg(feature = "sql")]
#[test]
fn sql_reads_and_writes_the_tables_of_caslibs() {
    let mut bench = started();
    let results = bench.results(
        "fedSql.execDirect / query='create table public.sums as select acct, sum(amt) as total from pay group by acct';
        fedSql.execDirect / query='select acct from public.sums where total > 40' casOut='most';
        fedSql.execDirect result=r / query='select * from casuser.most;'; print r['Result Set'];",
    );
    assert_eq!(results, ["acct | A"]);
}

#[test]
fn computed_columns_last_for_one_action() {
    let mut bench = started();
    let program = "computedVarsProgram='twice = 2 * amt; tag = cats(acct, month);' where='twice > 50'";
    for (columns, expected) in
        [("", "acct month amt twice tag | A 2 30 60.0 A2"), ("computedVars='twice' vars='acct'", "acct twice | A 60.0")]
    {
        assert_eq!(
            bench.results(&format!("fetch / table={{name='pay' {program} {columns}}} index=false;")),
            [expected]
        );
    }
    assert_starts(&bench.show("c.pay"), "acct month amt | ");
}

#[test]
fn a_computed_column_refuses_a_date_written_as_text() {
    let table = r#"name='pay' computedVarsProgram="late = month > '2013-01-15';" where='late'"#;
    let error = started().refused(&format!("fetch / table={{{table}}};"));
    assert!(error.contains("the text '2013-01-15' is used as a number"), "{error}");
}

#[test]
fn a_global_table_is_changed_in_place() {
    let mut bench = started();
    let log = bench.logged(
        "promote / name='pay';
        partition result=r / table={name='pay', where='month = 1', groupBy='amt'} casOut='first';
        update / table={name='pay', where='acct = \"A\"'} set={{var='amt', value='amt + month'}, {var='acct', value='\"C\"'}};
        deleteRows / table={name='pay', where='acct = \"B\"'};
        append / source={name='first', where='acct = \"B\"'} target='pay';",
    );
    assert_eq!(log, "{tableName=PAY,rowsUpdated=3}|{tableName=PAY,rowsDeleted=3}");
    assert_eq!(bench.show("c.pay"), "acct month amt | C 2 32 | C 1 11 | C 3 23 | B 1 5");
    assert_eq!(bench.names(), "CASUSER(GLOBAL).PAY CASUSER(MAIN).FIRST WORK.PAY");
}

#[test]
fn ods_output_catches_a_printed_result() {
    let mut bench = started();
    bench.results("ods output RecordCount=counted; recordCount / table='pay';");
    assert_eq!(bench.show("counted"), "N | 6");
}

#[test]
fn a_table_keeps_the_time_of_its_creation() {
    let program = "sleep(0.01); update result=r / table='pay' set={var='amt', value='0'};
        tableInfo result=r / name='pay'; t = r.TableInfo[1];
        print t.CreateTime < t.ModTime <= t.AccessTime <= datetime() t.ModTimeFormatted == put(int(t.ModTime), e8601dt19.);";
    assert_eq!(started().logged(program), "TRUETRUE");
}

#[test]
fn a_parameter_that_would_have_no_effect_is_refused() {
    let mut bench = started();
    bench.run(r#"caslib disk path="&out" notactive; proc cas; save / table='pay' caslib='disk' name='a.csv'; quit;"#);
    let set = "set={{var='amt', value='0'}}";
    for (call, expected) in [
        (format!("update / table={{name='pay', where=dictionary({{}}, 'typo')}} {set};").as_str(), "where= is blank"),
        (&format!("update / table={{name='pay', where=' '}} {set};"), "where= is blank"),
        ("update / table={name='pay', wher=dictionary({}, 'k')};", "wher= is not a parameter"),
        ("alterTable / name='pay' rename='';", "rename= is blank"),
        ("alterTable / name='pay' columns={{name='amt', rename=''}};", "rename= is blank"),
        ("loadTable / caslib='disk' path='a.csv' importOptions={fileType='parquet'};", "does not fit the ending"),
        (
            "save / table='pay' caslib='disk' name='b.csv' exportOptions={fileType='parquet'};",
            "does not fit the ending",
        ),
    ] {
        let error = bench.refused(call);
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!((bench.show("c.pay"), bench.files()), (bench.show("pay"), "a.csv".to_owned()));
}
