// The dataset behind `drop_duplicates`. Each iterator owns a vocabulary of the
// keys that it has seen, and saves that with its position.

#include "tensorflow/core/framework/dataset.h"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/ops/devices.h"
#include "kernels/ops/errors.h"
#include "kernels/ops/registration.h"
#include "kernels/ops/vocabulary/repeat_filter.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/kernel_def_builder.h"

namespace tf_unique::ops::dataset {
namespace {

namespace data = tensorflow::data;
using tensorflow::Tensor;

class DropDuplicates : public data::DatasetBase {
 public:
  DropDuplicates(tensorflow::OpKernelContext* context, const DatasetBase* input,
                 FilterSpec spec, VocabularySpec key_spec)
      : DatasetBase(data::DatasetContext(context)),
        input(input),
        spec(std::move(spec)),
        key_spec(std::move(key_spec)) {
    input->Ref();
  }
  ~DropDuplicates() override { input->Unref(); }

  std::string DebugString() const override { return "DropDuplicatesDataset"; }

  const tensorflow::DataTypeVector& output_dtypes() const override {
    return spec.output_types;
  }

  const std::vector<tensorflow::PartialTensorShape>& output_shapes()
      const override {
    return spec.output_shapes;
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
        "distributing the dataset.");
  }

  const DatasetBase* const input;
  const FilterSpec spec;
  const VocabularySpec key_spec;

 protected:
  std::unique_ptr<data::IteratorBase> MakeIteratorInternal(
      const std::string& prefix) const override;

  absl::Status AsGraphDefInternal(data::SerializationContext* context,
                                  DatasetGraphDefBuilder* builder,
                                  tensorflow::Node** output) const override {
    const auto attribute = [&](const auto& value) {
      tensorflow::AttrValue built;
      builder->BuildAttrValue(value, &built);
      return built;
    };
    tensorflow::Node* input_node;
    TF_RETURN_IF_ERROR(builder->AddInputDataset(context, input, &input_node));
    return builder->AddDataset(this, {input_node},
                               {{"key_values", attribute(spec.key_values)},
                                {"key_splits", attribute(spec.key_splits)},
                                {"batched", attribute(spec.batched)},
                                {"equal_nan", attribute(spec.equal_nan)}},
                               output);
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
      filter_.emplace(dataset()->spec, dataset()->key_spec);
      ThrowIfError(
          dataset()->input->MakeIterator(context, this, prefix(), &input_));
    });
  }

 protected:
  absl::Status GetNextInternal(data::IteratorContext* context,
                               std::vector<Tensor>* element,
                               bool* has_ended) override {
    const std::lock_guard lock(mutex_);
    auto* cancellation = context->cancellation_manager();
    absl::Status input_status;
    TF_RETURN_IF_ERROR(OnCpu([&](const cpu::Context& cpu) {
      do {
        element->clear();
        input_status = cancellation != nullptr && cancellation->IsCancelled()
                           ? absl::CancelledError("The iterator was cancelled")
                           : input_->GetNext(context, element, has_ended);
      } while (input_status.ok() && !*has_ended &&
               !filter_->DropRepeats(cpu, *element));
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
      const State state = filter_->seen().Export(cpu);
      ThrowIfError(writer->WriteTensor(prefix(), "counts", state.counts));
      for (size_t c = 0; c < state.keys.size(); ++c) {
        ThrowIfError(
            writer->WriteTensor(prefix(), ColumnName(c), state.keys[c]));
      }
    });
  }

  absl::Status RestoreInternal(data::IteratorContext* context,
                               data::IteratorStateReader* reader) override {
    const std::lock_guard lock(mutex_);
    return OnCpu([&](const cpu::Context& cpu) {
      ThrowIfError(RestoreInput(context, reader, input_));
      State state{std::vector<Tensor>(filter_->seen().spec.dtypes.size())};
      ThrowIfError(reader->ReadTensor(prefix(), "counts", &state.counts));
      Columns keys;
      for (Tensor& column : state.keys) {
        ThrowIfError(
            reader->ReadTensor(prefix(), ColumnName(keys.size()), &column));
        keys.push_back(&column);
      }
      filter_->seen().Import(cpu, keys, state.counts,
                             dataset()->spec.equal_nan);
    });
  }

 private:
  static std::string ColumnName(int column) {
    return absl::StrCat("keys_", column);
  }

  absl::Status OnCpu(absl::FunctionRef<void(const cpu::Context&)> work) {
    return Guarded([&] { WithCpu(*device_, work); });
  }

  std::mutex mutex_;
  tensorflow::DeviceBase* device_ = nullptr;
  std::optional<RepeatFilter> filter_;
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
      ThrowIfError(context->GetAttr("key_values", &spec_.key_values));
      ThrowIfError(context->GetAttr("key_splits", &spec_.key_splits));
      ThrowIfError(context->GetAttr("batched", &spec_.batched));
      ThrowIfError(context->GetAttr("equal_nan", &spec_.equal_nan));
      ThrowIfError(context->GetAttr("output_types", &spec_.output_types));
      ThrowIfError(context->GetAttr("output_shapes", &spec_.output_shapes));
    }));
  }

 protected:
  void MakeDataset(tensorflow::OpKernelContext* context,
                   data::DatasetBase* input,
                   data::DatasetBase** output) override {
    context->SetStatus(Guarded([&] {
      *output = new DropDuplicates(
          context, input, spec_,
          spec_.KeySpec(input->output_dtypes(), input->output_shapes()));
    }));
  }

 private:
  FilterSpec spec_;
};

[[maybe_unused]] const bool kRegistered = [] {
  RegisterKernel<MakeDropDuplicates>(
      tensorflow::KernelDefBuilder("TfUnique>DropDuplicatesDataset")
          .Device(tensorflow::DEVICE_CPU)
          .Build());
  return true;
}();

}  // namespace
}  // namespace tf_unique::ops::dataset
