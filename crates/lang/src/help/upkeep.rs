//! What the shell's `help` says of the statements that choose, change, join and score rows.

use super::{StatementHelp, with_flights};

/// The statements that look after tables and keep results.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "where",
        summary: "Chooses the rows that later statements see.",
        syntax: "where [same and] condition;\nwhere;",
        example: with_flights!("where origin = 'JFK';\nwhere same and arr_delay > 60;\nnumrows;"),
    },
    StatementHelp {
        name: "compute",
        summary: "Adds a column that follows appends and updates.",
        syntax: "compute name \"code\"|fileref;",
        example: with_flights!("compute gain \"gain = dep_delay - arr_delay;\";\nsummary gain;"),
    },
    StatementHelp {
        name: "dropcolumn",
        summary: "Drops columns that COMPUTE added.",
        syntax: "dropcolumn names;",
        example: with_flights!("compute late \"late = arr_delay > 15\";\ndropcolumn late;"),
    },
    StatementHelp {
        name: "update",
        summary: "Changes the rows that pass WHERE.",
        syntax: "update [column=value...|data=table] [/ code=fileref];",
        example: with_flights!("where arr_delay < 0;\nupdate arr_delay=0;"),
    },
    StatementHelp {
        name: "deleterows",
        summary: "Marks the rows that pass WHERE as deleted, removes them, or restores them.",
        syntax: "deleterows [/ purge|undelete];",
        example: with_flights!("where dep_delay = .;\ndeleterows / purge;"),
    },
    StatementHelp {
        name: "set",
        summary: "Appends tables to the active table.",
        syntax: "set table[(tag=tag)]... [/ [drop] [nopartition] [wherewithall]];",
        example: "libname src \"data/flights\";\nload src.month01 as flights replace;\nset src.month02;",
    },
    StatementHelp {
        name: "createtable",
        summary: "Makes an empty table in memory.",
        syntax: "createtable name number... text(length)...\n  \
                 [/ [partition=(variables)] [orderby=(variables)] [tag=tag] [perm=mode]];",
        example: "createtable payments account(12) day amount / partition=(account) orderby=(day);",
    },
    StatementHelp {
        name: "schema",
        summary: "Joins dimension tables to the active table, as a temporary table.",
        syntax: "schema table(column=key... [/ [prefix=name] [tag=tag] [, variables]])...;",
        example: with_flights!(
            "summary arr_delay / groupby=(dest) stats=(mean) temptable;\n\
             schema &_templast_(dest=dest / prefix=usual, _mean_);\ntable &_templast_;\nfetch dest arr_delay usual__mean_;"
        ),
    },
    StatementHelp {
        name: "score",
        summary: "Runs DATA step statements over the active table, by row or by partition.",
        syntax: "score code=fileref|\"code\" [keep=(variables)|drop=(variables)] [symbols=(variables)] [partition[=key]]\n      \
                 [dsretain] [hashdata(tables)] [temptable|out=table];",
        example: with_flights!(
            "score code=\"miles + distance; if __last_in_partition then output;\" keep=(tailnum) temptable;\n\
             table &_templast_;\nfetch / orderby=(descending miles) to=5;"
        ),
    },
    StatementHelp {
        name: "balance",
        summary: "Makes a temporary copy of the active table that has no key or order.",
        syntax: "balance;",
        example: with_flights!("balance;"),
    },
    StatementHelp {
        name: "distributioninfo",
        summary: "Counts the partitions, rows and marked rows of the active table.",
        syntax: "distributioninfo;",
        example: with_flights!("distributioninfo;"),
    },
    StatementHelp {
        name: "serverinfo",
        summary: "Shows the threads, memory and number of tables.",
        syntax: "serverinfo;",
        example: "serverinfo;",
    },
    StatementHelp {
        name: "serverterm",
        summary: "Stops a server that this session started, and drops its tables.",
        syntax: "serverterm [port=n];",
        example: "libname shop sasiola start;\nserverterm;",
    },
    StatementHelp {
        name: "lifetime",
        summary: "Has the active table dropped after a time.",
        syntax: "lifetime seconds [/ mode=absolute|lastuse];",
        example: with_flights!("lifetime 3600 / mode=lastuse;"),
    },
    StatementHelp {
        name: "purgetemptables",
        summary: "Drops every temporary table.",
        syntax: "purgetemptables;",
        example: with_flights!("balance;\npurgetemptables;"),
    },
    StatementHelp {
        name: "store",
        summary: "Copies cells of a result that SAVE= kept to a macro variable.",
        syntax: "store result[[k]](rows|_all_|_last_|where=\"condition\", columns|_all_) = name [/ [separator=\"text\"] [nodups]];",
        example: with_flights!(
            "summary distance / save=trips;\nstore trips(1, mean) = usual;\nwhere distance > &usual;\nnumrows;"
        ),
    },
    StatementHelp {
        name: "replay",
        summary: "Shows results that SAVE= kept.",
        syntax: "replay [results];",
        example: with_flights!("numrows / save=count noprint;\nreplay count;"),
    },
    StatementHelp {
        name: "free",
        summary: "Releases saved results or macro variables.",
        syntax: "free [results|_all_] [macro=name];",
        example: with_flights!("numrows / save=count;\nfree count;"),
    },
    StatementHelp {
        name: "ods",
        summary: "Writes results to tables, or chooses which are shown.",
        syntax: "ods output result=table...|close;\nods select|exclude results|all|none;\nods listing [close];\nods trace on|off;",
        example: with_flights!("ods output summary=delays;\nsummary arr_delay / groupby=(origin);"),
    },
    StatementHelp {
        name: "proc fcmp",
        summary: "Writes DATA step statements to a file, for SCORE, COMPUTE and TEMPEXPRESS=.",
        syntax: "proc fcmp outfile=\"path\"|fileref; statements run;",
        example: with_flights!(
            "filename code temp;\nproc fcmp outfile=code;\n  hours = air_time / 60;\nrun;\ncompute hours code;"
        ),
    },
];
