"""Frames of every Arrow type, with holes, against pandas and Python's own values."""

import datetime
import decimal
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import run_python

import tf_unique
from tf_unique import duplicated, unique

NAN = float("nan")
DAY, MOMENT = datetime.date(1970, 1, 1), datetime.datetime(1970, 1, 1)
TEXTS, BYTES = ["", "a", "a\0", "é" * 40], [b"\0\0", b"\0\xff", b"ab"]
SCALARS = [
    (pa.null(), [None]),
    (pa.bool_(), [False, True]),
    *((kind, [0, 1, -1]) for kind in (pa.int8(), pa.int16(), pa.int32())),
    *((kind, [0, 1, 255]) for kind in (pa.uint8(), pa.uint16(), pa.uint32())),
    *((kind, [0, 2**60, 2**60 + 1]) for kind in (pa.int64(), pa.uint64())),
    *((kind, [0.0, -0.0, 1.5, NAN]) for kind in (pa.float32(), pa.float64())),
    (pa.float16(), [*np.float16([0, -0.0, 1.5, NAN])]),
    *((kind, TEXTS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, BYTES) for kind in (pa.binary(), pa.binary(2), pa.binary_view())),
    *((kind, [DAY, DAY.replace(day=2)]) for kind in (pa.date32(), pa.date64())),
    *((kind, [0, 1, 7]) for kind in (pa.time32("s"), pa.time64("us"))),
    *((kind, [0, 1, -1]) for kind in (pa.timestamp("ns", "UTC"), pa.duration("ms"))),
    (pa.month_day_nano_interval(), [(0, 0, 0), (1, 0, 0), (0, 0, 1)]),
    *(
        (kind, [decimal.Decimal(n) for n in ("0", "0.01", "1e20")])
        for kind in (pa.decimal128(30, 2), pa.decimal256(60, 2))
    ),
]


@st.composite
def types(draw, depth=0):
    """Returns a type, and values of it."""
    form = draw(st.sampled_from(["plain"] * 3 + ["list", "fixed", "struct", "map"]))
    if form == "plain" or depth == 2:
        return draw(st.sampled_from(SCALARS))
    kind, values = draw(types(depth + 1))
    a, b = values[0], values[-1]
    if form == "list":
        make = draw(st.sampled_from([pa.list_, pa.large_list]))
        return make(kind), [[], [a], [b], [None], [a, b], [a, None]]
    if form == "fixed":
        return pa.list_(kind, 2), [[a, b], [b, a], [a, None]]
    if form == "map":
        return pa.map_(pa.string(), kind), [[], [("k", a)], [("k", b)], [("l", a)]]
    fields = [("double_id", kind), ("n", pa.int8())]
    return pa.struct(fields), [(a, 0), (b, 0), (None, None), (a, 1)]


@st.composite
def columns(draw, rows):
    """Returns a column in chunks that are slices, and may be encoded."""
    kind, values = draw(types())
    cells = st.sampled_from(values + [None] * draw(st.booleans()))
    cuts = sorted(draw(st.lists(st.integers(0, rows), max_size=2)))
    can_encode = kind in (pa.string(), pa.int64(), pa.float64(), pa.date32())
    encode, chunks = can_encode and draw(st.booleans()), []
    for length in np.diff([0, *cuts, rows]):
        size = int(length) + 2
        chunk = pa.array(draw(st.lists(cells, min_size=size, max_size=size)), kind)
        if encode:  # Each chunk has categories of its own, with repeats and holes.
            chunk = pa.DictionaryArray.from_arrays(np.int8(range(size)), chunk)
        chunks.append(chunk[1:-1])
    return pa.chunked_array(chunks)


def as_key(value, kind):
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if value is None or value != value:
        return None
    if pa.types.is_map(kind):
        return tuple((key, as_key(item, kind.item_type)) for key, item in value)
    if pa.types.is_struct(kind):
        return tuple(as_key(value[field.name], field.type) for field in kind)
    is_list = isinstance(value, list)
    return tuple(as_key(each, kind.value_type) for each in value) if is_list else value


def marks(result):
    return result.numpy().tolist()


