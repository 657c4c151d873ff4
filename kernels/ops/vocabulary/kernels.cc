// The kernels of the vocabulary's ops, which run on the CPU alone.

#include <string>

#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/host_memory.h"
#include "kernels/ops/registration.h"
#include "kernels/ops/vocabulary/resource.h"
#include "tensorflow/core/framework/resource_mgr.h"

namespace tf_unique::ops::vocabulary {
namespace {

using tensorflow::OpKernelContext;
using tensorflow::Tensor;
using tensorflow::TensorShape;

template <typename T = void>
T* NewOutput(OpKernelContext* context, int index, const TensorShape& shape) {
  RequireHostCouldHold(shape.num_elements(), 1);
  Tensor* output;
  ThrowIfError(context->allocate_output(index, shape, &output));
  return static_cast<T*>(output->data());
}

Columns InputColumns(OpKernelContext* context, const char* name) {
  tensorflow::OpInputList list;
  ThrowIfError(context->input_list(name, &list));
  Columns columns;
  for (const Tensor& column : list) columns.push_back(&column);
  return columns;
}

// Checks that the op's first `count` outputs are the columns of the keys.
void CheckKeyOutputs(OpKernelContext* context, int count,
                     const VocabularySpec& spec) {
  std::vector<tensorflow::DataType> dtypes;
  for (int c = 0; c < count; ++c) {
    dtypes.push_back(context->expected_output_dtype(c));
  }
  Require(dtypes == spec.dtypes,
          "Tkeys must be the key_dtypes of the vocabulary");
}

void Add(OpKernelContext* context, VocabularyResource& resource) {
  Batch batch = resource.ReadBatch(InputColumns(context, "x"), "x");
  const int lists = context->num_inputs() - 1 - batch.records.size();
  Require(lists <= 1, "counts must hold one tensor or none, but holds ", lists);
  const int64_t* weights =
      lists ? batch.CountsIn(context->input(context->num_inputs() - 1))
            : nullptr;
  int64_t* idx = NewOutput<int64_t>(context, 0, batch.shape);
  bool* is_first = NewOutput<bool>(context, 1, batch.shape);
  WithCpu(context, [&](const cpu::Context& cpu) {
    resource.vocabulary.Add(cpu, std::move(batch.records), weights, idx,
                            is_first);
  });
}

void IndexOf(OpKernelContext* context, VocabularyResource& resource) {
  Batch batch = resource.ReadBatch(InputColumns(context, "x"), "x");
  int64_t* idx = NewOutput<int64_t>(context, 0, batch.shape);
  WithCpu(context, [&](const cpu::Context& cpu) {
    resource.vocabulary.IndexOf(cpu, std::move(batch.records), idx);
  });
}

void GatherIds(OpKernelContext* context, const VocabularyResource& resource,
               const cpu::Vocabulary::Copies& to) {
  const auto ids = context->input(1).flat<int64_t>();
  WithCpu(context, [&](const cpu::Context& cpu) {
    resource.vocabulary.Gather(cpu, ids.data(), ids.size(), to);
  });
}

void KeysOf(OpKernelContext* context, VocabularyResource& resource) {
  CheckKeyOutputs(context, context->num_outputs(), resource.spec);
  std::vector<Tensor> keys;
  GatherIds(context, resource,
            resource.NewColumns(context->input(1).shape(), keys));
  for (size_t c = 0; c < keys.size(); ++c) context->set_output(c, keys[c]);
}

void CountsOf(OpKernelContext* context, VocabularyResource& resource) {
  GatherIds(context, resource,
            {{}, NewOutput<int64_t>(context, 0, context->input(1).shape())});
}

void Size(OpKernelContext* context, VocabularyResource& resource) {
  *NewOutput<int64_t>(context, 0, {}) = resource.vocabulary.size();
}

void EqualNan(OpKernelContext* context, VocabularyResource& resource) {
  *NewOutput<bool>(context, 0, {}) = resource.vocabulary.equal_nan();
}

void Export(OpKernelContext* context, VocabularyResource& resource) {
  const int columns = context->num_outputs() - 1;
  if (columns > 0) CheckKeyOutputs(context, columns, resource.spec);
  WithCpu(context, [&](const cpu::Context& cpu) {
    const State state = resource.Export(cpu, /*with_keys=*/columns > 0);
    for (int c = 0; c < columns; ++c) context->set_output(c, state.keys[c]);
    context->set_output(columns, state.counts);
  });
}

void ImportWith(OpKernelContext* context, VocabularyResource& resource,
                bool equal_nan) {
  const Columns keys = InputColumns(context, "keys");
  WithCpu(context, [&](const cpu::Context& cpu) {
    resource.Import(cpu, keys, context->input(1 + keys.size()), equal_nan);
  });
}

void Import(OpKernelContext* context, VocabularyResource& resource) {
  ImportWith(context, resource, resource.vocabulary.equal_nan());
}

void Restore(OpKernelContext* context, VocabularyResource& resource) {
  const Tensor& equal_nan = context->input(context->num_inputs() - 1);
  Require(equal_nan.dims() == 0, "equal_nan must be a scalar");
  ImportWith(context, resource, equal_nan.scalar<bool>()());
}

// Lets a handle that has been to another process find `resource` by its name.
void RegisterUnowned(OpKernelContext* context,
                     const tensorflow::ResourceHandle& handle,
                     VocabularyResource* resource) {
  ThrowIfError(context->resource_manager()->CreateUnowned(
      handle.container(), handle.name(), resource));
}

void Release(OpKernelContext* context, VocabularyResource& resource) {
  const auto& handle = context->input(0).scalar<tensorflow::ResourceHandle>()();
  if (context->resource_manager()->Delete(handle).ok()) {
    RegisterUnowned(context, handle, &resource);
  }
}

template <void (*kWork)(OpKernelContext*, VocabularyResource&)>
class OnVocabulary : public tensorflow::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      const Tensor& handle = context->input(0);
      Require(handle.dims() == 0, "handle must be a scalar");
      tensorflow::core::RefCountPtr<VocabularyResource> resource;
      ThrowIfError(tensorflow::LookupResource(
          context, handle.scalar<tensorflow::ResourceHandle>()(), &resource));
      kWork(context, *resource);
    }));
  }
};

