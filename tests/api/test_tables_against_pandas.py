"""Lookups and groups on tables give what pandas' merge and groupby give."""

import datetime
import decimal
import hashlib

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_unique
from tf_unique import Vocabulary, duplicated, index_of, isin, unique, unique_reduce

NAN, DAY = float("nan"), datetime.date(2020, 1, 1)
TIMES = [pd.Timestamp("2020-01-01"), pd.Timestamp("2020-01-01 01:00"), None]
# Values, and dtypes that hold them all.
FAMILIES = [
    ([0, 1, -7], ["int8", "int32", "int64", "Int16", "float64", "category", object]),
    ([0, 1, 200], ["uint8", "uint64", "int16", "float32"]),
    ([2**40, 1, None], ["Int64", "float64"]),
    ([0.5, -0.0, 0.0, NAN], ["float32", "float64"]),
    (["", "a", "é", None], ["string", "category", object]),
    (TIMES, ["datetime64[s]", "datetime64[ns]"]),
    (TIMES, ["datetime64[ns, UTC]"]),
    ([1, "6b", "1", b"1", (1, "a"), 2**70, DAY, None], [object]),
    ([True, False], [bool, "boolean"]),
]


def lists(x):
    return x.to_list() if isinstance(x, tf.RaggedTensor) else x.numpy().tolist()


def drawn_frame(data, families):
    rows = data.draw(st.sampled_from([9, 1]))
    columns = {
        f"c{9 - at}": pd.Series(
            data.draw(st.lists(st.sampled_from(values), min_size=rows, max_size=rows)),
            dtype=data.draw(st.sampled_from(dtypes)),
        )
        for at, (values, dtypes) in enumerate(families)
    }
    return pd.DataFrame(columns)


@settings(max_examples=10 * settings().max_examples)
@given(st.data(), st.lists(st.sampled_from(FAMILIES), min_size=1, max_size=3))
def test_a_lookup_is_a_merge(data, families):
    x, keys = drawn_frame(data, families), drawn_frame(data, families)
    # pandas refuses some pairs of dtypes, and keeps kinds of missing values apart.
    left, right = (f.astype(object).where(f.notna(), None) for f in (x, keys))
    firsts = right.assign(place=range(len(keys)))[~keys.duplicated()]
    expected = left.merge(firsts, "left", [*x])["place"].fillna(-1).tolist()
    assert lists(index_of(x, keys[keys.columns[::-1]])) == expected
    assert lists(isin(x, keys)) == [place >= 0 for place in expected]
    if len(families) == 1:
        assert lists(index_of(x["c9"], keys["c9"])) == expected


@settings(max_examples=5 * settings().max_examples)
@given(st.data(), st.lists(st.sampled_from(FAMILIES), min_size=1, max_size=3))
def test_grouping_by_index_of_is_groupby(data, families):
    keys = drawn_frame(data, families)
    values = pd.Series(range(len(keys)), dtype="int8") + 100
    groups = values.groupby(
        [keys[c] for c in keys], sort=False, dropna=False, observed=True
    )
    ours = unique_reduce(index_of(keys, keys), (values, values), ("sum", "mean"))
    assert lists(ours.idx) == groups.ngroup().tolist()
    assert lists(ours.reduced[0]) == groups.sum().tolist()
    assert lists(ours.reduced[1]) == pytest.approx(groups.mean().tolist())


@given(st.data(), st.lists(st.sampled_from(FAMILIES[1:4:2]), min_size=1, max_size=3))
def test_sorted_groups_are_those_of_groupby(data, families):
    keys = drawn_frame(data, families)
    expected = keys.groupby([*keys], dropna=False).ngroup().tolist()
    assert lists(unique(keys, sorted=True).idx) == expected
    assert lists(tf_unique.layers.Unique(sorted=True)(keys).idx) == expected


def test_a_dict_still_sorts_by_name():
    columns = {"origin": [1, 2], "dest": [2, 1]}
    assert lists(unique(columns, sorted=True).idx) == [1, 0]
    assert lists(unique(pa.table(columns), sorted=True).idx) == [0, 1]


@pytest.mark.parametrize("make", [pd.Series, pa.array, pl.Series])
def test_nans_of_a_column_are_equal_unless_asked(make):
    column = make([NAN, NAN])
    for function in (unique, tf_unique.unique_consecutive, tf_unique.unique_groups):
        assert (
            lists(function(column).idx) == lists(function({"a": column}).idx) == [0, 0]
        )
        assert lists(function(column, equal_nan=False).idx) == [0, 1]
    assert lists(isin([NAN], column)) == [True]
    assert lists(isin(column, column, equal_nan=False)) == [False, False]
    assert lists(tf_unique.unique_per_row(make([[NAN, NAN]])).count) == [[2]]


def test_md5_sums_are_not_cut_at_a_nul():
    sums = np.array([hashlib.md5(b"%d" % n).digest() for n in range(9999)], "S16")
    column = pd.Series(sums, dtype="S16")
    assert not np.any(duplicated(column)) and len(unique(column).y) == 9999
    assert lists(index_of(column, sums)) == [*range(9999)]


