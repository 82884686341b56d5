"""Through swat, tables on a server give the answers that pandas gives for the same rows."""

import contextlib
import io
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import swat
from common import expect
from served import HOST, server

FLIGHTS = Path(__file__).resolve().parents[2] / "data" / "flights"
PASSWORD = "dummy-password"

# Each is asked of a DataFrame and of a CASTable.
QUESTIONS: dict[str, Callable[[Any], Any]] = {
    "shape": lambda t: t.shape,
    "count": lambda t: t.count(),
    "dropna": lambda t: len(t.dropna()),
    "fillna": lambda t: t.fillna({"arr_delay": 0.5})["arr_delay"].sum(),
    "mask": lambda t: t[(t["arr_delay"] > 60) & (t["origin"] == "JFK")]["distance"].mean(),
    "isin": lambda t: len(t[t["carrier"].isin(["AA", "UA"])]),
    "arithmetic": lambda t: (t["arr_delay"] - t["dep_delay"]).abs().max(),
    "text": lambda t: t["dest"].str.lower().str.startswith("s").sum(),
    "hour": lambda t: t["departs"].dt.hour.sum(),
    "weekday": lambda t: t["departs"].dt.dayofweek.value_counts().sort_index(),
    "nunique": lambda t: t[["carrier", "tailnum", "arr_delay"]].nunique(),
    "mode": lambda t: t["dest"].mode(),
    "median": lambda t: t["arr_delay"].median(),
    "corr": lambda t: t[["arr_delay", "dep_delay", "distance"]].corr(),
    "nlargest": lambda t: t.nlargest(3, "arr_delay")[["carrier", "arr_delay"]],
    "long tail": lambda t: t[t["arr_delay"] > 600].tail(50)["arr_delay"],
    "group means": lambda t: t.groupby("carrier")[["arr_delay", "distance"]].mean(),
    "group counts": lambda t: t.groupby("origin")[["tailnum", "arr_delay"]].count(),
    "group extremes": lambda t: t.groupby("origin")[["dest", "arr_delay"]].max(),
    "group shape": lambda t: t.groupby("origin")["arr_delay"].skew(),
    "first of each time": lambda t: t[t["arr_delay"] > 1000].groupby("departs").head(1)["arr_delay"],
}


def same(found: Any, wanted: Any, what: str) -> None:
    """Values agree in order, numbers to ten digits."""
    found, wanted = (np.array(side, dtype=object).ravel().tolist() for side in (found, wanted))
    expect(len(found), len(wanted), f"the size of {what}")
    for own, theirs in zip(found, wanted, strict=True):
        both_missing = pd.isna(theirs) and (pd.isna(own) or own == "")
        if not both_missing and not (isinstance(theirs, float) and np.isclose(own, theirs, rtol=1e-10)):
            expect(own, theirs, what)


def questions(cas: Any) -> None:
    table, frame = cas.load_path("flights", caslib="trips"), pd.read_parquet(FLIGHTS)
    for name, question in QUESTIONS.items():
        same(question(table), question(frame), name)
    stored = table.groupby("tailnum")["distance"].sum(casout={"name": "sums"}).to_frame().set_index("tailnum")
    same(stored.drop(""), frame.groupby("tailnum")["distance"].sum(), "sums in a table")
    same(len(table[["origin", "dest"]].drop_duplicates("routes")), len(frame.groupby(["origin", "dest"])), "routes")
    by_origin = table.groupby("origin")[["tailnum", "departs", "flight"]].mean()
    same(by_origin["flight"], frame.groupby("origin")["flight"].mean(), "means beside columns of many values")
    same(len(table.sample(n=1234)), 1234, "a sample")


def uploads(cas: Any) -> None:
    frame = pd.DataFrame(
        {
            "0": [1.5, None, -np.inf, 0.1 + 0.2],
            "a, b; c": [" lead", None, 'say "hi"\nthen', "'=1+1"],
            "code": ["007", None, "NA", "é☃"],
            "flag": [True, None, False, True],
        }
    ).astype({"flag": "boolean"})
    table = cas.upload_frame(frame)
    expect(list(table.columns), list(frame.columns), "the names of an upload")
    same(table.to_frame(), frame, "an upload")
    same(cas.upload_frame(frame[["code"]]).to_frame(), frame[["code"]], "an upload of one column")
    same(cas.upload_frame(frame.iloc[:0]).shape, (0, 4), "an upload of no rows")

    exact = pd.DataFrame({"id": [2**62 + 1, 2], "at": pd.to_datetime(["2024-02-29 12:00:01", None])})
    types = {"id": {"type": "int64"}, "at": {"type": "datetime"}}
    same(cas.upload_frame(exact, importoptions={"vars": types}).to_frame(), exact, "an upload with types")
    with tempfile.TemporaryDirectory() as folder:
        exact.to_parquet(f"{folder}/exact.parquet")
        same(cas.upload_file(f"{folder}/exact.parquet").to_frame(), exact, "an upload of Parquet")
    sas_file = Path(swat.__file__).parent / "tests" / "datasources" / "cars.sas7bdat"
    same(cas.upload_file(str(sas_file))["MSRP"].sum(), pd.read_sas(sas_file)["MSRP"].sum(), "an upload of a SAS file")
    refused = cas.upload(str(sas_file.with_name("cars_single.sashdat")))
    expect("only SAS can read" in refused.messages[0], True, "whether SASHDAT is refused by name")


def sql(cas: Any) -> None:
    cas.load_path("flights", caslib="trips", casout={"name": "f"})
    rows = cas.fedSql.execDirect(query="select origin, count(*) as n from f group by origin order by origin")
    same(rows["Result Set"], pd.read_parquet(FLIGHTS).groupby("origin").size().reset_index(), "a query")


def manual(port: int) -> None:
    """Runs the Python blocks of the docs on this server. They may count on a `password`, a `cas` and a `frame`."""
    frame = pd.DataFrame({"id": [1], "at": pd.to_datetime(["2024-02-29"])})
    pages = sorted((FLIGHTS.parents[1] / "docs").glob("*.md"))
    fenced = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
    blocks = [block for page in pages for block in fenced.findall(page.read_text())]
    expect(bool(blocks), True, "whether the docs have Python")
    for block in blocks:
        code, addresses = re.subn(r'"(localhost|127\.0\.0\.1)", 8777', f'"{HOST}", {port}', block)
        expect(addresses, block.count("swat.CAS("), "the connections that lead to this server")
        with swat.CAS(HOST, port, "ann", PASSWORD, protocol="http") as cas, contextlib.redirect_stdout(io.StringIO()):
            exec(code, {"swat": swat, "password": PASSWORD, "cas": cas, "frame": frame})  # noqa: S102


if __name__ == "__main__":
    swat.options.cas.print_messages = False
    with (
        server("ann", PASSWORD, "--caslib", f"trips={FLIGHTS.parent}") as port,
        swat.CAS(HOST, port, "ann", PASSWORD, protocol="http") as session,
    ):
        questions(session)
        uploads(session)
        sql(session)
        manual(port)
    print("swat_frames: tables give the answers of pandas")