class Create : public tensorflow::OpKernel {
 public:
  explicit Create(tensorflow::OpKernelConstruction* context)
      : OpKernel(context) {
    context->SetStatus(Guarded([&] {
      ThrowIfError(context->GetAttr("key_dtypes", &spec_.dtypes));
      ThrowIfError(context->GetAttr("key_shapes", &spec_.shapes));
      ThrowIfError(context->GetAttr("equal_nan", &spec_.equal_nan));
      ThrowIfError(context->GetAttr("max_size", &spec_.max_size));
      ThrowIfError(context->GetAttr("shared_name", &shared_name_));
    }));
  }

  void Compute(OpKernelContext* context) override {
    context->SetStatus(Guarded([&] {
      auto* handle = NewOutput<tensorflow::ResourceHandle>(context, 0, {});
      Pointer resource(new VocabularyResource(spec_));
      if (!shared_name_.empty()) resource = Shared(context, resource);
      VocabularyResource* owned_by_handle = resource.release();
      *handle = tensorflow::ResourceHandle::MakeRefCountingHandle(
          owned_by_handle, context->device()->name());
      if (shared_name_.empty()) {
        return RegisterUnowned(context, *handle, owned_by_handle);
      }
      handle->set_container(context->resource_manager()->default_container());
      handle->set_name(shared_name_);
    }));
  }

 private:
  using Pointer = tensorflow::core::RefCountPtr<VocabularyResource>;

  // Takes `fresh` if the name is new. Nothing may throw under TensorFlow's
  // lock.
  Pointer Shared(OpKernelContext* context, Pointer& fresh) const {
    const auto handle = tensorflow::MakeResourceHandle<VocabularyResource>(
        context, /*container=*/"", shared_name_);
    Pointer found;
    ThrowIfError(tensorflow::LookupOrCreateResource<VocabularyResource>(
        context, handle, &found, [&](VocabularyResource** made) {
          *made = fresh.release();
          return absl::OkStatus();
        }));
    Require(found->spec == spec_, "shared_name is ", shared_name_,
            ", which names a vocabulary with other attributes");
    return found;
  }

  VocabularySpec spec_;
  std::string shared_name_;
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<Create>("TfUnique>Vocabulary");
  RegisterCpuKernel<OnVocabulary<Add>>("TfUnique>VocabularyAdd");
  RegisterCpuKernel<OnVocabulary<IndexOf>>("TfUnique>VocabularyIndexOf");
  RegisterCpuKernel<OnVocabulary<KeysOf>>("TfUnique>VocabularyKeysOf");
  RegisterCpuKernel<OnVocabulary<CountsOf>>("TfUnique>VocabularyCountsOf");
  RegisterCpuKernel<OnVocabulary<EqualNan>>("TfUnique>VocabularyEqualNan");
  RegisterCpuKernel<OnVocabulary<Size>>("TfUnique>VocabularySize");
  RegisterCpuKernel<OnVocabulary<Export>>("TfUnique>VocabularyExport");
  RegisterCpuKernel<OnVocabulary<Import>>("TfUnique>VocabularyImport");
  RegisterCpuKernel<OnVocabulary<Restore>>("TfUnique>VocabularyRestore");
  RegisterCpuKernel<OnVocabulary<Release>>("TfUnique>VocabularyRelease");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::vocabulary
