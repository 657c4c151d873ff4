"""Replaces the points in each voxel by their centroid, and finds its neighbours."""

from __future__ import annotations

import itertools

import numpy as np
import tensorflow as tf

import tf_unique

VOXEL_SIZE = 0.05
OFFSETS = [*itertools.product([-1, 0, 1], repeat=3)]


@tf.function
def downsample(points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the occupied voxels, and the centroid of each."""
    cells = tf.cast(tf.floor(points / VOXEL_SIZE), tf.int32)
    voxels, _, _, centroids = tf_unique.unique_reduce(cells, points, "mean", axis=0)
    return voxels, centroids


@tf.function
def neighbour_map(voxels: tf.Tensor) -> tf.Tensor:
    """Returns the place of each voxel's 27 neighbours, or -1 for an empty one.

    A sparse convolution gathers its input by this map.
    """
    return tf_unique.index_of(voxels[:, None] + OFFSETS, voxels, axis=0)


def main() -> None:
    directions = np.random.default_rng(0).normal(size=[500_000, 3])
    sphere = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    voxels, centroids = downsample(tf.constant(sphere))
    np.testing.assert_array_equal(np.floor(centroids / VOXEL_SIZE), voxels)
    print(f"{len(sphere)} points became {len(voxels)}, each inside its own voxel.")

    places = neighbour_map(voxels).numpy()
    own, offset = np.nonzero(places >= 0)
    steps = voxels.numpy()[places[own, offset]] - voxels.numpy()[own]
    np.testing.assert_array_equal(steps, np.array(OFFSETS)[offset])
    print(f"A voxel has {len(own) / len(voxels) - 1:.1f} of 26 neighbours on average.")


if __name__ == "__main__":
    main()
