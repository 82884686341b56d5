//! What the shell's `help` says of MP CONNECT.

use super::StatementHelp;

/// The statements that run work in tasks.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "signon",
        summary: "Starts a task: a session that runs beside this one.",
        syntax: "signon task [inheritlib=(lib[=name]...)] [wait=no] [cmacvar=name];",
        example: "signon one inheritlib=(work=client);\nsignoff one;",
    },
    StatementHelp {
        name: "rsubmit",
        summary: "Has a task run the statements up to ENDRSUBMIT.",
        syntax: "rsubmit [task] [wait=no] [inheritlib=(lib[=name]...)] [cmacvar=name] [persist=no]\n        \
                 [sysrputsync=yes] [log=purge|\"path\" [new]] [output=purge|\"path\" [new]];\n  statements\nendrsubmit;",
        example: "signon one;\nrsubmit one wait=no inheritlib=(work=client);\n  \
                  data client.late;\n    set \"data/flights\";\n    where arr_delay > 60;\n  run;\nendrsubmit;\nsignoff one;",
    },
    StatementHelp {
        name: "waitfor",
        summary: "Waits until one or all of some tasks have run their blocks.",
        syntax: "waitfor [_any_|_all_] [task...] [timeout=seconds];",
        example: "options autosignon;\nrsubmit one wait=no;\n  %put hello;\nendrsubmit;\nwaitfor _all_;\nsignoff _all_;",
    },
    StatementHelp {
        name: "rget",
        summary: "Waits for a task, and shows its log and results.",
        syntax: "rget [task];",
        example: "options autosignon;\nrsubmit one wait=no;\n  %put hello;\nendrsubmit;\nrget one;",
    },
    StatementHelp {
        name: "listtask",
        summary: "Tells which tasks are running.",
        syntax: "listtask [task...|_all_];",
        example: "signon one;\nlisttask _all_;",
    },
    StatementHelp {
        name: "killtask",
        summary: "Ends tasks at once.",
        syntax: "killtask task...|_all_;",
        example: "signon one;\nkilltask one;",
    },
    StatementHelp {
        name: "signoff",
        summary: "Waits for a task, shows its log and results, and ends it.",
        syntax: "signoff [task...|_all_] [cmacvar=name];",
        example: "signon one;\nsignon two;\nsignoff _all_;",
    },
    StatementHelp {
        name: "%syslput",
        summary: "Sets a macro variable in a task.",
        syntax: "%syslput name = text [/ remote=task];\n%syslput _user_|_global_|_local_ [/ [like='a*'] [remote=task]];",
        example: "signon one;\n%syslput month = 02;\nrsubmit;\n  %put &=month;\nendrsubmit;",
    },
    StatementHelp {
        name: "%sysrput",
        summary: "In a task, sets a macro variable in the session that started it.",
        syntax: "%sysrput name = text;\n%sysrput _user_ [/ like='a*'];",
        example: "signon one;\nrsubmit;\n  %sysrput answer = 42;\nendrsubmit;\n%put &=answer;",
    },
];
