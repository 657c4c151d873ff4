"""accelerate_builtins() cannot be undone, so it runs in a process of its own.

Stock kernels split the two zeros of float16, which shows whose kernel ran.
"""

import numpy as np
import pytest
import tensorflow as tf
from processes import run_python


@pytest.mark.medium
def test_every_way_to_a_stock_op_reaches_our_kernels(tmp_path):
    run_python(
        """
        import sys
        import numpy as np, pytest, tensorflow as tf, tf_unique

        zeros = tf.constant(np.float16([0.0, -0.0, 1.0]))
        module = tf.Module()
        module.ids = tf.function(
            lambda x: tf.unique(x).idx, input_signature=[tf.TensorSpec([None], tf.half)]
        )
        tf.saved_model.save(module, sys.argv[1])
        tf_unique.accelerate_builtins()
        tf_unique.accelerate_builtins()

        for out_idx in (tf.int32, tf.int64):
            for result in (
                tf.unique(zeros, out_idx),
                tf.unique_with_counts(zeros, out_idx),
                tf.raw_ops.UniqueV2(x=zeros[None], axis=[-1], out_idx=out_idx),
                tf.raw_ops.UniqueWithCountsV2(x=zeros, axis=[], out_idx=out_idx),
            ):
                assert result.idx.dtype == out_idx
                assert result.idx.numpy().tolist() == [0, 0, 1]
                assert len(result) == 2 or result[2].numpy().tolist() == [2, 1]
        dataset = tf.data.Dataset.from_tensors(zeros).map(lambda x: tf.unique(x).idx)
        loaded = tf.saved_model.load(sys.argv[1])
        for idx in (module.ids(zeros), loaded.ids(zeros), next(iter(dataset))):
            assert idx.numpy().tolist() == [0, 0, 1]

        assert tf.unique(["a", "b", "a"]).y.numpy().tolist() == [b"a", b"b"]
        ids = tf.sparse.from_dense(tf.constant([[1, 2], [2, 2]], tf.int64))
        sums = tf.nn.embedding_lookup_sparse(tf.eye(3), ids, None, combiner="sum")
        assert sums.numpy().tolist() == [[0, 1, 1], [0, 0, 2]]
        with pytest.raises(tf.errors.InvalidArgumentError, match="1-D"):
            tf.unique([[1]])
        with pytest.raises(tf.errors.OpError):  # Stock TensorFlow lacks this dtype.
            tf.unique([1j])
        """,
        tmp_path,
    )


def test_importing_alone_changes_nothing():
    with tf.device("CPU:0"):
        assert tf.unique(np.float16([0.0, -0.0])).idx.numpy().tolist() == [0, 1]


@pytest.mark.medium
def test_y_keeps_its_values_when_a_reference_variable_changes():
    run_python(
        """
        import tensorflow as tf, tf_unique
        tf_unique.accelerate_builtins()
        v1 = tf.compat.v1
        with tf.Graph().as_default(), v1.Session() as session:
            v = v1.Variable([1, 2, 3], use_resource=False)
            ys = [f(v).y for f in (tf.unique, tf.unique_with_counts, tf_unique.unique)]
            ys.append(tf_unique.unique_consecutive(v).y)
            with tf.control_dependencies(ys):
                change = v1.assign_add(v, [10, 10, 10])
            session.run(v.initializer)
            for y in session.run([ys, change])[0]:
                assert y.tolist() == [1, 2, 3], y
        """
    )