@pytest.mark.parametrize(
    ("x", "keys", "expected"),
    [
        (pd.Series(["a"], dtype=object), pd.Series([b"a"]), [-1]),
        (pd.Series(["a\ud800", "a\0\ud800"], dtype=object), ["a\0\ud800"], [-1, 0]),
        (
            pd.Series([{"a": [1]}, {1}, [1], (1,)]),
            pd.Series([(1,), {"a": [1]}]),
            [1, -1, -1, 0],
        ),
        (pd.Series(["a", None]), unique(["b", "a"]).y.numpy(), [1, -1]),
        (pd.Series(["a", None, "b"]), ["b", None], [-1, 1, 0]),
        (pd.Series(["a", None]), pd.Series([NAN]), [-1, 0]),
        (pl.Series([DAY, None]), [DAY], [0, -1]),
        (pl.Series([DAY]), pd.Series(TIMES[::-1]), [2]),
        (pd.Series([0.1], dtype="float32"), [0.1], [0]),
        (pl.Series([2**60 + 1, None]), pd.Series([2.0**60, NAN]), [-1, 1]),
        (pa.array([decimal.Decimal("2.0")]), np.int8([3, 2]), [1]),
        (pl.Series([{"a": 1, "b": [2]}]), pa.array([{"b": [2.0], "a": 1}]), [0]),
        (pa.array([[DAY, None], []]), pa.array([None, DAY]), [[1, 0], []]),
        (pa.array([[1, 2]], pa.list_(pa.int8(), 2)), pl.Series([[5], [2]]), [[-1, 1]]),
        (
            pd.Series(["a", "b"], dtype="category"),
            pl.Series(["b"], dtype=pl.Categorical),
            [-1, 0],
        ),
    ],
)
def test_two_sides_are_compared_by_value(x, keys, expected):
    assert lists(index_of(x, keys)) == expected


@pytest.mark.parametrize(
    ("x", "keys"),
    [
        (pd.Series([2**60 + 1]), pd.Series([1e-50])),
        (pd.Series(["1"]), pd.Series([1])),
        (pd.Series(TIMES), pd.Series([1])),
        (pd.Series(TIMES), pd.Series(TIMES).dt.tz_localize("UTC")),
        (pl.Series([DAY]), [datetime.datetime(2020, 1, 1, 1)]),
        (pa.array([{"a": 1}]), pa.array([{"b": 1}])),
        (np.int32([1]), np.int64([1])),
    ],
)
def test_sides_that_no_type_holds_are_refused_by_name(x, keys):
    with pytest.raises(TypeError, match=r"x\['odd'\]"):
        isin({"odd": x}, {"odd": keys})


@pytest.mark.parametrize(
    "cells", [[["a", "b"], "ab"], ["ab", ["a", "b"]], [[1], [True, "x"]]]
)
def test_lists_among_other_objects(cells):
    assert lists(duplicated(pd.Series(cells * 2))) == [False, False, True, True]


def test_integer_and_bool_columns_are_widened_as_data():
    data = pd.DataFrame({"n": np.int16([30_000] * 2), "is": [True, True]})
    sums = unique_reduce([1, 1], data).reduced
    assert (lists(sums["n"]), lists(sums["is"])) == ([60_000], [2])
    assert unique_reduce([1, 1], data, "mean").reduced["n"].dtype == tf.float64
    assert unique_reduce([1, 1], data["n"], "max").reduced.dtype == tf.int16
    assert lists(unique_reduce([1, 1], data["n"].to_numpy()).reduced) == [-5536]


@pytest.mark.parametrize("make", [pd.Series, pa.array, pl.Series])
def test_lists_of_one_length_are_dense_only_where_they_must_be(make):
    even = make([[1, 1], [3, 3], [1, 1]])
    assert lists(Vocabulary(tf.int64).add(even).idx) == [[0, 0], [1, 1], [0, 0]]
    pairs = Vocabulary(tf.TensorSpec([2], tf.int64))
    assert lists(pairs.add(even).idx) == [0, 1, 0]
    assert lists(pairs.add(pa.array([], pa.list_(pa.int64()))).idx) == []
    assert lists(tf_unique.unique_v2(even, 1).y) == [[1], [3], [1]]
    assert lists(index_of(even, even, 1)) == [0, 0]
    assert lists(unique_reduce([7, 7, 5], even).reduced) == [[4, 4], [1, 1]]
    for keys in (even, {"a": even}):
        assert lists(tf_unique.unique_across_replicas(keys, 0).idx) == [0, 1, 0]
    fixed = pa.array([[1, 2]], pa.list_(pa.int8(), 2))
    y = tf_unique.unique_v2(fixed, 0).y
    assert isinstance(y, tf.Tensor) and y.dtype == tf.int8


TABLE = pa.table({"b": [1, 2, 1], "a": ["x", "y", "x"]})
SOURCES = {
    "reader": TABLE.to_reader,
    "batch": lambda: TABLE.to_batches()[0],
    "duckdb": lambda: duckdb.from_arrow(TABLE),
    "multi-index": lambda: pd.MultiIndex.from_frame(TABLE.to_pandas()),
}


@pytest.mark.parametrize("source", SOURCES)
def test_other_kinds_of_table(source):
    make = SOURCES[source]
    assert lists(duplicated(make())) == [False, False, True]
    assert lists(unique(make()).y["a"]) == [b"x", b"y"]
    assert lists(index_of(make(), TABLE[1:])) == [1, 0, 1]
    assert lists(index_of(once := make(), once)) == [0, 1, 0]


def test_a_frame_with_no_columns_and_a_struct_with_a_list():
    assert lists(duplicated(pd.DataFrame(index=range(2)))) == [False, False]
    assert lists(duplicated(pl.Series([{"ids": [1, 1]}] * 2))) == [False, True]


def test_what_arrow_cannot_read_is_refused_by_name():
    frame = pl.DataFrame({"wide": pl.Series([1], dtype=pl.Int128)})
    with pytest.raises(ValueError, match=r"x\['wide'\] has the type Int128"):
        duplicated(frame)
    with pytest.raises(TypeError, match=r"LazyFrame.*collect"):
        duplicated(pl.LazyFrame({"a": [1]}))
