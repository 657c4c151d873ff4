"""The lowering hashes slices. That is rarely fooled, and changes no result if it is."""

import itertools

import numpy as np
import pytest
import reference
import tensorflow as tf
from routes import ROUTES
from tflite import BUILTINS, convert, run

import tf_unique
from tf_unique._backends.stock_ops import numbering
from tf_unique._backends.stock_ops.row_hashes import hash_rows

ROWS = np.int64([[1, 2, 3], [3, 2, 1], [1, 2, 3], [0, 0, 7], [2, 2, 2], [3, 2, 1]])


@pytest.fixture
def weak_hash(monkeypatch):
    monkeypatch.setattr(numbering, "hash_rows", lambda codes: tf.reduce_sum(codes, 1))


@pytest.mark.parametrize("route", [name for name in ROUTES if "portable" in name])
def test_collisions(weak_hash, route):
    actual = ROUTES[route](tf_unique.unique_all, ROWS, axis=0)
    reference.assert_same_bits(actual, reference.unique_all(ROWS, 0))


def test_collisions_in_tflite(weak_hash):
    model = convert(lambda x: tf_unique.unique_all(x, 0), ROWS, BUILTINS)
    reference.assert_same_bits(run(model, x=ROWS), reference.unique_all(ROWS, 0))


@pytest.mark.parametrize("shift", [0, 30, 61])
@pytest.mark.parametrize(
    "rows",
    [np.eye(1000, dtype=np.int64), np.int64([*itertools.product(range(4), repeat=7)])],
    ids=["one-hot", "grid"],
)
def test_regular_rows_do_not_collide(rows, shift):
    assert len(np.unique(hash_rows(tf.constant(rows << shift)))) == len(rows)