@settings(max_examples=10 * settings().max_examples)
@given(
    st.data(), st.sampled_from([12, 1, 0]), st.sampled_from(["first", "last", "none"])
)
def test_drawn_tables(data, rows, keep):
    given = data.draw(st.lists(columns(rows), min_size=1, max_size=2))
    table = pa.table(given, names=["a"] * len(given))
    keys = [[as_key(value, c.type) for value in c.to_pylist()] for c in given]
    records = [*zip(*keys)]  # pandas is no reference here, as it cuts text at a NUL.
    expected = [
        (keep != "last" and record in records[:at])
        or (keep != "first" and record in records[at + 1 :])
        for at, record in enumerate(records)
    ]
    way = data.draw(st.sampled_from(["eager"] * 8 + ["graph", "portable"]))
    call = {"graph": tf.function, "portable": tf_unique.portable()}.get(
        way, lambda f: f
    )
    assert marks(call(lambda: duplicated(table, keep=keep))()) == expected
    cut = data.draw(st.integers(0, rows))
    places = [records.index(r) if r in records[:cut] else -1 for r in records]
    assert marks(call(lambda: tf_unique.index_of(table, table[:cut]))()) == places


@pytest.mark.parametrize(
    "kind, row",
    [
        (pa.map_(pa.string(), pa.null()), [("k", None), ("l", None)]),
        (pa.large_list(pa.null()), [None, None]),
    ],
    ids=str,
)
def test_chunks_whose_items_are_of_type_null(kind, row):
    chunk = pa.array([row, row[:1], row, row[:1]], kind)
    column = pa.chunked_array([chunk[1:1], chunk[1:3], chunk[3:]])
    assert marks(duplicated(pa.table({"a": column}))) == [False, False, True]


PANDAS_COLUMNS = {
    "text": pd.read_csv(io.StringIO("a,b\nx,1\n,2\ny,3"))["a"],
    "objects": pd.Series(["", None, "x"], dtype=object),
    "object floats": pd.Series([1700000001.0, 1700000002.0, None], dtype=object),
    "object dates": pd.Series([DAY, None, DAY.replace(day=2)]),
    "category": pd.Series(["x", None, "y"], dtype="category"),
    "ids as categories": pd.Series([2**60, None, 2**60 + 1], dtype="Int64").astype(
        "category"
    ),
    "Int64": pd.Series([0, None, 2**60], dtype="Int64"),
    "boolean": pd.Series([False, None, True], dtype="boolean"),
    "floats": pd.Series([0.0, NAN, -0.0]),
    "complex": pd.Series([1j, 1, 0]),
    "dates": pd.Series([MOMENT, pd.NaT, pd.Timestamp(1)]),
    "zones": pd.to_datetime(pd.Series([0, None, 1]), utc=True),
    "durations": pd.to_timedelta(pd.Series([0, None, 1])),
    "periods": pd.Series(pd.PeriodIndex(["1970-01", None, "1970-02"], freq="M")),
    "intervals": pd.Series([pd.Interval(0, 1), None, pd.Interval(0, 2)]),
    "bins": pd.cut(pd.Series([1, 9, 5]), [0, 2, 6]),
    "decimals": pd.Series([decimal.Decimal("1.0"), decimal.Decimal("1.00"), None]),
    "tuples": pd.Series([(1, 2), (1,), ()]),
    "sparse": pd.Series([0, 1, 0], dtype=pd.SparseDtype(int)),
    "excel": pd.Series([1, "6b", "1"]),
    "text and bytes": pd.Series(["a", b"a", None]),
    "date and times": pd.Series([DAY, MOMENT.replace(hour=1), MOMENT.replace(hour=2)]),
    "times in tuples": pd.Series([(DAY, MOMENT.replace(hour=h)) for h in range(3)]),
    "nanoseconds in tuples": pd.Series([(pd.Timestamp(n),) for n in range(3)]),
    "mixed tuples": pd.Series([("a", 1), ("a", "1"), ("a", NAN)]),
    "mixed categories": pd.Series(
        [DAY, MOMENT.replace(hour=1), MOMENT.replace(hour=2)], dtype="category"
    ),
    "large integers": pd.Series([2**70, 2**70 + 1, 0.5]),
}


@given(st.lists(st.sampled_from(sorted(PANDAS_COLUMNS)), max_size=3), st.randoms())
@settings(max_examples=5 * settings().max_examples)
def test_drawn_frames(names, random):
    drawn = [
        PANDAS_COLUMNS[name].take(random.choices(range(3), k=12)).reset_index(drop=True)
        for name in names
    ]
    frame = (
        pd.concat(drawn, axis=1, keys=["a", "a", 0][: len(names)])
        if names
        else pd.DataFrame()
    )
    expected = frame.set_axis(range(len(names)), axis=1).duplicated().tolist()
    assert marks(duplicated(frame)) == expected
    if len(names) == 1:
        assert marks(duplicated(drawn[0], axis=0)) == expected
        assert marks(duplicated(drawn[0])) == expected
    if names:
        assert marks(tf_unique.index_of(frame, frame) != tf.range(12)) == expected


