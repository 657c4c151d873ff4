"""With axis=None, a ragged tensor goes straight into each function."""

import pytest
import tensorflow as tf

import tf_unique

IDX = [[0, 1], [], [2, 0, 0]]


def tokens():
    return tf.strings.split(["to be", "", "or to to"])


@pytest.mark.parametrize(
    ("function", "field", "expected"),
    [
        (tf_unique.unique_v2, "idx", IDX),
        (tf_unique.unique_with_counts_v2, "idx", IDX),
        (tf_unique.unique_all, "inverse_indices", IDX),
        (tf_unique.unique_across_replicas, "idx", IDX),
        (tf_unique.unique_consecutive, "idx", [[0, 1], [], [2, 3, 3]]),
        (tf_unique.unique_groups, "idx", IDX),
        (tf_unique.unique_groups, "positions", [[0, 3, 4], [1], [2]]),
    ],
)
def test_idx_has_the_form_of_x(run_or_lower, function, field, expected):
    assert getattr(run_or_lower(function, tokens()), field).to_list() == expected


def test_values_of_a_deeper_tensor(run_or_lower):
    x = tf.ragged.constant([[[[1, 2]], []], [[[2, 3], [1, 1]]]], ragged_rank=2)
    assert run_or_lower(tf_unique.unique_values, x).numpy().tolist() == [1, 2, 3]
    idx = run_or_lower(tf_unique.unique_v2, x).idx
    assert idx.to_list() == [[[[0, 1]], []], [[[1, 2], [0, 0]]]]


def test_lookups(run_or_lower):
    keys = tf.ragged.constant([["or"], ["to"]])
    places = run_or_lower(tf_unique.index_of, tokens(), keys=keys)
    assert places.to_list() == [[1, -1], [], [0, 1, 1]]
    found = run_or_lower(tf_unique.isin, tokens(), keys=["be"])
    assert found.to_list() == [[False, True], [], [False] * 3]


def test_ragged_data(run_or_lower):
    weights = tf.ragged.constant([[1, 2], [], [4, 8, 16]])
    result = run_or_lower(tf_unique.unique_reduce, tokens(), data=weights)
    assert (result.idx.to_list(), result.reduced.numpy().tolist()) == (IDX, [25, 2, 4])


@pytest.mark.parametrize("rows", [[[1], [2], [3, 4, 5]], [[1, 2], [3, 4, 5]], None])
def test_data_with_other_rows(run_or_lower, rows):
    data = tf.ragged.constant(rows) if rows else [1, 2, 3, 4, 5]
    errors = (ValueError, tf.errors.InvalidArgumentError)
    with pytest.raises(errors, match="data must have the leading dimensions of idx"):
        run_or_lower(tf_unique.unique_reduce, tokens(), data=data)


def test_an_inner_axis_is_refused():
    with pytest.raises(TypeError, match="needs axis=None, or a constant 0"):
        tf_unique.unique_v2(tokens(), axis=1)


def test_every_job_in_a_dataset():
    def jobs(lines):
        words = tf.strings.split(lines)
        letters = tf_unique.unique_reduce(words, tf.strings.length(words)).reduced
        return (
            letters,
            tf_unique.unique_groups(words).positions,
            tf_unique.index_of(words, ["or"]).values,
            tf_unique.unique_per_row(words, size=1).count,
        )

    lines = tf.data.Dataset.from_tensor_slices(["to be", "", "or to to"])
    letters, positions, places, count = next(iter(lines.batch(3).map(jobs)))
    assert positions.to_list() == [[0, 3, 4], [1], [2]]
    assert [t.numpy().tolist() for t in (letters, places, count)] == [
        [6, 2, 2],
        [-1, -1, 0, -1, -1],
        [[1], [0], [1]],
    ]
