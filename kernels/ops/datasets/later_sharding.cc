#include "kernels/ops/datasets/later_sharding.h"

#include <string>
#include <utility>
#include <vector>

#include "kernels/ops/errors.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/graph/graph.h"
#include "tensorflow/core/graph/graph_def_builder.h"

namespace tf_unique::ops {
namespace later_sharding {

namespace data = tensorflow::data;

// The iterator that reads from this one, or null. tf.data keeps that member
// private, and an explicit instantiation is C++'s one legal way to name it.
const data::IteratorBase* ConsumerOf(const data::IteratorBase& iterator);

template <auto kMember>
struct ConsumerAccess {
  friend const data::IteratorBase* ConsumerOf(
      const data::IteratorBase& iterator) {
    return iterator.*kMember;
  }
};
template struct ConsumerAccess<&data::IteratorBase::parent_>;

// Automatic sharding sets `require_non_empty`, and `Dataset.shard` does not.
bool IsAutomatic(const data::DatasetBase& shard) {
  std::vector<std::pair<std::string, tensorflow::Tensor>> inputs;
  data::SerializationContext::Params parameters;
  parameters.input_list = &inputs;  // With these two, it copies no data.
  parameters.is_graph_rewrite = true;
  parameters.external_state_policy = data::ExternalStatePolicy::POLICY_IGNORE;
  data::SerializationContext context(parameters);
  tensorflow::GraphDefBuilder graph;
  tensorflow::Node* node;
  ThrowIfError(
      data::DatasetBase::DatasetGraphDefBuilder(&graph).AddInputDataset(
          &context, &shard, &node));
  bool is_automatic = true;
  tensorflow::TryGetNodeAttr(node->attrs(), "require_non_empty", &is_automatic);
  return is_automatic;
}

}  // namespace later_sharding

void CheckLaterSharding(const tensorflow::data::IteratorBase& iterator,
                        bool has_shard) {
  using namespace later_sharding;
  bool has_automatic_shard = false;
  auto policy = data::AutoShardPolicy::AUTO;  // The last step's counts.
  for (auto* step = ConsumerOf(iterator); step; step = ConsumerOf(*step)) {
    const data::DatasetBase& dataset =
        *static_cast<const data::DatasetBaseIterator*>(step)->dataset();
    policy = dataset.options().distribute_options().auto_shard_policy();
    if (dataset.type_string() != "ShardDataset") continue;
    Require(!has_shard,
            "drop_duplicates has a shard, so sharding its output again would "
            "lose records. Remove the later Dataset.shard, and set "
            "auto_shard_policy to OFF on the outermost dataset and in the "
            "tf.data service.");
    has_automatic_shard |= IsAutomatic(dataset);
  }
  // The service shards even if the policy is OFF.
  Require(!has_automatic_shard || (policy != data::AutoShardPolicy::AUTO &&
                                   policy != data::AutoShardPolicy::OFF),
          "drop_duplicates cannot be sharded automatically, as records are "
          "lost unless all workers read in one order. Pass it shard=(workers, "
          "index), or call it after the tf.data service.");
}

}  // namespace tf_unique::ops
