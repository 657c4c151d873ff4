// The dataset behind `drop_duplicates`. Each iterator owns the keys that it has
// seen and the rows that wait for a full batch, and saves both with its
// position.

#include "tensorflow/core/framework/dataset.h"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/ops/datasets/later_sharding.h"
#include "kernels/ops/datasets/seen_keys.h"
#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/registration.h"
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/full_type_util.h"

namespace tf_unique::ops::dataset {
namespace {

namespace data = tensorflow::data;
using tensorflow::Tensor;

// attributes.h describes them. SavedModels hold this definition, so it may only
// gain attributes that have defaults. Nothing reads `batch_size` or `advice`.
REGISTER_OP("TfUnique>DropDuplicatesDataset")
    .Input("input_dataset: variant")
    .Output("handle: variant")
    .Attr("key_values: list(int) >= 1")
    .Attr("key_splits: list(int) >= 1")
    .Attr("batched: bool")
    .Attr("equal_nan: bool")
    .Attr("output_types: list(type) >= 1")
    .Attr("output_shapes: list(shape) >= 1")
    .Attr("dense_keys: list(int) = []")
    .Attr("composites: list(int) = []")
    .Attr("batch_size: int >= 0 = 0")
    .Attr("shard_count: int >= 1 = 1")
    .Attr("shard_index: int >= 0 = 0")
    .Attr("digest: bool = false")
    .Attr("advice: string = ''")
    .SetTypeConstructor(tensorflow::full_type::VariadicTensorContainer(
        tensorflow::TFT_DATASET, "output_types"))
    .SetShapeFn(tensorflow::shape_inference::ScalarShape);

class DropDuplicates : public data::DatasetBase {
 public:
  DropDuplicates(tensorflow::OpKernelContext* context, const DatasetBase* input,
                 const DatasetAttributes& attributes)
      : DatasetBase(data::DatasetContext(context)),
        input(input),
        attributes(attributes) {
    input->Ref();
  }
  ~DropDuplicates() override { input->Unref(); }

  std::string DebugString() const override { return "DropDuplicatesDataset"; }

  const tensorflow::DataTypeVector& output_dtypes() const override {
    return attributes.output_types;
  }

  const std::vector<tensorflow::PartialTensorShape>& output_shapes()
      const override {
    return attributes.output_shapes;
  }

  absl::Status InputDatasets(
      std::vector<const DatasetBase*>* inputs) const override {
    inputs->push_back(input);
    return absl::OkStatus();
  }

  absl::Status CheckExternalState() const override {
    return input->CheckExternalState();
  }

  absl::Status MakeSplitProviders(
      std::vector<std::unique_ptr<data::SplitProvider>>*) const override {
    return absl::FailedPreconditionError(
        "The input of drop_duplicates cannot be split among workers, as each "
        "would keep its own copy of a key. Call drop_duplicates after "
        "distributing the dataset, or give each worker all of it and a shard.");
  }

  const DatasetBase* const input;
  const DatasetAttributes attributes;

 protected:
  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

  absl::Status AsGraphDefInternal(data::SerializationContext* context,
                                  DatasetGraphDefBuilder* builder,
                                  tensorflow::Node** output) const override {
    std::vector<std::pair<absl::string_view, tensorflow::AttrValue>> values;
    DatasetAttributes::ForEach(attributes, [&](auto name, const auto& field) {
      builder->BuildAttrValue(
          field, &values.emplace_back(name, tensorflow::AttrValue()).second);
    });
    tensorflow::Node* input_node;
    TF_RETURN_IF_ERROR(builder->AddInputDataset(context, input, &input_node));
    return builder->AddDataset(this, {input_node}, values, output);
  }
};

// It does not opt in to symbolic checkpoints, which could not hold the keys.
class Iterator : public data::DatasetIterator<DropDuplicates> {
 public:
  using DatasetIterator::DatasetIterator;

  absl::Status Initialize(data::IteratorContext* context) override {
    return Guarded([&] {
      Require(context->flr() != nullptr, "drop_duplicates needs a device");
      device_ = context->flr()->device();
      const DatasetAttributes& attributes = dataset()->attributes;
      seen_.emplace(attributes, dataset()->input->output_dtypes(),
                    dataset()->input->output_shapes());
      queue_.emplace(attributes.composites);
      CheckLaterSharding(*this, attributes.shard_count > 1);
      ThrowIfError(
          dataset()->input->MakeIterator(context, this, prefix(), &input_));
    });
  }

