"""The benchmark's data: a monthly panel of loan accounts, one Parquet file a month.

Accounts open in different months, so partitions are ragged (17 to 24 rows), and each
file lists its accounts in a different order, so no input is already grouped.
The other shapes change one thing each about that panel.
"""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

MONTHS = 24
SEGMENTS = ["auto", "card", "home equity", "lease", "mortgage", "personal", "small business", "student"]
WIDE_COLUMNS = 200


def with_accounts(month: pa.Table, accounts: object) -> pa.Table:
    return month.set_column(0, "account", pa.array(accounts))


def text_keys(month: pa.Table, _: np.random.Generator) -> pa.Table:
    """Fifteen characters, which is too long for any engine to keep inside a string view."""
    return with_accounts(month, pc.binary_join_element_wise("ACCT", month["account"].cast(pa.string()), "-"))


def two_keys(month: pa.Table, _: np.random.Generator) -> pa.Table:
    """Account numbers that are unique only within a branch."""
    return with_accounts(month, month["account"].to_numpy() % 100_000)


def zipf_keys(month: pa.Table, rng: np.random.Generator) -> pa.Table:
    """The largest partition has 18% of the rows, and most have one row."""
    return with_accounts(month, rng.zipf(1.2, len(month)) % 1_000_000_000)


def one_big_key(month: pa.Table, rng: np.random.Generator) -> pa.Table:
    return with_accounts(month, np.where(rng.random(len(month)) < 0.9, 1, month["account"].to_numpy()))


def tiny_keys(month: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Nearly every partition has one or two rows."""
    return with_accounts(month, month["account"].to_numpy() * MONTHS + rng.integers(0, MONTHS, len(month)))


def shuffled(month: pa.Table, _: np.random.Generator) -> pa.Table:
    """Each file has rows of every month, and no account's months come in order."""
    number = month["month"].to_numpy().astype("datetime64[M]").astype(np.int64)
    mixed = np.datetime64("2024-01") + (number * 7 + month["account"].to_numpy()) % MONTHS
    return month.set_column(1, "month", pa.array(mixed.astype("datetime64[D]")))


def wide(month: pa.Table, rng: np.random.Generator) -> pa.Table:
    for column in range(month.num_columns, WIDE_COLUMNS):
        values = rng.integers(0, 100, len(month), np.int32) if column % 3 == 0 else rng.normal(size=len(month)).round(4)
        month = month.append_column(f"x{column}", pa.array(values))
    return month


@dataclass(frozen=True)
class Shape:
    reshape: Callable[[pa.Table, np.random.Generator], pa.Table] = lambda month, _: month
    key: tuple[str, ...] = ("account",)
    accounts: int = 1_000_000


SHAPES = {
    "panel": Shape(),
    "text_key": Shape(text_keys),
    "two_keys": Shape(two_keys, key=("branch", "account")),
    "zipf": Shape(zipf_keys),
    "one_big_key": Shape(one_big_key),
    "tiny": Shape(tiny_keys),
    "shuffled": Shape(shuffled),
    "wide": Shape(wide, accounts=40_000),
}


def generate(folder: Path, accounts: int, seed: int, shape: Shape) -> None:
    """Write month01.parquet to month24.parquet into `folder`, unless they are there."""
    if (folder / f"month{MONTHS}.parquet").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    ids = rng.choice(9_000_000_000, accounts, replace=False) + 1_000_000_000
    opened = rng.integers(0, 8, accounts)
    segment = rng.integers(0, len(SEGMENTS), accounts)
    branch = rng.integers(1, 5001, accounts).astype(np.int32)
    size = rng.lognormal(8.5, 1.0, accounts)
    for m in range(MONTHS):
        rows = rng.permutation(np.flatnonzero(opened <= m))
        n = len(rows)
        balance = np.round(size[rows] * rng.uniform(0.6, 1.4, n), 2)
        due = np.round(balance * 0.03, 2)
        payment = np.round(due * rng.choice([0.0, 0.5, 1.0, 2.0], n, p=[0.12, 0.08, 0.6, 0.2]), 2)
        month = np.full(n, np.datetime64(dt.date(2024 + m // 12, m % 12 + 1, 1)))
        table = pa.table(
            {
                "account": ids[rows],
                "month": month,
                "segment": pa.array(SEGMENTS).take(segment[rows]),
                "branch": branch[rows],
                "balance": pa.array(balance, mask=rng.random(n) < 0.01),
                "due": due,
                "payment": payment,
            }
        )
        pq.write_table(shape.reshape(table, rng), folder / f"month{m + 1:02}.parquet", row_group_size=250_000)