def test_a_polars_frame_with_holes():
    frame = pl.DataFrame(
        {
            "day": [DAY, None, None, DAY],
            "text": ["a", None, None, "b"],
            "ids": [[1], [], [], None],
        }
    ).with_columns(kind=pl.col("text").cast(pl.Categorical))
    assert marks(duplicated(frame)) == [False, False, True, False]


def test_ids_in_a_field_with_a_floats_name_stay_apart():
    kind = pa.list_(pa.field("double_id", pa.int64()))
    column = pa.array([[2**60 + 1, None], [2**60 + 2, None]], kind)
    assert marks(duplicated({"a": column})) == [False, False]
    with pytest.raises(ValueError, match="missing value at position 0"):
        unique({"a": column})


@pytest.mark.parametrize(
    "name",
    ["periods", "intervals", "bins", "decimals", "dates", "excel", "text and bytes"],
)
def test_functions_that_return_keys_refuse_what_no_tensor_holds(name):
    column = PANDAS_COLUMNS[name].dropna()
    with pytest.raises(ValueError, match=r"x\['a'\].*index_of\(keys, keys\)"):
        unique({"a": column})
    with pytest.raises(ValueError, match="has 2 named 'a'"):
        unique(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def lists(structure):
    return tf.nest.map_structure(
        lambda t: t.to_list() if hasattr(t, "to_list") else marks(t), structure
    )


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, pl.DataFrame])
@pytest.mark.parametrize("way", ["eager", "graph", "portable", "sized"])
def test_the_keys_of_text_categories_and_lists(table, way):
    texts, words = ["b" * 30, "", "b" * 30], [["x"], [], ["x"]]
    kinds = pa.array(["y", "z", "y"]).dictionary_encode()
    kinds = kinds.to_pandas() if table is pd.DataFrame else kinds
    frame = table({"text": texts, "kind": kinds, "words": words, "id": [7, 5, 7]})
    call = {"graph": tf.function, "portable": tf_unique.portable()}.get(
        way, lambda f: f
    )
    y, idx = call(lambda: unique(frame, size=2 if way == "sized" else None))()
    assert lists(y) == {
        **{"text": [b"b" * 30, b""], "kind": [b"y", b"z"]},
        **{"words": [[b"x"], []], "id": [7, 5]},
    }
    assert marks(idx) == marks(tf_unique.index_of(frame, frame)) == [0, 1, 0]


@pytest.mark.parametrize("column_of", [pd.Series, pa.array, pl.Series])
def test_a_column_of_lists(column_of):
    uneven, even = column_of([[6, 2], [], [6, 2]]), column_of([[6, 2]])
    assert lists(tf_unique.unique_v2(uneven, 0).y) == [[6, 2], []]
    assert lists(duplicated(uneven)) == [[False, False], [], [True, True]]
    assert tf_unique.unique_v2(even, 0).y.dtype == tf.int64
    assert tf_unique.unique_v2(even, 0).y.to_list() == [[6, 2]]
    assert lists(tf_unique.isin(uneven, even, 0)) == [True, False, True]
    assert lists(tf_unique.Vocabulary(tf.int64).add(uneven).idx) == [[0, 1], [], [0, 1]]


def test_bad_offsets_and_codes_are_errors():
    offsets = pa.py_buffer(np.int32([0, 3, 1, 3]))
    text = pa.Array.from_buffers(pa.string(), 3, [None, offsets, pa.py_buffer(b"abc")])
    with pytest.raises(tf.errors.InvalidArgumentError, match="must not decrease"):
        duplicated(text)
    kinds = pa.DictionaryArray.from_arrays(np.int8([0, 5]), ["a"], safe=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match="category or row must be"):
        unique(kinds)


@pytest.mark.slow
def test_pyarrow_is_imported_only_for_a_table():
    run_python(
        """
        import sys
        sys.modules.update(pandas=None)  # Keras would import it, and it pyarrow.
        import tf_unique
        tf_unique.duplicated({"a": ["x", "x"]})
        assert "pyarrow" not in sys.modules
        """
    )


@pytest.mark.slow
@pytest.mark.release
def test_text_of_over_two_gibibytes():
    chunk = pa.array(["a" * 2**29, "b" * 2**29])
    column = pa.chunked_array([chunk, pa.array(["c"]), chunk])
    assert marks(duplicated(column)) == [False, False, False, True, True]
