"""Unique over all replicas of a `tf.distribute` strategy."""

from tf_unique._replicas.merge import run

__all__ = ["run"]
