//! What the shell's `help` says of the procedures.

use super::{StatementHelp, with_flights};

/// PROC IMSTAT and the Base procedures.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "proc imstat",
        summary: "Opens a procedure in which the statements on the active table wait for RUN.",
        syntax: "proc imstat [data=lib.table] [noprint] [immediate] [batchmode];",
        example: with_flights!(
            "proc imstat data=flights;\n  partition origin;\nrun;\n  table &_templast_;\n  summary air_time / partition;\nquit;"
        ),
    },
    StatementHelp {
        name: "proc sort",
        summary: "Sorts a table, and may leave out repeated rows.",
        syntax: "proc sort [data=table] [out=table] [nodupkey|noduprecs [dupout=table]];\n  \
                 by [descending] variable...;",
        example: with_flights!("proc sort data=flights out=worst nodupkey;\n  by carrier descending arr_delay;\nrun;"),
    },
    StatementHelp {
        name: "proc print",
        summary: "Lists the rows of a table.",
        syntax: "proc print [data=table] [noobs] [label] [n];\n  \
                 [var variables;] [id variables;] [by variables;] [sum variables;]",
        example: with_flights!("proc print data=flights(obs=5);\n  var carrier dest arr_delay;\nrun;"),
    },
    StatementHelp {
        name: "proc contents",
        summary: "Describes the variables of a table, or of all in a library.",
        syntax: "proc contents [data=table|lib._all_] [varnum] [short] [noprint] [out=table];",
        example: with_flights!("proc contents data=flights varnum;\nrun;"),
    },
    StatementHelp {
        name: "proc means",
        summary: "Prints statistics, overall or for combinations of class variables.",
        syntax: "proc means [data=table] [n mean std median p90 ...] [maxdec=n] [missing] [noprint];\n  \
                 [var variables;] [class variables;] [by variables;] [weight variable;]\n  \
                 [output out=table statistic[(variables)]=[names]... [/ autoname];]",
        example: with_flights!("proc means data=flights mean p90;\n  class origin;\n  var arr_delay;\nrun;"),
    },
    StatementHelp {
        name: "proc summary",
        summary: "Writes the statistics of PROC MEANS to a table.",
        syntax: "proc summary [data=table] [nway] [missing];\n  \
                 [var variables;] [class variables;] [by variables;] [weight variable;]\n  \
                 [output out=table statistic[(variables)]=[names]... [/ autoname];]",
        example: with_flights!("proc summary data=flights;\n  class origin;\n  output out=miles sum(distance)=;\nrun;"),
    },
    StatementHelp {
        name: "proc freq",
        summary: "Counts values and their combinations.",
        syntax: "proc freq [data=table] [order=freq|data|formatted] [nlevels] [noprint];\n  \
                 tables a a*b (a b)*c [/ [out=table] [missing] [list] [sparse]]; [weight variable;]",
        example: with_flights!("proc freq data=flights order=freq;\n  tables carrier;\nrun;"),
    },
    StatementHelp {
        name: "proc sql",
        summary: "Queries and changes tables, with SAS's functions, formats and rules for missing values.",
        syntax: "proc sql [noprint] [number] [inobs=n] [outobs=n];\n  \
                 [create table name as] select [distinct] items [into :variable [separated by 'text'], ...]\n    \
                 from tables [where condition] [group by keys] [having condition] [order by keys];\n  \
                 insert into table ...; update table set ...; delete from table ...; alter table ...; drop table ...;",
        example: with_flights!(
            "proc sql;\n  select origin, flight, arr_delay from flights group by origin having arr_delay = max(arr_delay);\nquit;"
        ),
    },
    StatementHelp {
        name: "proc transpose",
        summary: "Turns the rows of each BY group into columns.",
        syntax: "proc transpose [data=table] [out=table] [prefix=text] [let];\n  \
                 [by variables;] [var variables;] [id variables;] [copy variables;]",
        example: with_flights!("proc transpose data=flights out=wide;\n  by tailnum;\n  var arr_delay;\nrun;"),
    },
    StatementHelp {
        name: "proc import",
        summary: "Reads a CSV or other data file into a table.",
        syntax: "proc import datafile=\"path\"|fileref out=table [dbms=csv|tab|dlm|parquet] [replace];\n  \
                 [getnames=no;] [datarow=n;] [delimiter=\";\";] [dateorder=dmy;] [types=(variable:type...);]",
        example: "proc import datafile=\"data/flights\" out=imported replace;\nrun;",
    },
    StatementHelp {
        name: "proc export",
        summary: "Writes a table to a CSV or Parquet file.",
        syntax: "proc export [data=table] outfile=\"path\"|fileref [dbms=csv|tab|dlm|parquet] [label] [replace];\n  \
                 [putnames=no;] [delimiter=\";\";] [formulas=exact;]",
        example: with_flights!("filename copy temp;\nproc export data=flights outfile=copy dbms=csv;\nrun;"),
    },
    StatementHelp {
        name: "proc append",
        summary: "Adds rows to a table, which it creates if need be.",
        syntax: "proc append base=table [data=table] [force];",
        example: with_flights!("proc append base=history data=flights;\nrun;"),
    },
    StatementHelp {
        name: "proc datasets",
        summary: "Lists, deletes, renames, copies and describes the tables of a library.",
        syntax: "proc datasets [library=lib] [nolist] [kill];\n  \
                 [delete tables;] [change old=new...;] [copy out=lib;] [modify table; rename|format|label ...;]",
        example: with_flights!("proc datasets nolist;\n  modify flights;\n  rename dest=airport;\nquit;"),
    },
    StatementHelp {
        name: "proc delete",
        summary: "Deletes tables from memory or from a folder library.",
        syntax: "proc delete data=tables [library=lib];",
        example: with_flights!("proc delete data=flights;\nrun;"),
    },
    StatementHelp {
        name: "proc iml",
        summary: "Runs the matrix language, a statement at a time, until QUIT.",
        syntax: "proc iml;\n  x = {1 2, 3 4};\n  start name(a, b=1) [global(g)]; ... return value; finish;\n  \
                 use table; read all var {columns} [where(condition)] [into x]; close table;\n  \
                 create table from x[colname=names]; append from x; close table;\n  \
                 print x[colname=names rowname=names label=\"text\" format=8.2];\nquit;",
        example: with_flights!(
            "proc iml;\n  use flights;\n  read all var {dep_delay arr_delay} into x[colname=names];\n  \
             r = corr(x);\n  print r[colname=names rowname=names format=6.3];\nquit;"
        ),
    },
    StatementHelp {
        name: "proc lasr",
        summary: "Starts and stops a server in this process, and loads, removes and saves its tables.",
        syntax: "proc lasr [create|add|term] [data=table] [port=n];\n  remove tag.table;\n  \
                 save tag.table / path=\"folder\" [fullpath] [replace];",
        example: with_flights!(
            "proc lasr create data=flights;\nrun;\nlibname grid sasiola port=&lasrport tag=work;\n\
             table grid.flights;\nfetch / to=3;"
        ),
    },
    StatementHelp {
        name: "proc format",
        summary: "Defines formats and informats, which last for the session.",
        syntax: "proc format [cntlin=table] [cntlout=table] [fmtlib];\n  \
                 value|invalue|picture [$]name [(options)] range[, range]... = label ...;",
        example: with_flights!(
            "proc format;\n  value delay low-0 = 'on time' 0<-high = 'late';\nrun;\n\
             summary distance / groupby=(arr_delay) formats=(\"delay.\");"
        ),
    },
];
