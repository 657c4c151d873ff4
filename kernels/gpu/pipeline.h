// One call from start to end, over any backend (runtime/cuda_backend.cuh).
//
//   keys -(words)-> words -(paths)-> leaders -> groups -(sort, outputs)-> y
//
// Each step is a host-and-device function of one index, so the same code runs
// on a GPU and, under the sanitizers, on host threads.

#ifndef KERNELS_GPU_PIPELINE_H_
#define KERNELS_GPU_PIPELINE_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/any_request.h"
#include "kernels/gpu/lookup.h"
#include "kernels/gpu/members/reduce.h"
#include "kernels/gpu/outputs/indices.h"
#include "kernels/gpu/outputs/y.h"
#include "kernels/gpu/paths/neighbour_path.h"
#include "kernels/gpu/paths/sort_path.h"
#include "kernels/gpu/paths/table_paths.h"
#include "kernels/gpu/sort/ordering.h"

namespace tf_unique::gpu {

template <typename Backend>
class Pipeline {
 public:
  Pipeline(const Backend& backend, const Request& request)
      : backend_(backend),
        request_(request),
        keys_(request.keys.count),
        by_runs_(request.scope == Scope::kNeighbours),
        idx_(request.idx) {}

  void Run() {
    // With a size, a refusal comes before any work.
    Results results;
    if (request_.has_size()) results = request_.allocate_results(request_.size);

    MarkArray row_starts;
    view_ = {request_.keys, Chunks(request_.keys),
             NumberRows(backend_, request_, row_starts)};
    Leaders leaders = FindLeaders();
    leaders.marks.Count(backend_);
    const Marks marks = leaders.marks.view();

    const int64_t capacity = BoundGroups(marks);
    const Buffer<int32_t> first(backend_.memory, capacity);
    Groups groups{capacity, marks.total(), first.data(), nullptr};
    NumberGroups(backend_, keys_, leaders, groups, idx_);
    leaders.slots = {};
    if (idx_.data != own_links_.data()) own_links_ = {};

    Buffer<int32_t> order;
    if (request_.sorted && capacity > 1) {
      order = SortGroups(backend_, view_, words_, groups);
      groups.order = order.data();
      if (idx_.data != nullptr) Renumber(backend_, groups, keys_, idx_);
    }

    const int64_t length = request_.has_size() ? request_.size : capacity;
    if (!request_.has_size()) results = request_.allocate_results(length);
    WriteY(backend_, request_.keys, groups, request_.fill, length, results);
    WriteIndicesAndCount(backend_, groups, keys_, by_runs_, idx_, length,
                         results);
    if (request_.scope == Scope::kRows) {
      WriteRowOutputs(backend_, request_, view_.rows, marks);
    }
  }

 private:
  Leaders FindLeaders() {
    if (by_runs_ || keys_ == 0) return {MarkRuns(backend_, view_), {}, {}};
    const bool sorts = request_.algorithm == Algorithm::kSort;
    const uint64_t direct_slots = MaxDirectSlots(backend_.tuning, keys_);
    const int wanted_bits =
        sorts ? backend_.tuning.max_sorted_bits : BitWidth(direct_slots);
    words_ = MakeWords(backend_, view_, /*may_wait=*/!request_.has_size(),
                       wanted_bits, words_storage_);
    Leaders leaders{MarkArray(backend_.memory, keys_), {}, {}};
    if (idx_.data || request_.wants_count || sorts || !words_.are_exact) {
      leaders.links.of_key = PlaceLinks();
    }
    if (sorts) {
      FindLeadersBySorting(backend_, view_, words_, leaders);
    } else if (words_.max_word < direct_slots) {
      FindLeadersByLookup(backend_, view_, words_, leaders);
    } else {
      FindLeadersByHashing(backend_, view_, words_, leaders);
    }
    return leaders;
  }

  // Links and ids share one array where they can.
  uint32_t* PlaceLinks() {
    if (int32_t* output = idx_.AsInt32()) {
      return reinterpret_cast<uint32_t*>(output);
    }
    own_links_ = Buffer<uint32_t>(backend_.memory, keys_);
    if (idx_.data == nullptr && request_.wants_count)
      idx_ = {own_links_.data()};
    return own_links_.data();
  }

  // The number of groups, which costs a wait. With a size, a bound on the
  // number that matter.
  int64_t BoundGroups(const Marks& leaders) const {
    if (request_.has_size()) {
      return request_.sorted ? keys_ : std::min(keys_, request_.size);
    }
    const Ranges& rows = request_.rows;
    if (rows.splits) FlagWrongSplits(backend_, rows, keys_, leaders.total());
    int32_t count;
    backend_.Download(&count, leaders.total(), sizeof(count));
    if (count < 0) RefuseSplits(backend_, rows, keys_);
    return count;
  }

  const Backend& backend_;
  const Request& request_;
  const int64_t keys_;
  const bool by_runs_;
  IndexArray idx_;  // The output, scratch, or null if nothing needs it.
  KeyView view_;
  Words words_;
  Buffer<uint64_t> words_storage_;
  Buffer<uint32_t> own_links_;
};

template <typename Backend>
void CarryOut(const Request& request, const Backend& backend) {
  Pipeline(backend, request).Run();
}

template <typename Backend>
void CarryOut(const BoundedCall& call, const Backend& backend) {
  int32_t keys = call.request.keys.count, found = 0;
  if (call.key_count) backend.Download(&keys, call.key_count, sizeof(keys));
  CarryOut(call.For(keys, found), backend);
  if (call.request.has_size()) return;
  int32_t* length = call.length;
  backend.ForEach(1, [=] TFU_HOST_DEVICE(int64_t) { *length = found; });
}

template <typename Backend>
void RunOn(const Backend& backend, const AnyRequest& request) {
  backend.tuning.AssertValid();
  std::visit([&](const auto& one) { CarryOut(one, backend); }, request);
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_PIPELINE_H_
