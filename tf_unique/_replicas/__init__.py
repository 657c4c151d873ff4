"""Unique over all replicas of a `tf.distribute` strategy."""
