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
    methods = ("", "Add", "IndexOf", "Size", "Export", "Import")
    methods += ("KeysOf", "CountsOf", "EqualNan", "Restore", "Release")
    names += ["DropDuplicatesDataset", "UniqueRecords", "IndexOfRecords", "TakeText"]
    names += ["SumBags", "SumBagsTableGradient", "SumBagsWeightsGradient", "UpdateRows"]
    names += [f"Vocabulary{method}" for method in methods]
    definitions = [graph.op_def_for_type(f"TfUnique>{name}") for name in names]
    return {op.name: json_format.MessageToDict(op) for op in definitions}


def describe(member):
    if hasattr(member, "_fields"):
        return list(member._fields)
    return [
        str(parameter.replace(annotation=parameter.empty))
        + (" by keyword" if parameter.kind is parameter.KEYWORD_ONLY else "")
        for parameter in inspect.signature(member).parameters.values()
    ]


def describe_python():
    members = {name: getattr(tf_unique, name) for name in tf_unique.__all__}
    for name in tf_unique.layers.__all__:
        members[f"layers.{name}"] = getattr(tf_unique.layers, name).__init__
    for owner in (
        tf_unique.Vocabulary,
        tf_unique.ShardedVocabulary,
        tf_unique.layers.Lookup,
    ):
        ours = [base for base in owner.__mro__ if "tf_unique" in base.__module__]
        for name, method in (item for base in ours for item in vars(base).items()):
            if inspect.isfunction(method) and not name.startswith("_"):
                members[f"{owner.__name__}.{name}"] = method
    return {name: describe(member) for name, member in members.items()}


if __name__ == "__main__":
    print(json.dumps({"ops": describe_ops(), "python": describe_python()}, indent=1))
