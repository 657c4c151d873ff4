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
    voxels, _, _, centroids = tf_unique.unique_reduce(cells, points, "mean", axis=0)
    return voxels, centroids


def main() -> None:
    directions = np.random.default_rng(0).normal(size=[500_000, 3])
    sphere = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    voxels, centroids = downsample(tf.constant(sphere))
    np.testing.assert_array_equal(np.floor(centroids / VOXEL_SIZE), voxels)
    print(f"{len(sphere)} points became {len(voxels)}, each inside its own voxel.")


if __name__ == "__main__":
    main()
