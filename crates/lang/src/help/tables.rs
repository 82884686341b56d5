//! What the shell's `help` says of loading, analyzing, querying and saving tables.

use super::{StatementHelp, with_flights};

/// The statements that a newcomer needs first.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "load",
        summary: "Reads files or tables into memory, and makes the result the active table.",
        syntax: "load \"path\"|lib.table... [as name] [partition=(variables)] [orderby=([descending] variable...)]\n     \
                 [keep=(variables)] [drop=(variables)] [rename=(old=new...)] [replace|append]\n     \
                 [delimiter=\";\"] [decimal=comma] [encoding=name] [header=no] [skip=n] [datarow=n]\n     \
                 [dateorder=dmy|mdy|ymd] [yearcutoff=year] [types=(variable:type...)] [missing=(\"text\"...)]\n     \
                 [formulas=exact] [member=name];",
        example: with_flights!("tableinfo;"),
    },
    StatementHelp {
        name: "summary",
        summary: "Computes counts, extremes, means, sums and spreads, overall or by group.",
        syntax: "summary [variables] [/ [groupby=(variables)|partition[=key]] [stats=(n mean std ...)]\n        \
                 [aggregate=(statistic)] [formats=(\"format\"...)] [descending] [groupbylimit=n] [temptable]];",
        example: with_flights!(
            "summary arr_delay / groupby=(origin);\nsummary arr_delay / partition=\"N725MQ\" stats=(n mean max);"
        ),
    },
    StatementHelp {
        name: "mdsummary",
        summary: "Computes a summary for each of several sets of groups.",
        syntax: "mdsummary [variables] / groupby=(variables) [formats=(\"format\"...)] [filter=\"condition\"], ...\n          \
                 [stats=(n mean std ...)] [descending] [temptable];",
        example: with_flights!("mdsummary arr_delay / groupby=(origin), groupby=(carrier) stats=(n mean);"),
    },
    StatementHelp {
        name: "frequency",
        summary: "Counts how often each value occurs.",
        syntax: "frequency [variables] [/ [formats=(\"format\"...)] [nomiss] [groupby=(variables)|partition[=key]]\n          \
                 [descending] [temptable]];",
        example: with_flights!("frequency carrier;"),
    },
    StatementHelp {
        name: "distinct",
        summary: "Counts distinct values.",
        syntax: "distinct [variables] [/ [nomiss] [groupby=(variables)|partition[=key]] [formats=(\"format\"...)]\n         \
                 [descending] [temptable]];",
        example: with_flights!("distinct tailnum dest / groupby=(origin) nomiss;"),
    },
    StatementHelp {
        name: "topk",
        summary: "Finds the highest and lowest values, or the most and least frequent.",
        syntax: "topk [variables] [/ [k1=n] [k2=n] [order=value|formatted|freq] [weight=variable [agg=statistic]]\n     \
                 [missing] [groupby=(variables)|partition[=key]] [formats=(\"format\"...)] [temptable]];",
        example: with_flights!("topk dest / k1=5 k2=0 order=freq groupby=(origin);"),
    },
    StatementHelp {
        name: "groupby",
        summary: "Lists the combinations of values that occur, with a count or a score.",
        syntax: "groupby [variables] [/ [weight=variable [agg=statistic]|freq=variable] [order=value|formatted|freq]\n        \
                 [descending] [limit=n] [formats=(\"format\"...)] [nomiss] [partition[=key]] [temptable]];",
        example: with_flights!("groupby origin dest / weight=distance descending limit=5;"),
    },
    StatementHelp {
        name: "crosstab",
        summary: "Crosses two variables, with tests and measures of association.",
        syntax: "crosstab row[*column] [/ [chisq] [measures] [weight=variable [agg=(statistics)]] [nomiss] [acrossby]\n         \
                 [rowformat=\"format\"] [colformat=\"format\"] [groupby=(variables)|partition[=key]] [temptable]];",
        example: with_flights!("crosstab carrier*origin / chisq;"),
    },
    StatementHelp {
        name: "aggregate",
        summary: "Computes statistics for each period of time, or over moving windows.",
        syntax: "aggregate variable[(agg=(methods) [percentile=(percents)] [n=x|charn=\"text\"] [range=(low high)])]...\n          \
                 [/ [id=variable [interval=\"month\" [windowint=\"year\"]] [idstart=x] [idend=x] [idfmt=\"format\"]]\n          \
                 [keep=(variables)] [keeprecord] [groupby=(variables)|partition[=key]] [temptable]];",
        example: with_flights!(
            "aggregate arr_delay(agg=(mean median)) tailnum(agg=ndistinct) / id=date interval=\"week\";"
        ),
    },
    StatementHelp {
        name: "percentile",
        summary: "Computes exact percentiles, by default the quartiles.",
        syntax: "percentile [variables] [/ [values=(percents)] [groupby=(variables)|partition[=key]]\n           \
                 [formats=(\"format\"...)] [descending] [groupbylimit=n] [temptable]];",
        example: with_flights!("percentile dep_delay / groupby=(origin) values=(50 95);"),
    },
    StatementHelp {
        name: "histogram",
        summary: "Counts values in bins, and draws them.",
        syntax: "histogram [variables] [/ [nbins=n] [min=x] [max=x] [binvals=(edges)|equalfreq] [nonice] [noemptybin]\n          \
                 [groupby=(variables)|partition[=key]] [formats=(\"format\"...)] [descending] [temptable]];",
        example: with_flights!("histogram arr_delay / min=-60 max=180 nbins=16;"),
    },
    StatementHelp {
        name: "boxplot",
        summary: "Computes quartiles, whiskers and outliers, and draws them.",
        syntax: "boxplot [variables] [/ [noutlierlimit=n] [groupby=(variables)|partition[=key]]\n        \
                 [formats=(\"format\"...)] [descending] [temptable]];",
        example: with_flights!("boxplot arr_delay / groupby=(carrier);"),
    },
    StatementHelp {
        name: "kde",
        summary: "Estimates the density of values, and draws it.",
        syntax: "kde [variables] [/ [kernel=normal|tricube|quadratic] [bandwidth=b] [min=x] [max=x] [npoints=n]\n    \
                 [groupby=(variables)|partition[=key]] [formats=(\"format\"...)] [descending] [temptable]];",
        example: with_flights!("kde arr_delay / groupby=(origin) min=-60 max=120;"),
    },
    StatementHelp {
        name: "corr",
        summary: "Computes the Pearson correlation of each pair of variables.",
        syntax: "corr [variables] [/ [groupby=(variables)|partition[=key]] [formats=(\"format\"...)] [descending]\n     \
                 [temptable]];",
        example: with_flights!("corr dep_delay arr_delay distance;"),
    },
    StatementHelp {
        name: "fetch",
        summary: "Shows rows of the active table, by default the first 20.",
        syntax: "fetch [variables] [/ [from=n] [to=n] [orderby=(variables)] [descending=(variables)]\n      \
                 [format] [formats=(\"format\"...)] [out=table]];",
        example: with_flights!("fetch carrier flight arr_delay / orderby=(descending arr_delay) to=5;"),
    },
    StatementHelp {
        name: "select",
        summary: "Runs a query in standard SQL on tables in memory and in file libraries.",
        syntax: "[explain] [with name as (query), ...] select items from [lib.]table [join ...] [where condition]\n          \
                 [group by ...] [having condition] [qualify condition] [order by ...] [limit n];",
        example: with_flights!("select carrier, avg(arr_delay) as delay from flights group by carrier order by delay;"),
    },
    StatementHelp {
        name: "create",
        summary: "Makes a table of a query's rows. DROP TABLE removes one.",
        syntax: "create [or replace] table [lib.]table[(data set options)] [{options replace=true}] as query;\n\
                 drop table [if exists] [lib.]table, ...;",
        example: with_flights!(
            "create table planes as select tailnum, count(*) as n from flights group by tailnum;\ndrop table planes;"
        ),
    },
    StatementHelp {
        name: "proc fedsql",
        summary: "Runs SELECT, CREATE TABLE and DROP TABLE, on libraries or on the tables of a CAS session.",
        syntax: "proc fedsql [sessref=session] [noprint] [noexec]; statements quit;",
        example: with_flights!(
            "proc fedsql;\n  select origin, count(*) as n from flights group by origin order by origin;\nquit;"
        ),
    },
    StatementHelp {
        name: "partition",
        summary: "Lays the active table out by a new key; in PROC IMSTAT, as a temporary copy.",
        syntax: "partition variables [/ [orderby=(variables)] [descending=(variables)] [formats=(\"format\"...)] [nomiss]];",
        example: with_flights!("partition carrier / orderby=(departs);\nsummary distance / partition;"),
    },
    StatementHelp {
        name: "save",
        summary: "Writes the active table to Parquet, with its layout, or to CSV.",
        syntax: "save path=\"folder\" [csv] [formulas=exact] [replace];\nsave path=\"file.parquet\"|\"file.csv\"|\"folder\" fullpath [replace];",
        example: with_flights!("save path=\"by_plane.parquet\" fullpath replace;"),
    },
    StatementHelp {
        name: "table",
        summary: "Makes a table the active one.",
        syntax: "table [lib.table];",
        example: "libname src \"data/flights\";\ntable src.month02;\nnumrows;",
    },
    StatementHelp {
        name: "numrows",
        summary: "Counts the rows of the active table.",
        syntax: "numrows;",
        example: with_flights!("numrows;"),
    },
    StatementHelp {
        name: "tableinfo",
        summary: "Shows the size and layout of the active table, or of all tables if none is active.",
        syntax: "tableinfo;",
        example: with_flights!("table;\ntableinfo;"),
    },
    StatementHelp {
        name: "columninfo",
        summary: "Lists the columns of the active table.",
        syntax: "columninfo;",
        example: with_flights!("columninfo;"),
    },
    StatementHelp {
        name: "partitioninfo",
        summary: "Lists the partitions of the active table, with their rows.",
        syntax: "partitioninfo;",
        example: "load \"data/flights\" as flights partition=(origin) replace;\npartitioninfo;",
    },
    StatementHelp {
        name: "promote",
        summary: "Gives the active temporary table a lasting name.",
        syntax: "promote name [/ [tag=tag] [perm=mode]];",
        example: with_flights!(
            "summary arr_delay / partition temptable;\ntable &_templast_;\npromote planes;\nfetch / to=5;"
        ),
    },
    StatementHelp {
        name: "droptable",
        summary: "Drops a table from memory, by default the active one.",
        syntax: "droptable [lib.table];",
        example: with_flights!("droptable flights;"),
    },
    StatementHelp {
        name: "libname",
        summary: "Names a folder of files, or a space for tables in memory.",
        syntax: "libname lib \"folder\" [access=readonly];\nlibname lib sasiola [start] [tag=tag];\n\
                 libname lib|_all_ clear|list;",
        example: "libname src \"data/flights\";\nlibname mem sasiola start tag=travel;\nlibname _all_ list;",
    },
    StatementHelp {
        name: "data",
        summary: "Begins a DATA step, which writes the rows of its SET statement to tables.",
        syntax: "data table[([partition=(variables)] [orderby=([descending] variable...)] [replace=yes|append=yes]\n           \
                 [keep=variables] [drop=variables] [rename=(old=new...)] [tag=tag])]...;",
        example: "libname src \"data/flights\";\nlibname mem sasiola start;\n\
                  data mem.flights(partition=(tailnum) orderby=(departs) replace=yes);\n  set src.month01-src.month02;\nrun;",
    },
    StatementHelp {
        name: "set",
        summary: "Stacks tables in a DATA step.",
        syntax: "set table|m01-m12|prefix:|\"path\" [([keep=variables] [drop=variables] [rename=(old=new...)])]...;",
        example: "libname src \"data/flights\";\ndata delays;\n  set src.month:(keep=carrier arr_delay);\nrun;",
    },
    StatementHelp {
        name: "keep",
        summary: "Lists the variables that a DATA step writes.",
        syntax: "keep name|x1-x3|first--last|prefix:|_numeric_|_character_...;",
        example: "data routes;\n  set \"data/flights\";\n  keep origin--dest distance;\nrun;",
    },
    StatementHelp {
        name: "drop",
        summary: "Lists the variables that a DATA step leaves out.",
        syntax: "drop name|x1-x3|first--last|prefix:|_numeric_|_character_...;",
        example: "data numbers;\n  set \"data/flights\";\n  drop _character_;\nrun;",
    },
    StatementHelp {
        name: "rename",
        summary: "Gives variables new names in the tables that a DATA step writes.",
        syntax: "rename old=new...;",
        example: "data planes;\n  set \"data/flights\";\n  rename tailnum=plane;\nrun;",
    },
];
