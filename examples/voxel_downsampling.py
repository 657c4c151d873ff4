"""Replaces the points in each voxel by their centroid."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

import tf_unique

VOXEL_SIZE = 0.05


@tf.function
def downsample(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the occupied voxels, and the centroid of each."""
    cells = tf.cast(tf.floor(points / VOXEL_SIZE), tf.int32)
    voxels, idx, count = tf_unique.unique_with_counts_v2(cells, axis=0)
    sums = tf.math.unsorted_segment_sum(points, idx, tf.size(count))
    return voxels, sums / tf.cast(count, points.dtype)[:, None]


def main() -> None:
    directions = np.random.default_rng(0).normal(size=[500_000, 3])
    sphere = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    voxels, centroids = downsample(tf.constant(sphere))
    np.testing.assert_array_equal(np.floor(centroids / VOXEL_SIZE), voxels)
    print(f"{len(sphere)} points became {len(voxels)}, each inside its own voxel.")


if __name__ == "__main__":
    main()
