"""Describes the ops and the public functions. Run this file to print them."""

import inspect
import json

import tensorflow as tf
from google.protobuf import json_format

import tf_unique


def describe_ops():
    graph = tf.Graph()
    names = ["Unique", "UniqueV2", "UniqueConsecutive", "UniquePerRow"]
    names += ["Reduce", "Positions", "IndexOf", "PlainUnique"]
    definitions = [graph.op_def_for_type(f"TfUnique>{name}") for name in names]
    return {op.name: json_format.MessageToDict(op) for op in definitions}


def describe(member):
    if inspect.isclass(member):
        return list(member._fields)
    return [
        str(parameter.replace(annotation=parameter.empty))
        + (" by keyword" if parameter.kind is parameter.KEYWORD_ONLY else "")
        for parameter in inspect.signature(member).parameters.values()
    ]


def describe_python():
    return {name: describe(getattr(tf_unique, name)) for name in tf_unique.__all__}


if __name__ == "__main__":
    print(json.dumps({"ops": describe_ops(), "python": describe_python()}, indent=1))
