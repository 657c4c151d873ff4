"""What the model of every_op.py gives. This file must not import tf_unique."""

import tensorflow as tf

INPUT = [[3.0, 1.0, 3.0, 2.0], [2.0, 2.0, 2.0, 1.0]]
OUTPUTS = {
    "strings": [b"3", b"1", b"2"],
    "columns": (
        [[3, 1, 2, -1], [2, 2, 1, -1]],
        [0, 1, 3, 0],
        [0, 1, 0, 2],
        [2, 1, 1, 0],
    ),
    "sorted": [1, 2, 3],
    "runs": [1, 1, 1, 4, 1],
    "rows": ([1, 2, 3, 1, 2], [0, 3, 5], [[2, 0, 2, 1], [1, 1, 1, 0]]),
    "ragged": [2, 1, 1, 3],
}


def check(model):
    outputs = model.run(tf.constant(INPUT))
    assert tf.nest.map_structure(lambda t: t.numpy().tolist(), outputs) == OUTPUTS