 protected:
  absl::Status GetNextInternal(data::IteratorContext* context,
                               std::vector<Tensor>* element,
                               bool* has_ended) override {
    const std::lock_guard lock(mutex_);
    absl::Status input_status;
    const auto read = [&] {
      auto* cancellation = context->cancellation_manager();
      element->clear();
      input_status = cancellation != nullptr && cancellation->IsCancelled()
                         ? absl::CancelledError("The iterator was cancelled")
                         : input_->GetNext(context, element, has_ended);
      return input_status.ok() && !*has_ended;
    };
    TF_RETURN_IF_ERROR(OnCpu([&](const cpu::Context& cpu) {
      if (!dataset()->attributes.batched) {
        while (read() && !AddRecord(cpu, *element)) {
        }
        return;
      }
      *has_ended = false;
      while (!queue_->Pop(cpu, /*has_ended=*/false, *element)) {
        if (!read()) {
          if (input_status.ok()) *has_ended = !queue_->Pop(cpu, true, *element);
          return;
        }
        AddBatch(cpu, *element);
      }
    }));
    return input_status;
  }

  std::shared_ptr<data::model::Node> CreateNode(
      data::IteratorContext*, data::model::Node::Args args) const override {
    return data::model::MakeUnknownRatioNode(std::move(args));
  }

  absl::Status SaveInternal(data::SerializationContext* context,
                            data::IteratorStateWriter* writer) override {
    const std::lock_guard lock(mutex_);
    return OnCpu([&](const cpu::Context& cpu) {
      ThrowIfError(SaveInput(context, writer, input_));
      seen_->Save(cpu, prefix(), *writer);
      queue_->Save(cpu, prefix(), *writer);
    });
  }

  absl::Status RestoreInternal(data::IteratorContext* context,
                               data::IteratorStateReader* reader) override {
    const std::lock_guard lock(mutex_);
    return OnCpu([&](const cpu::Context& cpu) {
      BatchQueue queue(dataset()->attributes.composites);
      queue.Restore(prefix(), outputs(), *reader);
      seen_->Restore(cpu, prefix(), *reader);
      queue_ = std::move(queue);
      ThrowIfError(RestoreInput(context, reader, input_));
    });
  }

 private:
  size_t outputs() const { return dataset()->output_dtypes().size(); }

  // If either of these two throws, no key is marked as seen.

  bool AddRecord(const cpu::Context& cpu, Element& record) {
    seen_->Read(record);
    const bool is_new = seen_->AddRecord(cpu);
    record.resize(outputs());
    return is_new;
  }

  void AddBatch(const cpu::Context& cpu, const Element& element) {
    const int64_t count = seen_->Read(element);
    Require(element.size() >= outputs(), "An element lacks a component");
    BatchQueue::Batch batch = queue_->Open(
        Element(element.begin(), element.begin() + outputs()), count);
    batch.rows = seen_->AddBatch(cpu);
    queue_->Push(cpu, std::move(batch));
  }

  absl::Status OnCpu(absl::FunctionRef<void(const cpu::Context&)> work) {
    return Guarded([&] { WithCpu(*device_, work); });
  }

  std::mutex mutex_;
  tensorflow::DeviceBase* device_ = nullptr;
  std::optional<SeenKeys> seen_;
  std::optional<BatchQueue> queue_;
  std::unique_ptr<data::IteratorBase> input_;
};

std::unique_ptr<data::IteratorBase> DropDuplicates::MakeIteratorInternal(
    const std::string& prefix) const {
  return std::make_unique<Iterator>(
      Iterator::Params{this, prefix + "::DropDuplicates"});
}

class MakeDropDuplicates : public data::UnaryDatasetOpKernel {
 public:
  explicit MakeDropDuplicates(tensorflow::OpKernelConstruction* context)
      : UnaryDatasetOpKernel(context) {
    context->SetStatus(Guarded([&] {
      const auto read = [&](const char* name, auto& field) {
        ThrowIfError(context->GetAttr(name, &field));
      };
      DatasetAttributes::ForEach(attributes_, read);
      read("output_types", attributes_.output_types);
      read("output_shapes", attributes_.output_shapes);
    }));
  }

 protected:
  void MakeDataset(tensorflow::OpKernelContext* context,
                   data::DatasetBase* input,
                   data::DatasetBase** output) override {
    context->SetStatus(Guarded([&] {
      const auto &types = attributes_.output_types,
                 &given = input->output_dtypes();
      Require(types.size() == attributes_.output_shapes.size() &&
                  types.size() <= given.size() &&
                  std::equal(types.begin(), types.end(), given.begin()),
              "The output's components must be the first of the input's");
      *output = new DropDuplicates(context, input, attributes_);
    }));
  }

 private:
  DatasetAttributes attributes_;
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterCpuKernel<MakeDropDuplicates>("TfUnique>DropDuplicatesDataset");
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::dataset
