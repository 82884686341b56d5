use super::Office;
use crate::harness::assert_starts;

#[test]
fn a_fault_is_named_at_its_place() {
    let mut office = Office::new();
    for (statement, expected) in [
        ("select nmae from staff", "[nmae] there is no column `nmae` (did you mean `name`?)"),
        ("select x.name from staff", "[x] FROM has no table `x`"),
        ("select dept from staff s, depts d", "[dept] `dept` is in more than one table (write s.dept or d.dept)"),
        ("select age + 1 as next from staff where next > 1", "[next] there is no column `next` (CALCULATED next"),
        ("select name who from staff", "[who] expected `,` or FROM, found `who` (a column's new name follows AS)"),
        ("select * from staff limit 3", "[3] expected a semicolon, found `3` (PROC SQL has no LIMIT"),
        ("select * from staff order by age limit 3", "[limit] expected a semicolon, found `limit` (PROC SQL has no"),
        ("select name, from staff", "[from] expected an expression"),
        ("select name + 1 from staff", "[name] SQL cannot mix numbers and text"),
        ("select * from staff where name = 1", "[name = 1] WHERE cannot mix numbers and text"),
        (
            "select 1 from staff s join depts d on s.age = d.dept",
            "[s.age = d.dept] the two sides of this comparison do not fit",
        ),
        (
            "select case when 1 then 1 else 'a' end from staff",
            "['a'] the results of CASE must be all numbers or all text",
        ),
        ("select name from staff union select age from staff", "[union] the two sides' values for column 1 do not fit"),
        ("select name format=8.2 from staff", "[8.2] "),
        ("select sum(name) from staff", "[sum(name)] this summary function needs numbers"),
        ("select max(sum(age)) from staff", "[max(sum(age))] a summary function cannot stand in another"),
        ("select 1 from staff where age > mean(age)", "[age > mean(age)] a summary function cannot stand in WHERE"),
        ("select name from staff order by 2", "[2] a position in the select list is from 1 to 1"),
        (
            "select (select age from staff) from depts",
            "[(select age from staff)] this subquery gives more than one row",
        ),
        (
            "select 1 from depts where 1 in (select * from depts)",
            "[(select * from depts)] this subquery must select one column",
        ),
        ("select lag(age) from staff", "[lag] LAG belongs in a DATA step"),
        ("create table t as select age into :a from staff", "[into] INTO belongs in the first SELECT"),
        ("insert into depts values ('a')", "[values ('a')] the number of values is 1, and that of columns 2"),
        ("validate select age || 'x' from staff", "[age] SQL cannot mix"),
        ("select * from absent", "[absent] "),
        ("create view v as select * from staff", "[view] a view is not supported yet"),
        ("create table t (id num primary key)", "[primary] an integrity constraint is not supported yet"),
        ("connect to oracle", "[connect] the CONNECT statement of PROC SQL is not supported yet"),
        ("select * from dictionary.indexes", "[dictionary.indexes] DICTIONARY.INDEXES is not supported yet"),
    ] {
        assert_starts(&office.fail(statement), expected);
    }
}

#[test]
fn nesting_has_limits_and_long_queries_run() {
    let mut office = Office::new();
    let nested =
        |levels: usize| format!("select max(age) from {}staff{}", "(select * from ".repeat(levels), ")".repeat(levels));
    office.check(&nested(64), "41");
    assert!(office.fail(&nested(65)).contains("limited to 64 levels"));
    assert!(office.fail(&format!("select 1 from {}", ["depts"; 257].join(","))).contains("limited to 256 tables"));
    assert!(office.fail(&format!("select {} from depts", "case when 1 then ".repeat(100_000))).contains("limited to"));
    office.check(&format!("select {} from staff(obs=1)", ["age"; 1000].join("+")), "41000");
    office.check(&format!("select count(*) from ({})", ["select * from depts"; 1000].join(" union all corr ")), "3000");
}

#[test]
fn check_reads_the_statements_and_knows_their_macro_variables() {
    let text = "proc sql noprint;
        select avg(x), count(distinct y), geodist(1, 2, 3, 4), put(x, nosuch.) into :mean, :n1-:n9 from t;
        %if &sqlobs > 0 %then %do; create view v as select * from t; %end;
        select * from t where x > &mean and y = &n2 order by &n3;
        quit;";
    let program = maser_lang::Program { name: "job.sas".to_owned(), text: text.to_owned() };
    let findings = maser_lang::check(Office::new().0.session.context(), &[program], &[]).unwrap();
    assert_eq!(
        findings.iter().map(|finding| finding.location.text()).collect::<Vec<_>>(),
        ["geodist", "nosuch.", "view"]
    );
}
