"""Programs give the same bits on 1, 2 and 3 worker processes as on none."""

import csv
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from common import expect
from served import HOST, server
from workers import Shell, cluster, using

COPIES = 6
LOAD = 'libname mem sasiola start; load "&data" as flights partition=(tailnum) orderby=(departs);\n'

# Each follows LOAD, on a table of several buckets for every worker.
LARGE_PROGRAMS = {
    "summaries": """
        summary; summary arr_delay / partition; summary air_time / groupby=(origin carrier);
        summary dep_delay / groupby=(flight date); percentile arr_delay; percentile air_time / groupby=(dest);
        percentile dep_delay / partition; mdsummary distance / groupby=(origin), groupby=(dest) filter="air_time > 99";
    """,
    "counts": """
        frequency carrier dep_delay; distinct; distinct dest / partition; topk dest / k1=3 order=freq groupby=(origin);
        groupby origin dest / weight=arr_delay; crosstab carrier*origin / chisq;
        aggregate arr_delay(agg=(mean median)) / id=date interval="day" windowint="week";
        histogram air_time; boxplot arr_delay / groupby=(origin); corr dep_delay arr_delay air_time; kde distance;
    """,
    "upkeep": """
        compute gain "gain = dep_delay - arr_delay"; where dep_delay = .; deleterows; where origin = 'JFK';
        update air_time = 1; summary gain air_time; where; numrows; fetch / orderby=(descending gain) to=20;
        score code="total + gain; if __last_in_partition then output;" keep=(tailnum) temptable;
        save path="&scratch/changed" fullpath; table &_templast_; summary total;
    """,
    "layouts": """
        libname src "&data";
        data mem.routes(partition=(origin dest) orderby=(descending departs)); set src.copy0-src.copy4; run;
        data mem.routes(append=yes); set src.copy5; run;
        table mem.routes; summary arr_delay / partition; fetch / from=200000 to=200009; save path="&scratch";
        partition flight / orderby=(departs); summary air_time / partition;
        load "&scratch/routes.parquet" as again; partitioninfo; load "&data" as plain; summary; fetch / from=99999;
    """,
    "steps": """
        libname out "&scratch";
        data mem.streaks(partition=(tailnum) keep=tailnum longest); set flights; by tailnum; retain longest;
          if first.tailnum then do; streak = 0; longest = 0; end;
          if arr_delay > 0 then streak + 1; else streak = 0;
          longest = max(longest, streak); if last.tailnum then output;
        run;
        data out.joined; merge flights mem.streaks; by tailnum; run;
        data mem.late mem.early; set flights; speed = distance / air_time;
          if arr_delay > 0 then output mem.late; else output mem.early;
        run;
        data out.running; set mem.late; total + speed; before = lag(dest); run;
        proc sort data=mem.early out=out.sorted; by dest descending speed; run;
        proc means data=mem.late; class origin; var speed; run;
        proc freq data=mem.early; tables carrier*origin; run;
    """,
    "queries": """
        select origin, carrier, count(*) as n, max(arr_delay) as worst from flights group by 1, 2 order by 1, 2;
        create table mem.planes as select tailnum, max(distance) as farthest from flights group by tailnum;
        select dest, count(*) as n from flights f join mem.planes p on f.tailnum = p.tailnum
          where distance = farthest group by dest order by dest;
        proc sql; select dest, min(air_time) as least from flights group by dest; quit;
    """,
}


def large_flights(folder: Path) -> int:
    """Write the flights several times over, with other planes and with numbers whose sums depend on their order."""
    flights = pq.read_table("data/flights")
    folder.mkdir()
    for copy in range(COPIES):
        columns = {name: flights[name] for name in flights.column_names}
        columns["tailnum"] = pc.binary_join_element_wise(flights["tailnum"], str(copy % 3), "-")
        columns["arr_delay"] = pc.divide(flights["arr_delay"], copy + 1.1)
        pq.write_table(pa.table(columns), folder / f"copy{copy}.parquet")
    return COPIES * len(flights)


def contents(path: Path) -> object:
    """A file's rows to the bit. A footer also holds the number of its write, which is new every time."""
    if path.suffix != ".parquet":
        return path.read_bytes()
    table = pq.read_table(path, partitioning=None).replace_schema_metadata().combine_chunks()
    return table.schema, [batch.serialize().to_pybytes() for batch in table.to_batches()]


