"""The test suite of swat, SAS's Python client, runs unmodified against `maser serve`.

Arguments after the binary's path go to pytest, as in `-k test_merge`. Then the number of passes is not checked.
"""

import os
import socket
import sys
import tempfile
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import pytest
from common import expect, run
from served import HOST, server

SUITE = Path(str(distribution("swat").locate_file("swat/tests")))
LEAST_PASSES = 330

# These dial other addresses, and never run.
LEFT_OUT = ["TestBasics::test_connection_failure", "TestConnection::test_bad_host", "TestConnection::test_upload"]
LEFT_OUT_CLASS = "TestConnectionInfo"

KNOWN_FAILURES = {
    "They need action sets for modelling.": [
        "TestBuiltins::test_listactions",
        "TestCASTable::test_actionsets",
        "TestCASTable::test_dir",
        "TestConnection::test_actionsets",
        "TestConnection::test_dir",
        "TestIMStat::test_regression",
    ],
    "They need SAS's own actions for administration, or its texts.": [
        "TestBuiltins::test_addnode",
        "TestBuiltins::test_help",
        "TestBuiltins::test_http",
        "TestBuiltins::test_loadactionset",
        "TestBuiltins::test_log",
        "TestBuiltins::test_userinfo",
    ],
    "They read real SASHDAT files.": [
        "TestBasics::test_array_types",
        "TestCASTable::test_droptable",
        "TestDataFrame::test_array_types",
    ],
    "Its outer join on two key names retains a key from row to row, as Base SAS would.": ["TestCASTable::test_merge"],
    "It computes with a column that it has renamed, and an unknown name is an error.": ["TestCASTable::test_rename"],
    "It wants some action sets not to be loaded.": ["TestBuiltins::test_actionsetinfo"],
    "It wants text ranked without regard to case, where maser gives the answer of pandas.": ["TestCASTable::test_max"],
}


class Tally:
    """A pytest plugin that leaves out the tests that dial out, and notes how the others end."""

    def __init__(self) -> None:
        self.outcomes: dict[tuple[str, str], str] = {}
        self.left_out = 0

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        names = {item: short_name(item.nodeid) for item in items}
        items[:] = [item for item, name in names.items() if name not in LEFT_OUT and LEFT_OUT_CLASS not in name]
        self.left_out = len(names) - len(items)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid, short_name(report.nodeid)] = report.outcome


def short_name(test: str) -> str:
    return test.split("::", 1)[1]


def allow_only(port: int) -> None:
    """Makes it an error for this process to look up or dial any address but the server's."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        dials_out = event == "socket.connect" and arguments[1][:2] != (HOST, port)
        if dials_out or (event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] != HOST):
            raise socket.gaierror(f"a test reached for {arguments}")

    sys.addaudithook(check)


def stage(folder: str) -> None:
    """The suite loads its cars from a SASHDAT file, for which maser takes the Parquet file of that name."""
    Path(folder, "datasources").mkdir()
    run(f'data "{folder}/datasources/cars_single.parquet"; set "{SUITE}/datasources/cars.sas7bdat"; run;')


def main() -> None:
    tally, chosen = Tally(), sys.argv[2:]
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as scratch:
        stage(data)
        # Many tests leave sessions open.
        with server("tester", "dummy-password", "--caslib", f"CASTestTmp={data}", "--max-user-sessions", "200") as port:
            for name in [name for name in os.environ if name.startswith("CAS") or name.lower().endswith("_proxy")]:
                del os.environ[name]
            os.environ.update(CASHOST=HOST, CASPORT=str(port), CASPROTOCOL="http")
            os.environ.update(CASUSER="tester", CASPASSWORD="dummy-password", MPLBACKEND="Agg", MPLCONFIGDIR=scratch)
            tempfile.tempdir = scratch
            allow_only(port)
            options = ["-q", "--tb=no", "--disable-warnings", "-p", "no:cacheprovider", f"--rootdir={SUITE}"]
            status = pytest.main([*options, *chosen, str(SUITE)], plugins=[tally])
    expect(status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), True, f"whether pytest ran ({status})")
    known = {name for names in KNOWN_FAILURES.values() for name in names}
    failed = {name for (_, name), outcome in tally.outcomes.items() if outcome == "failed"}
    expect(sorted(failed - known), [], "the failures that are not known")
    counts = Counter(tally.outcomes.values())
    if not chosen:
        expect(sorted(known - failed), [], "the known failures that no longer fail")
        expect(counts["passed"] >= LEAST_PASSES, True, f"whether {counts['passed']} passes are {LEAST_PASSES} or more")
    print(f"swat_suite: {dict(counts)}, and {tally.left_out} left out")


if __name__ == "__main__":
    main()
