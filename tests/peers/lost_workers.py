"""Worker processes are killed, stalled and restarted, and what is wrongly set up is refused."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cluster import large_flights
from common import expect
from workers import Shell, Tripwire, cluster, using

SUMMARY = "summary arr_delay air_time / groupby=(origin carrier);"
CHANGE = "data mem.changed(partition=(tailnum)); set flights; arr_delay = -arr_delay; run;"


def load(path: Path, name: str = "flights") -> str:
    return f'load "{path}" as {name} partition=(tailnum) orderby=(departs);'


def expect_loss(printed: str, address: str) -> None:
    assert printed.startswith("ERROR") and address in printed and "lost" in printed, f"no loss of {address}: {printed}"


def killed_during(data: Path, statement: Callable[[str], str], check: Callable[[Shell, str], None]) -> None:
    """Kill a worker early, half way and late in a statement's traffic, which a first try measures."""
    for share in (0.1, 0.5, 0.8):
        with cluster(3) as workers:
            wire = Tripwire(workers[1])
            with Shell(*using(workers[0].address, wire.address, workers[2].address)) as shell:
                shell.run(load(data) + statement("warm"))
                before = wire.passed
                whole = shell.run(statement("measured"))
                wire.after(int(share * (wire.passed - before)), workers[1].kill)
                printed = shell.attempt(statement("cut"))
                assert wire.trap is None, "the statement ended before the worker was killed"
                if printed != whole:
                    expect_loss(printed, wire.address)
                check(shell, printed)


def killed_workers(data: Path, right: str) -> None:
    def no_half_table(shell: Shell, printed: str) -> None:
        if "ERROR" in printed:
            assert "does not exist" in shell.attempt("table cut;")
            shell.run(load(data, "cut"))
        expect(shell.run("table cut;" + SUMMARY), right, "a load on the survivors")

    killed_during(data, lambda name: load(data, name), no_half_table)
    killed_during(data, lambda _: SUMMARY, lambda shell, _: expect(shell.run(SUMMARY), right, "the rebuilt table"))

    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "saved"

        def old_or_new_files(shell: Shell, _: str) -> None:
            with Shell() as alone:
                expect(alone.run(load(saved) + SUMMARY), right, "the saved files")
            expect(shell.run(SUMMARY), right, "the rebuilt table")

        killed_during(data, lambda _: f'save path="{saved}" fullpath replace;', old_or_new_files)


def nodes(shell: Shell) -> int:
    return len(shell.run("distributioninfo;").splitlines()) - 1


def stalled_worker(data: Path, right: str) -> None:
    with cluster(2) as workers:
        wire = Tripwire(workers[1])
        with Shell(*using(workers[0].address, wire.address)) as shell:
            shell.run(load(data))
            wire.after(100_000, workers[1].stall)
            start = time.monotonic()
            expect_loss(shell.attempt(load(data, "stalled")), wire.address)
            assert time.monotonic() - start < 15, "a silent worker was waited for too long"
            expect(shell.run("table flights;" + SUMMARY), right, "the table on the worker that answers")
            workers[1].resume()
            used_again(shell, data, 2)
            expect(shell.run(SUMMARY), right, "a table on both again")


def used_again(shell: Shell, data: Path, count: int) -> None:
    """Load until the table is on `count` nodes, since a worker's return takes a moment to be heard of."""
    for attempt in range(20):
        shell.run(load(data, f"again{attempt}"))
        if nodes(shell) == count:
            return
    sys.exit("a worker that came back was not used")


def restarted_worker(data: Path, right: str) -> None:
    with cluster(2) as workers, Shell(*using(*(worker.address for worker in workers))) as shell:
        shell.run("libname mem sasiola start;" + load(data) + CHANGE)
        workers[0].kill()
        workers[0].start()
        expect_loss(shell.attempt(f"proc imstat data=mem.changed; {SUMMARY} quit;"), workers[0].address)
        expect(shell.run("table flights;" + SUMMARY), right, "the rebuilt table")
        used_again(shell, data, 2)
        for worker in workers:
            worker.kill()
        assert shell.attempt(SUMMARY).startswith("ERROR")


def coordinators_share_and_leave(data: Path, right: str) -> None:
    """Many more tables than fit at once pass through a worker, each of a coordinator that is killed."""
    with cluster(1, "--memory", "100MiB") as [worker], Shell(*using(worker.address)) as staying:
        staying.run(load(data))
        for _ in range(6):
            with Shell(*using(worker.address)) as leaving:
                leaving.run(load(data))
        expect(staying.run(SUMMARY), right, "the table of the coordinator that stayed")
        worker.process.terminate()
        expect(worker.process.wait(), 0, "the status after SIGTERM")


def refusals() -> None:
    def refused(arguments: list[str], status: int, words: str, secret: str | None = None) -> None:
        environment = None if secret is None else {**os.environ, "MASER_CLUSTER_TOKEN": secret}
        done = subprocess.run([sys.argv[1], *arguments], input=b"", env=environment, capture_output=True, check=False)
        assert (done.returncode, words in done.stderr.decode()) == (status, True), (arguments, done)

    with cluster(1) as [worker]:
        named = using(worker.address)
        refused(["worker", "--listen", "127.0.0.1:0"], 2, "MASER_CLUSTER_TOKEN", secret="")
        refused(["worker", "--listen", "0.0.0.0:0"], 2, "--private-network")
        refused(["worker", "--listen", worker.address], 1, "cannot listen")
        refused(named, 2, "MASER_CLUSTER_TOKEN", secret="")
        refused(named, 1, "another secret", secret="another")
        refused(using(worker.address, worker.address), 2, "named twice")
        refused(["--workers", "localhost"], 2, "HOST:PORT")
        refused(["inspect", "data/flights", *named], 2, "applies only")
        refused(["--private-network"], 2, "only with --workers")


def main() -> None:
    refusals()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "flights"
        large_flights(data)
        with Shell() as alone:
            right = alone.run(load(data) + SUMMARY)
        for check in (killed_workers, stalled_worker, restarted_worker, coordinators_share_and_leave):
            check(data, right)
    print("every lost worker gave the right answer or a clear error")


if __name__ == "__main__":
    main()
