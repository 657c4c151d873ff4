"""What the model of every_op.py gives. This file must not import tf_unique."""

import tensorflow as tf

INPUT = [[3.0, 1.0, 3.0, 2.0], [2.0, 2.0, 2.0, 1.0]]
RUN = {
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
JOBS = {
    "reduced": (
        [4, 6, 10, 0],
        [2, 3, 2.5, 0],
        [1, 2, 1, 0],
        [3, 4, 4, 0],
        [1, 2, 4, 0],
        [3, 4, 3, 0],
    ),
    "groups": ([0, 2, 1, 7, 3, 4, 5, 6], [0, 2, 4, 8]),
    "places": [[1, -1, 1, 0], [0, 0, 0, -1]],
    "id places": [[1, -1, 1, 0], [0, 0, 0, -1]],
    "pairs": [[[3, 1], [3, 2], [9, 9]], [[2, 2], [2, 1], [9, 9]]],
}
NAN = float("nan")
FIRST_VISITS = {
    "user": [b"ann", b"\0" * 30, b"ann"],
    "place": [[NAN, 0.0], [1.0, 2.0], [NAN, -0.0]],
}
NEXT_VISITS = {
    "user": [b"bo", b"ann", b"cy", b"di"],
    "place": [[1.0, 2.0], [NAN, 0.0], [1.0, 2.0], [1.0, 2.0]],
}
VISIT = {
    "before": [-1, 0, -1, -1],
    "idx": [2, 0, 3, -1],
    "is_first": [True, False, True, False],
    "size": 4,
    "users": [b"ann", b"\0" * 30, b"bo", b"cy"],
    "counts": [3, 1, 1, 1],
}


def check_visit(visit):
    """`visit` is that of a Visits that is as it was made."""
    outputs = visit(**{name: tf.constant(x) for name, x in NEXT_VISITS.items()})
    assert tf.nest.map_structure(lambda t: t.numpy().tolist(), outputs) == VISIT


def check(model, op_format=2):
    functions = {"run": RUN, "jobs": JOBS} if op_format >= 2 else {"run": RUN}
    for name, expected in functions.items():
        outputs = getattr(model, name)(tf.constant(INPUT))
        assert tf.nest.map_structure(lambda t: t.numpy().tolist(), outputs) == expected
    if op_format >= 3:
        check_visit(model.visits.visit)
    if op_format >= 4:
        outputs = tf.nest.map_structure(
            lambda t: t.numpy().tolist(), model.streams.run()
        )
        assert outputs == {
            "keys": [b"c", b"a"],
            "counts": [1, 2],
            "records": [0, 1, 0],
            "firsts": [7, 5, 9, 4],
        }
    if op_format >= 5:
        outputs = model.sequences.run()
        assert tf.nest.map_structure(lambda t: t.numpy().tolist(), outputs) == {
            "values": [6, 2, 6, 9],
            "rows": [1, 0, 1, 2, 3],
            "pairs": [1, 0, 1],
            "batch": [2, 0, 1],
        }


def check_step(step):
    """`step` is that of a Training that is as it was made."""
    assert tf.nest.map_structure(lambda t: t.numpy().tolist(), step()) == {
        "pooled": [[12]],
        "of weights": [[4, 4, 0]],
        "table": [1, 2, 3.5],
    }