def outcome(arguments: list[str], program: str = "") -> dict[str, object]:
    """Everything that a command leaves, which may write to the folder SCRATCH."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.argv[1], *(argument.replace("SCRATCH", scratch) for argument in arguments)]
        done = subprocess.run(command, input=program, capture_output=True, text=True, check=False)
        files = {str(p.relative_to(scratch)): contents(p) for p in sorted(Path(scratch).rglob("*")) if p.is_file()}
        error = done.stderr.partition("ERROR")[2].replace(scratch, "SCRATCH")
        return {"error": error, "status": done.returncode, "output": done.stdout, "files": list(files), **files}


def compare(name: str, addresses: list[str], arguments: list[str], program: str = "") -> dict[str, object]:
    alone = outcome(arguments, program)
    for count in range(1, len(addresses) + 1):
        spread = outcome([*arguments, *using(*addresses[:count])], program)
        if wrong := [part for part in alone if spread.get(part) != alone[part]]:
            sys.exit(f"{name} on {count} workers differs in: {', '.join(wrong)}\n{spread['error']}")
    return alone


def workers_hold_the_rows(addresses: list[str], data: Path, rows: int) -> None:
    with Shell("--memory", "4MiB", "--set", f"data={data}", *using(*addresses)) as shell:
        shell.run(LOAD)
        held = [int(node["Records"]) for node in csv.DictReader(io.StringIO(shell.run("distributioninfo;")))]
        shell.run("summary arr_delay / partition temptable; summary;")
    expect((len(held), sum(held)), (len(addresses), rows), "the nodes and their rows")
    assert min(held) > rows / len(addresses) / 2, held


def compare_mappers(path: Path, addresses: list[str], arguments: list[str]) -> None:
    """MAPREDUCE depends on the number of threads in all, and NTHREADS= counts those of one worker."""

    def on(count: int) -> dict[str, object]:
        program = re.sub(r"nthreads=\d+", f"nthreads={6 // max(count, 1)}", path.read_text())
        return outcome([*arguments, "-", *using(*addresses[:count])], program)

    alone = on(0)
    for count in (1, 2, 3):
        expect(on(count), alone, f"{path} on {count} workers")


def a_server_uses_workers(addresses: list[str], data: Path) -> None:
    program, options = LOAD + "summary arr_delay / groupby=(origin);", ["run", "-", "--set", f"data={data}"]
    os.environ["MASER_PASSWORD"] = "a password"
    with server("ann", "a password", *using(*addresses)) as port:
        connected = [*options, "--connect", f"http://{HOST}:{port}", "--user", "ann"]
        expect(outcome(connected, program), outcome(options, program), "a program on a server with workers")
        nodes = outcome([*connected, "--output", "csv"], LOAD + "distributioninfo;")["output"]
        expect(len(str(nodes).splitlines()) - 1, len(addresses), "the nodes of the server's table")


def main() -> None:
    run = ["run", "--output", "csv", "--set", "scratch=SCRATCH"]
    with tempfile.TemporaryDirectory() as folder, cluster(3, "--threads", "2") as workers:
        addresses, data = [worker.address for worker in workers], Path(folder) / "flights"
        rows = large_flights(data)
        for count in (1, 2, 3):
            workers_hold_the_rows(addresses[:count], data, rows)
        for name, program in LARGE_PROGRAMS.items():
            alone = compare(name, addresses, [*run, "-", "--set", f"data={data}"], LOAD + program)
            expect(alone["error"], "", f"the errors of {name}")
        convert = ["convert", str(data), "SCRATCH/planes", "--partition", "tailnum", "--orderby", "departs"]
        expect(compare("convert", addresses, convert)["error"], "", "the errors of convert")
        programs = [p for place in ("tests/programs", "tests/cases", "examples") for p in Path(place).glob("*.sas")]
        for path in sorted(programs):
            if "mapreduce" in path.read_text().lower():
                compare_mappers(path, addresses, run)
            else:
                compare(str(path), addresses, [*run, str(path)])
        a_server_uses_workers(addresses, data)
    print(f"{len(programs) + len(LARGE_PROGRAMS)} programs give the same bits on 1, 2 and 3 workers as on none")


if __name__ == "__main__":
    main()
