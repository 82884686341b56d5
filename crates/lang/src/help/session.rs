//! What the shell's `help` says of the statements that steer a session, and of CAS.

use super::{StatementHelp, with_flights};

/// The global statements, and the procedures of CAS.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "run",
        summary: "Runs the open step, or the statements that wait in PROC IMSTAT.",
        syntax: "run [cancel];",
        example: "data january;\n  set \"data/flights/month01.parquet\";\nrun;",
    },
    StatementHelp {
        name: "quit",
        summary: "Runs what waits in PROC IMSTAT, and ends it and its temporary tables.",
        syntax: "quit;",
        example: "proc imstat data=\"data/flights\";\n  numrows;\nquit;",
    },
    StatementHelp {
        name: "endsas",
        summary: "Runs the open step, and ends the program or the shell.",
        syntax: "endsas;",
        example: "%if %sysfunc(fileexist(data/flights)) = 0 %then %do;\n  endsas;\n%end;",
    },
    StatementHelp {
        name: "options",
        summary: "Sets how the session reads, logs and treats errors.",
        syntax: "options [[no]syntaxcheck] [[no]notes] [obs=n|max] [firstobs=n] [missing='c'] [user=lib]\n        \
                 [sasautos=(\"folder\"...)] [[no]mprint] [[no]mlogic] [[no]symbolgen] [[no]minoperator];",
        example: "options nonotes;\nload \"data/flights\" replace;\noptions notes;",
    },
    StatementHelp {
        name: "title",
        summary: "Sets a line above printed results, as FOOTNOTE does beneath them.",
        syntax: "title[n] [\"text\"];\nfootnote[n] [\"text\"];",
        example: with_flights!("title \"Flights from New York\";\nnumrows;\ntitle;"),
    },
    StatementHelp {
        name: "filename",
        summary: "Names a file or folder for INFILE, FILE and %INCLUDE.",
        syntax: "filename ref \"path\"|temp;\nfilename ref|_all_ clear|list;",
        example: "filename notes temp;\nfilename notes list;",
    },
    StatementHelp {
        name: "cas",
        summary: "Starts or ends a CAS session, whose tables are in memory.",
        syntax: "cas [name] [sessopts=(caslib=name metrics=true)];\ncas name|_all_ terminate|list;\n\
                 libname lib cas [sessref=name] [caslib=name];",
        example: "cas mine;\nlibname mem cas;\ndata mem.flights;\n  set \"data/flights\";\nrun;\ncas mine terminate;",
    },
    StatementHelp {
        name: "caslib",
        summary: "Adds a caslib: a name for CAS tables, with the folder that they are loaded from and saved to.",
        syntax: "caslib name [path=\"folder\"] [global] [notactive] [nosubdirs] [libref=lib] [sessref=name];\n\
                 caslib name drop;\ncaslib name|_all_ assign|list;",
        example: "cas mine;\ncaslib trips path=\"trips\" global;\ncaslib _all_ assign;\n\
                  data trips.flights(promote=yes);\n  set \"data/flights\";\nrun;",
    },
    StatementHelp {
        name: "proc cas",
        summary: "Runs CASL, which calls actions in CAS sessions, side by side if they say ASYNC=.",
        syntax: "proc cas;\n  set.action [result=r] [status=s] [session=name] [async=job] [/ parameter=value...];\n  \
                 job = wait_for_next_action([\"job\"]);\n  print values;\n  builtins.help [/ action=\"name\"];\nquit;",
        example: "cas mine;\nlibname mem cas;\ndata mem.flights;\n  set \"data/flights\";\nproc cas;\n  \
                  simple.summary result=r / table=\"flights\" inputs=\"arr_delay\";\n  print r.Summary[1, \"Mean\"];\nquit;",
    },
    StatementHelp {
        name: "proc casutil",
        summary: "Loads, saves, promotes, lists and drops CAS tables.",
        syntax: "proc casutil [sessref=name] [incaslib=name] [outcaslib=name];\n  \
                 load data=table|file=\"path\"|casdata=\"file\" [casout=\"name\"] [replace|promote];\n  \
                 save casdata=\"name\" [casout=\"file\"] [replace];\n  promote|droptable|contents casdata=\"name\";\n  \
                 list tables|files;\nquit;",
        example: "cas mine;\nproc casutil;\n  load file=\"data/flights\" promote;\n  list tables;\nquit;",
    },
];
