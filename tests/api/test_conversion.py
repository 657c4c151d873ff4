"""Input as users have it converts exactly, or is refused with its cause."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
from reference import assert_same_bits

import tf_unique
from tf_unique import Vocabulary, duplicated, isin, unique
from tf_unique.layers import Lookup, Unique

NAN = float("nan")
TIMES = [1700000001.0, 1700000002.0]
IDS = [2**60 + 1, 2**60 + 2, 2**60 + 1]

TAKERS = {
    "unique": unique,
    "unique_all": tf_unique.unique_all,
    "consecutive": tf_unique.unique_consecutive,
    "groups": tf_unique.unique_groups,
    "per_row": lambda x: tf_unique.unique_per_row([x]),
    "reduce": lambda x: tf_unique.unique_reduce(x, np.ones(len(x))),
    "replicas": tf_unique.unique_across_replicas,
    "record": lambda x: unique({"a": x}),
    "duplicated": duplicated,
    "isin": lambda x: isin(x, x),
    "lookup": lambda x: Lookup(9)(x, training=True),
    "layer": lambda x: Unique()(x),
    "layer of records": lambda x: Unique()({"a": x}),
    "graph": lambda x: tf.function(lambda: unique(x))(),
    "portable": tf_unique.portable()(unique),
}
each_taker = pytest.mark.parametrize("taker", TAKERS)


def categories(values):
    """As Arrow reads them from Parquet."""
    return pa.chunked_array([pa.array(values).dictionary_encode()])


def lists(results):
    return tf.nest.map_structure(lambda t: t.numpy().tolist(), results)


@each_taker
def test_python_floats_that_would_merge(taker):
    with pytest.raises(
        ValueError, match=r"1700000001\.0 and 1700000002\.0.*np\.float64"
    ):
        TAKERS[taker](TIMES)


@pytest.mark.parametrize(
    "call",
    [
        lambda: unique([2**24, 2**24 + 1, 0.5]),
        lambda: isin(tf.zeros([1], tf.complex64), [2**24 + 1j, 2**24 + 1 + 1j]),
        lambda: unique([1e-60, 0.0]),
        lambda: unique([tf.constant(1.0), *TIMES]),
        lambda: unique(pd.Series(TIMES, dtype=object)),
        lambda: isin(TIMES[:1], TIMES[1:]),
        lambda: isin(tf.zeros([1], tf.float16), [2048, 2049]),
        lambda: isin({"a": TIMES[:1]}, {"a": TIMES[1:]}),
        lambda: Vocabulary(tf.float32).add(TIMES),
        lambda: Vocabulary({"a": tf.float32}).index_of({"a": TIMES}),
        lambda: Lookup(9, key_dtype="float32")(TIMES),
    ],
)
def test_other_ways_to_merge(call):
    with pytest.raises(ValueError, match="would become one key"):
        call()


@each_taker
def test_an_integer_that_would_wrap_beside_a_tensor(taker):
    refused_by_keras = {
        "lookup": "cannot mix tensors and non-tensors",
        "layer": "Only input tensors may be passed",
        "layer of records": "Only input tensors may be passed",
    }
    message = refused_by_keras.get(taker, r"4294967297 in .* would become 1, .*int32")
    with pytest.raises(ValueError, match=message):
        TAKERS[taker]([tf.constant(1), 2**32 + 1])


@pytest.mark.parametrize(
    "x",
    [
        [tf.constant(255, tf.uint8), -1],
        [tf.constant([1]), np.array([1.5])],
        [tf.constant([True]), np.array([2])],
        [tf.constant(2.0**24), 2**24 + 1],
        [tf.constant(TIMES[:1]), np.array(TIMES[1:])],
    ],
)
def test_other_casts_to_the_dtype_of_a_tensor(x):
    with pytest.raises(ValueError, match="as the tensors beside it are"):
        tf_unique.unique_v2(x)


def test_data_beside_a_tensor_may_round_but_not_wrap():
    rounded = tf_unique.unique_reduce([1, 2], [tf.constant(1.0), np.float64(0.1)])
    assert_same_bits(rounded.reduced, np.float32([1, 0.1]))
    with pytest.raises(ValueError, match="4294967297 in data would become 1,"):
        tf_unique.unique_reduce([1, 2], [tf.constant(1), 2**32 + 1])


def test_lists_that_lose_no_key():
    beside = [tf.constant(1.0), 0.1, 1, np.float64(NAN), np.int64(3)]
    assert_same_bits(unique(beside).y, np.float32([1, 0.1, NAN, 3]))
    x = [0.1, 1700000001.0, 0.1, NAN, NAN, -0.0, 0, 0.0]
    assert_same_bits(unique(x), unique(np.float32(x)))
    assert lists(unique(np.array(TIMES)).y) == TIMES
    assert lists(Vocabulary(tf.float64).add(TIMES).idx) == [0, 1]
    # Data are not keys.
    assert tf_unique.unique_reduce([1, 2], TIMES).reduced.dtype == tf.float32


@pytest.mark.parametrize(
    "taker", [Vocabulary(tf.float32).add, Lookup(key_dtype="float32")]
)
def test_an_integer_that_a_vocabulary_would_round(taker):
    with pytest.raises(ValueError, match=r"16777217 in x would become 16777216\.0"):
        taker([2**24 + 1])


def test_an_integer_that_the_first_batch_of_a_lookup_would_round():
    with pytest.raises(ValueError, match=r"16777217 in x would become 16777216\.0"):
        Lookup()([2**24 + 1, 0.5])


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, pl.DataFrame])
def test_a_data_frame_is_records(table):
    frame = table({"id": IDS, "score": [0.5, 0.5, 0.5]})
    assert lists(unique(frame).y) == {"id": IDS[:2], "score": [0.5, 0.5]}
    assert lists(duplicated(frame)) == [False, False, True]
    for records in (frame, {"id": frame["id"], "score": tf.zeros([3])}):
        assert lists(Unique()(records).idx) == [0, 1, 0]
    assert lists(tf_unique.index_of(frame, frame)) == [0, 1, 0]
    assert (
        lists(tf_unique.unique_reduce([1, 2, 2], frame, "first").reduced["id"])
        == IDS[:2]
    )
    vocabulary = Vocabulary({"id": tf.int64, "score": tf.float64})
    assert lists(vocabulary.add(frame).idx) == [0, 1, 0]
    for call in (tf_unique.unique_per_row, Vocabulary(tf.float64).add):
        with pytest.raises(ValueError, match="x must be one array"):
            call(frame)


def test_columns_named_by_numbers_sort_before_those_named_by_text():
    frame = dict(pd.DataFrame({"a": [1, 2, 1], 0: [4, 3, 4]}))
    assert lists(unique(frame, sorted=True).idx) == [1, 0, 1]
    assert lists(unique(frame, size=2).idx) == [0, 1, 0]


PAIRS = [[2**60 + 1, 1], [2**60 + 2, None]]
WITH_HOLES = {
    "masked": (np.ma.array(IDS, mask=[0, 1, 0]), "masked elements.*filled"),
    "masked floats": (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked elements"),
    "Int64": (pd.Series([2**60, None], dtype="Int64"), "position 1.*fillna"),
    "boolean": (pd.Series([True, None], dtype="boolean"), "position 1.*fillna"),
    "category": (pd.Series([2**60, None], dtype="category"), "position 1"),
    "arrow": (pa.array([2**60, None]), "position 1"),
    "arrow categories": (categories(["x", None]), "position 1"),
    "arrow categories of ids": (categories([2**60, None]), "position 1"),
    "arrow lists": (pa.array(PAIRS), "position 1"),
    "arrow lists of lists": (pa.array([[pair] for pair in PAIRS]), "position 1"),
    "polars": (pl.Series([2**60, None]), "position 1"),
    "polars lists": (pl.Series(PAIRS), "position 1"),
    "polars structs": (pl.Series([{"id": i, "x": 0.5} for i in IDS]), "structs.*dict"),
    "text": (
        pd.read_csv(io.StringIO("a,b\nx,1\n,2"))["a"],
        r"position 1.*fillna\(''\)",
    ),
    "text first": (pd.Series([NAN, "x"]), "position 0"),
    "string": (pd.Series(["x", None], dtype="string"), "position 1"),
    "list": (["x", None], "position 1"),
    "dates": (pd.to_datetime(pd.Series(["2020-01-01"])), "dates.*int64"),
    "zones": (pd.to_datetime(pd.Series(["2020-01-01"]), utc=True), "dates.*int64"),
    "durations": (np.timedelta64(1, "s")[None], "dates or times"),
    "python dates": ([datetime.date(2020, 1, 1)], "dates or times"),
}


@pytest.mark.parametrize("kind", WITH_HOLES)
def test_an_error_names_the_column_and_the_cause(kind):
    column, message = WITH_HOLES[kind]
    record, spec = {"user": column}, {"user": tf.string}
    is_column = not isinstance(column, (list, np.ndarray))
    assert not is_column or all(isin(record, record))  # It returns no keys.
    for call in (
        lambda x: tf.function(lambda: unique(x))(),
        *([] if is_column else [lambda x: isin(x, x)]),
        Vocabulary(spec).add,
        lambda x: tf_unique.unique_reduce(np.arange(len(column)), x, "first"),
    ):
        with pytest.raises(ValueError, match=rf"\['user'\] .*{message}"):
            call(record)


@each_taker
@pytest.mark.parametrize(
    "kind", ["masked", "Int64", "text", "dates", "arrow categories"]
)
def test_every_function_refuses_them(taker, kind):
    if taker in ("duplicated", "isin") and kind != "masked":  # They return no keys.
        assert {*lists(TAKERS[taker](WITH_HOLES[kind][0]))} == {taker == "isin"}
        return
    with pytest.raises(ValueError, match=r"masked|missing value|dates"):
        TAKERS[taker](WITH_HOLES[kind][0])


@pytest.mark.parametrize(
    "column",
    [
        np.ma.array(IDS),
        pd.Series(IDS, dtype="Int64"),
        pd.Series(IDS, dtype="category"),
        pd.Series(IDS, dtype=object),
        pd.Index(IDS),
        pa.chunked_array([IDS]),
        categories(IDS),
        pl.Series(IDS),
    ],
    ids=lambda column: type(column).__name__,
)
def test_with_no_hole_they_convert_exactly(column):
    assert lists(unique(column).y) == IDS[:2]


@pytest.mark.parametrize("column_of", [pa.array, pl.Series])
def test_lists_with_no_hole_convert_exactly(column_of):
    column = column_of([[each, 1] for each in IDS])
    assert tf_unique.unique_v2(column, 0).y.to_list() == [[IDS[0], 1], [IDS[1], 1]]


def numpy_strings(texts):
    pytest.importorskip("numpy", minversion="2")
    return np.array(texts, np.dtypes.StringDType())


@pytest.mark.parametrize("column_of", [pd.Series, pa.array, pl.Series, numpy_strings])
def test_text_keeps_its_last_byte(column_of):
    assert lists(unique(column_of(["a", "a\0"])).y) == [b"a", b"a\0"]


@pytest.mark.parametrize(
    "column_of",
    [lambda x: pd.Series(x, dtype="Float64"), pa.array, categories, pl.Series],
)
def test_a_hole_among_floats_is_nan(column_of):
    column = column_of([None, 1.0, None])
    assert lists(duplicated(column)) == [False, False, True]
    assert lists(Vocabulary(tf.float64).add([column]).idx) == [[0, 1, 0]]


def test_nans_are_repeats_where_they_are_in_pandas():
    x = [NAN, 1.0, -NAN]
    assert lists(duplicated(x)) == pd.Series(x).duplicated().tolist()
    assert lists(Vocabulary(tf.float32).add(x).idx) == [0, 1, 0]
    assert lists(Lookup(9)(x, training=True)) == [1, 2, 1]
    assert len([*tf_unique.drop_duplicates(tf.data.Dataset.from_tensor_slices(x))]) == 2
    assert lists(unique(x).idx) == [0, 1, 2]
    assert lists(isin(x, x)) == [False, True, False]
