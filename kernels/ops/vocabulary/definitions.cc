// The vocabulary's ops, which alone have state. SavedModels hold these
// definitions, so a released op may only gain attributes that have defaults.
//
// Keys travel as a list of columns. Only the resource knows the shape of a key,
// so Python sets the shapes that depend on it.

#include <dlfcn.h>

#include <string>
#include <vector>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/dataset_stateful_op_allowlist.h"
#include "tensorflow/core/framework/op.h"

namespace tf_unique::ops {

using tensorflow::shape_inference::ScalarShape;
using tensorflow::shape_inference::UnknownShape;

// With no `shared_name`, each run makes a new vocabulary, which is freed with
// its last handle. With one, runs share a vocabulary, which its device keeps
// until VocabularyRelease. A `max_size` of -1 means none.
REGISTER_OP("TfUnique>Vocabulary")
    .Output("handle: resource")
    .Attr("key_dtypes: list(type) >= 1")
    .Attr("key_shapes: list(shape) >= 1")
    .Attr("equal_nan: bool = false")
    .Attr("max_size: int = -1")
    .Attr("shared_name: string = ''")
    .SetIsStateful()
    .SetShapeFn(ScalarShape);

// `counts` holds one tensor of weights, or none.
REGISTER_OP("TfUnique>VocabularyAdd")
    .Input("handle: resource")
    .Input("x: Tkeys")
    .Input("counts: num_counts * int64")
    .Output("idx: int64")
    .Output("is_first: bool")
    .Attr("Tkeys: list(type) >= 1")
    .Attr("num_counts: int >= 0 = 0")
    .SetShapeFn(UnknownShape);

REGISTER_OP("TfUnique>VocabularyIndexOf")
    .Input("handle: resource")
    .Input("x: Tkeys")
    .Output("idx: int64")
    .Attr("Tkeys: list(type) >= 1")
    .SetShapeFn(UnknownShape);

REGISTER_OP("TfUnique>VocabularyKeysOf")
    .Input("handle: resource")
    .Input("ids: int64")
    .Output("keys: Tkeys")
    .Attr("Tkeys: list(type) >= 1")
    .SetShapeFn(UnknownShape);

REGISTER_OP("TfUnique>VocabularyCountsOf")
    .Input("handle: resource")
    .Input("ids: int64")
    .Output("counts: int64")
    .SetShapeFn(UnknownShape);

REGISTER_OP("TfUnique>VocabularyEqualNan")
    .Input("handle: resource")
    .Output("equal_nan: bool")
    .SetShapeFn(ScalarShape);

REGISTER_OP("TfUnique>VocabularySize")
    .Input("handle: resource")
    .Output("size: int64")
    .SetShapeFn(ScalarShape);

// One consistent state. With no `Tkeys`, it gives the counts alone.
REGISTER_OP("TfUnique>VocabularyExport")
    .Input("handle: resource")
    .Output("keys: Tkeys")
    .Output("counts: int64")
    .Attr("Tkeys: list(type) >= 0")
    .SetShapeFn(UnknownShape);

// Replaces the state by one that VocabularyExport could have given.
REGISTER_OP("TfUnique>VocabularyImport")
    .Input("handle: resource")
    .Input("keys: Tkeys")
    .Input("counts: int64")
    .Attr("Tkeys: list(type) >= 1")
    .SetShapeFn(tensorflow::shape_inference::NoOutputs);

// As VocabularyImport, and also takes on the `equal_nan` of the stored keys.
REGISTER_OP("TfUnique>VocabularyRestore")
    .Input("handle: resource")
    .Input("keys: Tkeys")
    .Input("counts: int64")
    .Input("equal_nan: bool")
    .Attr("Tkeys: list(type) >= 1")
    .SetShapeFn(tensorflow::shape_inference::NoOutputs);

// From now on, a vocabulary with a `shared_name` is freed with its last handle
// too.
REGISTER_OP("TfUnique>VocabularyRelease")
    .Input("handle: resource")
    .SetShapeFn(tensorflow::shape_inference::NoOutputs);

// These change nothing, so an iterator that runs them can be checkpointed. The
// list is an inline static, of which each of TensorFlow's libraries has a copy.
[[maybe_unused]] static const bool kAreAllowedInDatasets = [] {
  using List = tensorflow::data::AllowlistedStatefulOpRegistry;
  std::vector<List*> lists = {List::Global()};
  for (const char* file :
       {"libtensorflow_framework.so.2", "libtensorflow_cc.so.2"}) {
    void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const auto* list = static_cast<List**>(dlsym(
        library,
        "_ZZN10tensorflow4data29AllowlistedStatefulOpRegistry6GlobalEvE3reg"));
    if (list != nullptr && *list != nullptr) lists.push_back(*list);
  }
  for (List* list : lists) {
    for (const char* op : {"IndexOf", "KeysOf", "CountsOf", "Size", "Export"}) {
      list->Add(std::string("TfUnique>Vocabulary") + op).IgnoreError();
    }
  }
  return true;
}();

}  // namespace tf_unique::ops
