"""Thirty-two clients summarize, append to and replace shared tables, and then the server is killed.

Nothing may fail, no change may be seen in part, memory may grow only with the tables, and after `kill -9` every
acknowledged change must be there. Usage: server_load.py MASER [SECONDS]
"""

import base64
import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import expect

CLIENTS = 32
USER, PASSWORD = "load", "a password for this check"
BATCH_ROWS, BOARD_ROWS = 50, 2000
LEDGER = {"caslib": "public", "name": "ledger"}
# What the allocator may keep, beyond the tables' own growth.
SLACK_BYTES = 64 << 20
# Before the time that counts, threads start and the allocator fills their pages.
WARM_UP_SECONDS = 30


class Failure(Exception):
    """The server gave a wrong answer, or an error."""


def require(holds: bool, what: str) -> None:
    if not holds:
        raise Failure(what)


class Server:
    def __init__(self, home: Path) -> None:
        files = ["--users", str(home / "users"), "--state", str(home / "state")]
        command = [sys.argv[1], "serve", "--listen", "127.0.0.1:0", "--threads", "2", *files]
        with (home / "log").open("a") as log:
            environment = {**os.environ, "TMPDIR": str(home)}
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
        assert self.process.stdout
        self.url = self.process.stdout.readline().removeprefix("Listening on ").strip()
        require(bool(self.url), f"the server did not start: {(home / 'log').read_text()[-500:]}")

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def program(self, text: str) -> list[Any]:
        """The tables that a program prints over `--connect`."""
        command = [sys.argv[1], "run", "-", "--connect", self.url, "--user", USER, "--output", "json"]
        environment = {**os.environ, "MASER_PASSWORD": PASSWORD}
        text = f"libname mem sasiola; {text}"
        done = subprocess.run(command, input=text, capture_output=True, text=True, env=environment, check=False)
        require(done.returncode == 0, f"{text}\n{done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines() if line]


class Session:
    """A session over REST."""

    def __init__(self, server: Server) -> None:
        self.connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
        self.id = self.request("PUT", "/cas/sessions", "")["session"]

    def request(self, method: str, path: str, body: str) -> Any:
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        self.connection.request(method, path, body, {"Authorization": f"Basic {login}"})
        return json.load(self.connection.getresponse())

    def answer(self, action: str, **parameters: object) -> Any:
        answer = self.request("POST", f"/cas/sessions/{self.id}/actions/{action}", json.dumps(parameters))
        require(answer.get("disposition", {}).get("severity") == "Normal", f"{action}: {answer}")
        return answer

    def rows(self, action: str, result: str, **parameters: object) -> list[dict[str, Any]]:
        table = self.answer(action, **parameters)["results"][result]
        return [dict(zip((column["name"] for column in table["schema"]), row, strict=True)) for row in table["rows"]]

    def counted_bytes(self) -> int:
        return int(self.answer("ping")["metrics"]["memory"])


def batch(number: int) -> str:
    """The code of rows whose amounts add up to zero, and that fall in many partitions."""
    return f"""batch = {number}; length memo $ 12; memo = cats('m', mod(batch, 97));
        do i = 1 to {BATCH_ROWS}; account = mod(batch * 7 + i * 31, 1000); amount = (-1) ** i * batch; output; end;"""


def boards(version: int) -> str:
    """A step that replaces two tables together."""
    return f"""data mem.board(partition=(k) replace=yes) mem.twin(replace=yes);
        version = {version}; do k = 1 to {BOARD_ROWS}; output; end; run;"""


@dataclass
class History:
    """What the server has acknowledged."""

    batches: list[int] = field(default_factory=list)
    updates: list[int] = field(default_factory=list)
    # For each replacement: its version, when it was sent, and when it was acknowledged, if it was.
    versions: dict[int, tuple[float, float]] = field(default_factory=dict)
    operations: Counter[str] = field(default_factory=Counter)
    is_killed: threading.Event = field(default_factory=threading.Event)


class Client:
    def __init__(self, server: Server, history: History, number: int) -> None:
        self.server, self.history, self.session = server, history, Session(server)
        self.next_number, self.random = number + 1, random.Random(number)

    def unique_number(self) -> int:
        self.next_number += CLIENTS
        return self.next_number

    def append(self) -> None:
        number = self.unique_number()
        self.session.answer("dataStep.runCode", code=f"data delta; {batch(number)} run;")
        self.session.answer("table.append", source="delta", target=LEDGER)
        self.history.batches.append(number)

    def append_by_program(self) -> None:
        number = self.unique_number()
        self.server.program(f"cas s; libname p cas caslib=public; data p.ledger(append=yes); {batch(number)} run;")
        self.history.batches.append(number)

    def summarize(self) -> None:
        least = BATCH_ROWS * len(self.history.batches)
        (row,) = self.session.rows("simple.summary", "Summary", table=LEDGER, inputs="amount", subSet=["n", "sum"])
        require(row["N"] >= least and row["N"] % BATCH_ROWS == 0 and row["Sum"] == 0, f"{row} with {least} rows sure")

    def update(self) -> None:
        table = {"caslib": "public", "name": "tally"}
        self.session.answer("table.update", table=table, set={"var": "n", "value": "n + 1"})
        self.history.updates.append(1)
        (row,) = self.session.rows("simple.summary", "Summary", table=table, inputs="n", subSet=["min", "max"])
        require(row["Min"] == row["Max"], f"half an update: {row}")

    def replace(self) -> None:
        version, sent = self.unique_number(), time.monotonic()
        self.history.versions[version] = (sent, float("inf"))
        ((row,),) = self.server.program(f"{boards(version)} table mem.board; summary version / stats=(n min max);")
        self.history.versions[version] = (sent, time.monotonic())
        require(row["_N_"] == BOARD_ROWS and row["_Min_"] == row["_Max_"], f"half a replacement: {row}")

    def reconnect(self) -> None:
        self.session.answer("session.endSession")
        self.session.connection.close()
        self.session = Session(self.server)

    def run(self) -> None:
        operations = [self.summarize, self.append, self.update, self.replace, self.append_by_program, self.reconnect]
        try:
            while not self.history.is_killed.is_set():
                (operation,) = self.random.choices(operations, [8, 6, 2, 2, 1, 1])
                operation()
                self.history.operations[operation.__name__] += 1
        except (Failure, OSError, http.client.HTTPException):
            if not self.history.is_killed.is_set():
                raise


def load(server: Server, seconds: float) -> History:
    """Runs the clients, checks the memory, and kills the server in the middle of their work."""
    session, history = Session(server), History(versions={0: (0, 0)}, batches=[0])
    session.answer("dataStep.runCode", code=f"data first; {batch(0)} run;")
    session.answer("table.partition", table={"name": "first", "groupBy": "account"}, casOut={**LEDGER, "promote": True})
    session.answer("dataStep.runCode", code="data public.tally(promote=yes); n = 0; do k = 1 to 5000; output; end;")
    server.program(boards(0))

    samples = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        try:
            runs = [pool.submit(Client(server, history, number).run) for number in range(CLIENTS)]
            time.sleep(WARM_UP_SECONDS)
            end = time.monotonic() + seconds
            while time.monotonic() < end and not any(run.done() for run in runs):
                time.sleep(seconds / 60)
                samples.append((server.resident_bytes(), session.counted_bytes()))
            tables = session.rows("table.tableDetails", "TableDetails", **LEDGER)[0]["DataSize"]
        finally:
            history.is_killed.set()
            server.process.kill()
        for run in runs:
            run.result()

    early, late = samples[len(samples) // 4 : len(samples) // 2], samples[-len(samples) // 4 :]
    for position, name in enumerate(["resident", "counted"]):
        before, after = (statistics.median(sample[position] for sample in part) for part in (early, late))
        print(f"{name} memory: {before / 2**20:.1f} MiB, then {after / 2**20:.1f}; the ledger has {tables / 2**20:.1f}")
        require(after - before <= 2 * tables + SLACK_BYTES, f"{name} memory has grown beyond the tables")
    return history


def verify(server: Server, history: History) -> None:
    """Each client may have had one change under way, which is there whole or not at all."""
    session = Session(server)
    levels = session.rows("simple.freq", "Frequency", table=LEDGER, inputs="batch")
    expect({level["Frequency"] for level in levels}, {BATCH_ROWS}, "rows in each batch")
    expect(set(history.batches) - {level["NumVar"] for level in levels}, set(), "lost batches")
    require(len(levels) <= len(history.batches) + CLIENTS, "batches that nobody sent")

    (tally,) = session.rows("simple.summary", "Summary", table={"caslib": "public", "name": "tally"}, inputs="n")
    require(tally["Min"] == tally["Max"] and 0 <= tally["Max"] - len(history.updates) <= CLIENTS, f"updates: {tally}")

    summary = "summary version / stats=(n min max);"
    program = f"table mem.board; {summary} table mem.twin; {summary} table mem.board; summary version / partition;"
    (board,), (twin,), partitions = server.program(program)
    expect((board, len(partitions)), (twin, BOARD_ROWS), "two tables that were replaced together, and the partitions")
    newest_sent = max(sent for sent, acknowledged in history.versions.values() if acknowledged < float("inf"))
    require(history.versions[board["_Max_"]][1] >= newest_sent, "an acknowledged replacement was lost")


def main() -> None:
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 60
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        add = [sys.argv[1], "user", "add", USER, "--users", str(home / "users")]
        subprocess.run(add, input=PASSWORD, text=True, check=True, capture_output=True)
        server = Server(home)
        try:
            history = load(server, seconds)
            server.process.wait()
            server = Server(home)
            verify(server, history)
            server.process.terminate()
            expect(server.process.wait(), 0, "the exit status after SIGTERM")
        finally:
            server.process.kill()
    print(f"{CLIENTS} clients in {WARM_UP_SECONDS + seconds:.0f} s: {dict(history.operations)}")


if __name__ == "__main__":
    main()
