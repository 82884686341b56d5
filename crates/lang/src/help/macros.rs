//! What the shell's `help` says of the macro language.

use super::StatementHelp;

/// The macro statements.
pub(super) const STATEMENTS: &[StatementHelp] = &[
    StatementHelp {
        name: "%let",
        summary: "Sets a macro variable, which &name stands for from then on.",
        syntax: "%let name = text;",
        example: "%let month = 02;\nload \"data/flights/month&month..parquet\" replace;",
    },
    StatementHelp {
        name: "%put",
        summary: "Writes a line to the log.",
        syntax: "%put text|&=name|_user_;",
        example: "%let folder = data/flights;\n%put &=folder;",
    },
    StatementHelp {
        name: "%macro",
        summary: "Defines a macro, which %name(arguments) then runs.",
        syntax: "%macro name[(positional, keyword=default)] [/ [parmbuff] [minoperator]];\n  text\n%mend;",
        example: "%macro month(m, as=flights);\n  load \"data/flights/month&m..parquet\" as &as replace;\n%mend;\n%month(02)",
    },
    StatementHelp {
        name: "%if",
        summary: "Chooses which text a program gets.",
        syntax: "%if condition %then text;|%do; text %end;\n[%else text;|%do; text %end;]",
        example: "%if not %sysfunc(exist(flights)) %then %do;\n  load \"data/flights\";\n%end;",
    },
    StatementHelp {
        name: "%do",
        summary: "Repeats text.",
        syntax: "%do name = start %to stop [%by step]; text %end;\n%do %while|%until(condition); text %end;",
        example: "%do m = 1 %to 2;\n  load \"data/flights/month0&m..parquet\" replace;\n%end;",
    },
    StatementHelp {
        name: "%include",
        summary: "Reads other programs as part of this one.",
        syntax: "%include \"path\"|ref|ref(member)...;",
        example: "filename code temp;\ndata _null_;\n  file code;\n  put '%put included;';\nrun;\n%include code;",
    },
];
