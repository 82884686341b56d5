#!/usr/bin/env python3
"""Time two workers of one thread each beside one process of two threads, and load a table that fits on no one worker.

The best of several rounds counts. The exit status is 1 if the workers give other bits or take too long, or if
three workers, each limited to three quarters of the table's size, cannot load and summarize it under a small
coordinator.
"""

import argparse
import contextlib
import csv
import io
import multiprocessing
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from compare import PROGRAMS, Result, watch
from scale import panel_of

# The most that the workers may take, as a multiple of one process's time.
MOST_RATIOS = {"load": 2.0, "summary_by_key": 1.3, "arrears": 1.3}
ANSWERS = {
    "load": "table mem.panel; summary balance due payment;",
    "summary_by_key": "table mem.result; summary;",
    "arrears": "table mem.result; summary;",
}


@contextlib.contextmanager
def workers(maser: str, count: int, *options: str) -> Iterator[list[str]]:
    """Start workers, and give the options that use them."""
    command, addresses = [maser, "worker", "--listen", "127.0.0.1:0", *options], []
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            worker = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
            stack.enter_context(worker)
            stack.callback(worker.kill)
            assert worker.stdout
            addresses.append(worker.stdout.readline().split()[-1])
        yield ["--workers", ",".join(addresses)]


def text(name: str) -> str:
    return (PROGRAMS / f"{name}.sas").read_text()


def prelude(name: str) -> str:
    return 'libname src "&data"; libname mem sasiola start;\n' + ("" if name == "load" else text("load"))


class Runner:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.path, self.rounds = folder / "program.sas", args.rounds
        self.command = [args.maser, "run", str(self.path), "--set", f"data={args.data}", "--set", "key=account"]

    def measured(self, program: str, options: list[str]) -> Result:
        self.path.write_text(program)
        return watch([*self.command, *options])

    def printed(self, program: str, options: list[str]) -> subprocess.CompletedProcess[str]:
        self.path.write_text(program)
        done = subprocess.run([*self.command, "--output", "csv", *options], capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done

    def seconds(self, name: str, options: list[str]) -> float:
        again = f"proc delete data=mem.{'panel' if name == 'load' else 'result'}; run;\n"
        rounds = again.join([f"%put MARK;\n{text(name)}%put MARK;\n"] * self.rounds)
        result = self.measured(prelude(name) + rounds, options)
        if result.error:
            sys.exit(result.error)
        return result.seconds

    def answer(self, name: str, options: list[str]) -> str:
        program = f"{prelude(name)}{text(name)}{ANSWERS[name]} fetch / from=1000 to=2000;"
        return self.printed(program, options).stdout

    def bytes_sent(self, program: str, options: list[str]) -> int:
        note = re.search(r"The nodes sent each other ([\d,]+) bytes", self.printed(program, options).stderr)
        assert note
        return int(note[1].replace(",", ""))


def speed(runner: Runner, args: argparse.Namespace) -> list[str]:
    faults, alone = [], ["--threads", "2"]
    print(f"{'':16}{'one process':>12}{'two workers':>12}{'ratio':>8}{'bytes sent':>16}")
    with workers(args.maser, 2, "--threads", "1") as spread:
        for name, most in MOST_RATIOS.items():
            one, two = runner.seconds(name, alone), runner.seconds(name, spread)
            sent = runner.bytes_sent(prelude(name) + text(name), spread) - runner.bytes_sent(prelude(name), spread)
            print(f"{name:16}{one:12.4f}{two:12.4f}{two / one:7.2f}x{sent:16,}")
            if runner.answer(name, spread) != runner.answer(name, alone):
                faults.append(f"{name}: the workers give another answer")
            if two / one > most and not args.answers_only:
                faults.append(f"{name}: the workers take more than {most} times as long")
    return faults


def capacity(runner: Runner, args: argparse.Namespace) -> list[str]:
    loaded = prelude("load") + text("load")
    properties = csv.DictReader(io.StringIO(runner.printed(loaded + "serverinfo;", []).stdout))
    size = next(int(row["Value"]) for row in properties if row["Name"] == "Memory Used")
    program, limit = loaded + text("summary_by_key") + ANSWERS["load"], ["--memory", str(size * 3 // 4)]
    with workers(args.maser, 3, *limit) as spread:
        result = runner.measured(program, spread)
    if result.error:
        return [f"three limited workers: {result.error}"]
    print(f"three workers of {size * 3 >> 22} MiB hold a table of {size >> 20} MiB", end="; ")
    print(f"the coordinator's peak is {result.peak_mib} MiB")
    faults = [] if result.peak_mib < args.most_peak else [f"the coordinator's peak is not below {args.most_peak} MiB"]
    with workers(args.maser, 1, *limit) as spread:
        if "not enough memory" not in runner.measured(program, spread).error:
            faults.append("one such worker did not run out of memory, so the limit proves nothing")
    return faults


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--maser", required=True, help="a release build")
    parser.add_argument("--accounts", type=int, default=1_000_000, help="about 20.5 rows each")
    parser.add_argument("--rounds", type=int, default=7, help="of each workload")
    parser.add_argument("--most-peak", type=int, default=300, help="of the coordinator, in MiB")
    parser.add_argument("--answers-only", action="store_true", help="lets the workers take any time")
    return parser.parse_args()


def main() -> int:
    args = arguments()
    os.environ["MASER_CLUSTER_TOKEN"] = secrets.token_hex(16)
    # A child's peak starts at that of its parent, so this process must stay small.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        args.data = pool.submit(panel_of, args.accounts).result()
    with tempfile.TemporaryDirectory(prefix="maser-bench-") as folder:
        runner = Runner(args, Path(folder))
        faults = speed(runner, args) + capacity(runner, args)
    print("; ".join(faults) or "the answers are the same, and everything is within its limit")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
