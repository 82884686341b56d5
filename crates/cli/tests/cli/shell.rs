//! The shell, with its input piped.

use maser_lang::statements;

use crate::{LOAD, maser};

const COUNT: &str = "_Rows_\n51955\n";

#[test]
fn the_shell_goes_on_after_an_error_and_its_status_tells() {
    let ran = maser(&["--output", "csv"], format!("{LOAD}summary nothing;\nnumrows\n;\n"));
    assert_eq!((ran.status, ran.out.as_str()), (1, COUNT));
    assert!(ran.log.contains("summary nothing;"), "{ran:?}");
}

#[test]
fn quit_ends_a_procedure_and_exit_ends_the_shell() {
    let steps = "proc imstat data=flights;\nnumrows;\nquit;\nquit;\ntable flights;\nnumrows;\nexit\nnumrows;\n";
    let ran = maser(&["--output", "csv"], format!("{LOAD}{steps}"));
    assert_eq!((ran.status, ran.out), (0, format!("{COUNT}\n{COUNT}")));
}

#[test]
fn endsas_ends_the_shell_and_a_run_with_the_status_so_far() {
    let program = format!("{LOAD}proc imstat data=flights;\nnumrows;\nendsas;\nnumrows;\nnonsense;\n");
    for arguments in [&["--output", "csv"][..], &["run", "-", "--output", "csv"]] {
        let ran = maser(arguments, program.clone());
        assert_eq!((ran.status, ran.out.as_str()), (0, COUNT), "{ran:?}");
    }
    assert_eq!(maser(&["run", "-"], "options nosyntaxcheck; nonsense; endsas;").status, 1);
}

#[test]
fn the_end_of_input_runs_the_open_step_and_reports_half_a_statement() {
    assert_eq!(maser(&["--output", "csv"], format!("{LOAD}proc imstat data=flights; numrows;")).out, COUNT);
    assert_eq!(maser(&[], "load 'data/fli").status, 1);
}

#[test]
fn help_lists_every_statement_and_shows_its_example() {
    let overview = maser(&[], "help\n").out;
    for help in statements() {
        assert!(overview.contains(help.summary), "{}", help.name);
        let page = maser(&[], format!("help {}\n", help.name.to_uppercase())).out;
        assert!(help.example.lines().all(|line| page.contains(line)), "{page}");
    }
    assert!(maser(&[], "help sumary").log.contains("did you mean summary?"));
}

#[test]
fn an_error_drops_the_rest_of_its_entry() {
    let ran = maser(&["--output", "csv"], format!("{LOAD}load 'nope' as other; numrows;\nnumrows;\n"));
    assert_eq!(ran.out, COUNT);
    assert!(ran.log.contains("The rest of the entry was not run."), "{ran:?}");
}

#[test]
fn a_program_given_as_a_command_points_to_run() {
    assert!(maser(&["job.sas"], "").log.contains("maser run job.sas"));
}

#[test]
fn help_on_what_is_not_a_statement_points_to_its_page() {
    for (topic, pointer) in [
        ("lag", "docs/functions.md"),
        ("INTNX", "docs/functions.md"),
        ("call symputx", "docs/functions.md"),
        ("functions", "docs/functions.md"),
        ("first.", "help by"),
        ("last.tailnum", "help by"),
    ] {
        assert!(maser(&[], format!("help {topic}\n")).out.contains(pointer), "{topic}");
    }
    assert!(maser(&[], "show tables;\n").log.contains("tableinfo;"));
}
