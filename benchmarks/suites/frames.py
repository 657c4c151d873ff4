"""`duplicated` and `isin` from pandas frames, and unique on token lists."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from harness import measure, workloads
from harness.measure import Setup
from harness.report import Table
from harness.versus import check

import tf_unique


def _frames(rows: int) -> dict[str, Any]:
    import pandas as pd  # The other suites run without it.

    random = np.random.default_rng(0)
    records = workloads.records(random, rows)
    frame = pd.DataFrame({**records, "kind": records["kind"].astype(str)})
    urls = workloads.MAKERS["urls"](random, rows).astype(str)
    return {
        "records": frame,
        "with urls": frame.assign(kind=urls),
        "with a category": frame.astype({"kind": "category"}),
        "with no text": frame.drop(columns="kind"),
    }


def frames(rows: int) -> None:
    import duckdb
    import polars as pl

    table = Table(
        "`duplicated` on frames. Polars and DuckDB start from their own tables",
        ["Frame", "ms", "x pandas", "x Polars", "x DuckDB"],
    )
    for name, frame in _frames(rows).items():
        own_frame, database = pl.from_pandas(frame), duckdb.connect()
        database.register("given", frame)
        database.execute("CREATE TABLE records AS SELECT * FROM given")
        # It gives only the first row of each key, which is less than the job.
        query = "SELECT min(rowid) FROM records GROUP BY id, price"
        query += ", kind" * ("kind" in frame)
        calls: dict[str, measure.Call] = {
            "own": lambda frame=frame: tf_unique.duplicated(frame).numpy(),  # type: ignore[misc]
            "pandas": frame.duplicated,
            "Polars": partial(
                own_frame.select, ~pl.struct(pl.all()).is_first_distinct()
            ),
            "DuckDB": lambda run=database.execute, query=query: run(query).fetchnumpy(),  # type: ignore[misc]
        }
        check([calls["own"]()] * 2, [frame.duplicated(), calls["Polars"]().to_series()])
        own, *others = measure.race(**calls).values()
        table.add(name, 1e3 * own, *(other / own for other in others))
    table.summarize()


def _by_merge(x: Any, keys: Any) -> Any:
    merged = x.merge(keys.drop_duplicates(), "left", indicator=True)
    return (merged["_merge"] == "both").to_numpy()


def leaks(rows: int) -> None:
    import polars as pl

    table = Table(
        "`isin` between two frames. Polars starts from its own, and gives the rows",
        ["Frame", "ms", "x pandas' `merge`", "x Polars' semi join"],
    )
    for name, frame in _frames(2 * rows).items():
        x, keys = frame[:rows].copy(), frame[rows:].copy()
        own_x, own_keys = pl.from_pandas(x), pl.from_pandas(keys)
        calls: dict[str, measure.Call] = {
            "own": lambda x=x, keys=keys: tf_unique.isin(x, keys).numpy(),  # type: ignore[misc]
            "pandas": partial(_by_merge, x, keys),
            "Polars": partial(own_x.join, own_keys, own_x.columns, "semi"),
        }
        found = calls["own"]()
        check([found, found.sum()], [calls["pandas"](), len(calls["Polars"]())])
        own, *others = measure.race(**calls).values()
        table.add(name, 1e3 * own, *(other / own for other in others))
    table.summarize()


def _stock(rows: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
    joined = tf.strings.reduce_join(tf.strings.as_string(rows), 1, separator=",")
    y, idx = tf.unique(joined)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(idx)), idx, tf.size(y))
    return tf.gather(rows, first), idx


def sequences(keys: int) -> None:
    import polars as pl
    import pyarrow as pa

    table = Table(
        "`unique_v2` on token lists. Polars gives the values alone",
        ["Rows", "ms", "x stock TensorFlow", "x Polars"],
    )
    for count, longest in [(keys // 2, 8), (keys // 50, 600)]:
        values, lengths = workloads.sequences(np.random.default_rng(0), count, longest)
        rows = tf.RaggedTensor.from_row_lengths(values, lengths)
        lists = pl.Series(
            pa.LargeListArray.from_arrays(rows.row_splits.numpy(), values)
        )
        ours = partial(tf_unique.unique_v2, rows, 0)
        stock = partial(tf.function(_stock), rows)
        check(
            *(
                tf.nest.flatten([*call()], expand_composites=True)
                for call in (ours, stock)
            )
        )
        own, *others = measure.race(
            own=ours, stock=stock, polars=partial(lists.unique, maintain_order=True)
        ).values()
        label = f"{count:,} of up to {longest}"
        table.add(label, 1e3 * own, *(other / own for other in others))
    table.summarize()


def run(setup: Setup) -> None:
    frames(setup.keys)
    leaks(setup.keys)
    sequences(setup.keys)
