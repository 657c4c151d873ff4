"""A model that uses every op. Run this file to store it in a folder."""

import sys

import tensorflow as tf

import tf_unique


class EveryOp(tf.Module):
    def __init__(self):
        # Not a decorator, so that each instance is traced afresh.
        self.run = tf.function(every_op, input_signature=[tf.TensorSpec([None, None])])


def every_op(x):
    rows = tf_unique.unique_per_row(x, sorted=True)
    ragged = tf_unique.unique_per_row(tf.RaggedTensor.from_tensor(x, padding=1.0))
    return {
        "strings": tf_unique.unique(tf.strings.as_string(x[0], precision=0)).y,
        "columns": tuple(tf_unique.unique_all(x, 1, tf.int64, size=4, fill_value=-1)),
        "sorted": tf_unique.unique_values(
            x, sorted=True, equal_nan=True, algorithm="sort"
        ),
        "runs": tf_unique.unique_consecutive(x).count,
        "rows": (rows.y.values, rows.y.row_splits, rows.idx),
        "ragged": ragged.count.values,
    }


if __name__ == "__main__":
    tf.saved_model.save(EveryOp(), sys.argv[1])
