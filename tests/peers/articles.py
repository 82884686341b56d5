"""The programs of published articles run as printed, after a prelude that gives them their libraries."""

import json
import re
import subprocess
import sys
import tempfile

from common import expect, material, run
from served import server


def programs(article: str, start: str, end: str) -> list[str]:
    """Each stretch of an article from a line that starts with `start` to the next match of `end`."""
    text = material(f"articles/{article}.txt").read_text()
    return re.findall(rf"^\s*{start}.*?{end}", text, re.MULTILINE | re.DOTALL)


def partitioning() -> None:
    [load] = programs("partition-and-orderby", "libname dlq", "run;")
    [summary] = programs("partition-and-orderby", "PROC IMSTAT;", r"/partition;\s*run;")
    with tempfile.TemporaryDirectory() as folder:
        month = "data trans.dlq_month{0}; do key2 = 1 to 3; month = {0}; x1 = key2 * {0}; output; end; run;"
        [table] = run(f'libname trans "{folder}"; {month.format(1)} {month.format(2)} {load} {summary}')
    expect([row["_Sum_"] for row in table], ["3", "6", "9"], "the sums by partition")


def threads() -> None:
    steps = programs("threaded-data-step", r"(?:%LET|data (?:mycas\.|FizzBuzz;))", "run;")
    # The rest count to a billion: see `billion`.
    steps = [step for step in steps if "1000000000" not in step]
    prelude = "cas mysess; libname mycas cas sessref=mysess;"
    tables = run(prelude + "".join(f"{step} table _last_; numrows;" for step in steps), "--threads", "370")
    counts = [int(value) for [row] in tables for value in row.values()]
    expect(counts, [10_000, 10_000, 3_700_000, 370, 3_700_000, 10_000], "the rows of each step")


def billion() -> None:
    """These make 467 million rows, so they count only to a million unless --full follows the binary's path."""
    size = 1_000_000_000 if "--full" in sys.argv else 1_000_000
    [step] = [step for step in programs("threaded-data-step", "%LET", "run;") if "= 1000000000" in step]
    [casl] = programs("threaded-data-step", r"%LET threads = 370;\s*%LET fbsize=", r'level="NODE";\s*run;')
    [end] = programs("threaded-data-step", "cas mysess clear", ";")
    prelude = "cas mysess; libname mycas cas sessref=mysess;"
    drop = "proc casutil; droptable casdata='FizzBuzzMPP'; quit;"
    program = f"{prelude} {step} table _last_; numrows; {drop} {casl} {end}".replace("1000000000", str(size))
    [count], [made], [whole], [node] = run(program, "--threads", "370")
    counts = [int(count["_Rows_"]), int(made["Rows"]), int(whole["Rows"]), int(node["Rows"])]
    expect(counts, [size // 3 + size // 5 - size // 15] * 4, "the rows of the step and of the action")


def threads_from_python() -> None:
    """It runs as printed but for the port, for which the check takes a free one."""
    text = material("articles/threaded-data-step.txt").read_text()
    statement = r"^(?:import swat|mysess[.=]|threads =|fbsize =|fb=|print\(fb|dscode='''(?s:.*?)run;''').*$"
    *statements, close = re.findall(statement, text, re.MULTILINE)
    look = "import json; print(json.dumps([fb['result'].tolist(), fb.groupby('thread').head(2)['i'].tolist()]))"
    with server("sasdemo", "sasdemo", "--threads", "8") as port:
        program = "\n".join([*statements, look, close]).replace("8777", str(port))
        printed = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True).stdout
    expect(sorted(re.findall(r"^\S+ (\d) 8$", printed, re.MULTILINE)), list("12345678"), "the threads that report")
    results, firsts = json.loads(printed.splitlines()[-1])
    words = ["Fizz" * (i % 3 == 0) + "Buzz" * (i % 5 == 0) or str(i) for i in range(1, 1001)]
    expect(results, words, "the rows that Python makes")
    expect(firsts, [125 * thread + i for thread in range(8) for i in (1, 2)], "each thread's first rows")


def asynchronous() -> None:
    [program] = programs("casl-async", "cas casSession1 sessopts", "cas casSession2 terminate;")
    prelude = """cas setup; caslib visual global libref=mine;
        data mine.mega_corp(promote=yes);
          do dayofweek = 1 to 7; do facility = "A", "B"; do product = 1 to 3; do unit = 1 to 5; do shift = 1, 2;
            output;
          end; end; end; end; end;
        run;"""
    # The article's tables go with its sessions, so a second run looks at them before that.
    run(prelude + program)
    look = "table.fetch session='casSession1' / table={caslib='visual', name='mc_gbinfo1'} to=1000; quit ;"
    *_, groups = run(prelude + program.replace("quit ;", look))
    found = [(int(row["_GroupID_"]), int(row["_Frequency_"])) for row in groups]
    expect(found, [(number, 40) for number in range(1, 211)], "the groups of the first job")


def map_reduce() -> None:
    [program] = programs("iml-mapreduce", r"/\* assume SESS0", r"nthreads=4;\s*run;")
    sums = [float(value) for [row] in run(f"cas sess0; {program}", "--threads", "1") for value in row.values()]
    expect(sums, [31_375, 93_875, 156_375, 218_875, 500_500], "each thread's sum, and the total")


def connect() -> None:
    """The first program calls CATS 1.9 billion times, so it makes a hundredth of its rows unless --full is given."""
    [first] = programs("mp-connect", r'options sascmd="sas";\s*/\* Current', r"30\*'-';\s*run;")
    [sending] = programs("mp-connect", r'options sascmd="sas";\s*%let run_dt', "signoff task1;")
    [returning] = programs("mp-connect", r'options sascmd="sas";\s*signon', "&=rem_year;")
    sizes = [1_150_000, 750_000] if "--full" in sys.argv else [11_500, 7_500]
    first = first.replace("1150000", str(sizes[0])).replace("750000", str(sizes[1]))
    with tempfile.TemporaryDirectory() as folder:
        count = f'libname made "{folder}"; proc freq data=made.data_{{}}; tables str; run;'
        tables = run(first.replace(r"C:\temp", folder) + count.format("a") + count.format("b"))
    found = [list(row.values())[:2] for [row] in tables]
    expect(found, [["A" * 1000, str(sizes[0])], ["B" * 1000, str(sizes[1])]], "the texts of both tasks")

    echo = "%sysrput same=&rem_run_dt; endrsubmit;"
    show = (
        "data t; sent = &run_dt = &same; year = &rem_year; recent = datetime() - &rem_start < 3600; proc print noobs;"
    )
    run(sending)
    [[row]] = run(sending.replace("endrsubmit;", echo) + returning + show)
    expect(list(row.values()), ["1", "2021", "1"], "the variables that went each way")


if __name__ == "__main__":
    partitioning()
    threads()
    billion()
    threads_from_python()
    asynchronous()
    map_reduce()
    connect()
    print("articles: their programs run as printed")
