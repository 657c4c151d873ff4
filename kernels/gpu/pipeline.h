// One call from start to end, over any backend (see cuda_backend.cuh).
//
//   keys -> words -> leaders -> marks -> ids and first positions -> outputs
//
// Each step is a host-and-device function of one index, so the same code runs
// on a GPU and, in tests, on host threads.

#ifndef KERNELS_GPU_PIPELINE_H_
#define KERNELS_GPU_PIPELINE_H_

#include <algorithm>
#include <cstdint>

#include "kernels/core/request.h"
#include "kernels/gpu/marks.h"
#include "kernels/gpu/outputs.h"
#include "kernels/gpu/sort_path.h"
#include "kernels/gpu/table_paths.h"

namespace tf_unique::gpu {

// `storage` receives the device's copy of the row splits.
template <typename Backend>
KeyView ViewKeys(const Backend& backend, const Request& request,
                 Buffer<char>& storage) {
  KeyView view{request.keys, request.rows};
  Rows& rows = view.rows;
  if (rows.splits != nullptr) {
    const size_t bytes = (rows.count + 1) * (rows.splits_are_int64 ? 8 : 4);
    storage = Buffer<char>(backend.memory, bytes);
    backend.Upload(storage.data(), rows.splits, bytes);
    rows.splits = storage.data();
  }
  return view;
}

// The tables have not been timed on a GPU, so only "hash" chooses them.
template <typename Backend>
void FindLeaders(const Backend& backend, const KeyView& view,
                 const Words& words, Algorithm algorithm, int32_t* leaders) {
  const uint64_t max_direct_slots =
      std::max(backend.tuning.free_direct_slots,
               backend.tuning.max_direct_slots_per_key * words.count());
  if (algorithm != Algorithm::kHash) {
    FindLeadersBySorting(backend, words, leaders);
  } else if (words.max_word < max_direct_slots) {
    FindLeadersByLookup(backend, words, leaders);
  } else {
    FindLeadersByHashing(backend, words, leaders);
  }
  if (!words.are_exact) RepairCollisions(backend, view, words, leaders);
}

// A marked key leads itself, whatever `leaders` says. That is how a NaN leaves
// the group that its word put it in.
template <typename Backend>
Marks MarkLeaders(const Backend& backend, KeyView view, const Words& words,
                  const int32_t* leaders, Buffer<MarkCell>& storage) {
  const bool parts_nans = words.are_exact && view.keys.nan_is_distinct();
  return MarkWhere(
      backend, view.keys.count,
      [=] TFU_HOST_DEVICE(int64_t i) {
        return leaders[i] == i || (parts_nans && view.Differ(i, i));
      },
      storage);
}

template <typename Backend>
Marks MarkChanges(const Backend& backend, KeyView view,
                  Buffer<MarkCell>& storage) {
  Buffer<uint32_t> buffer;
  if (view.keys.count > 0 && Lanes(backend.tuning, view.keys).per_key > 1) {
    buffer = CompareKeys(backend, view, [] TFU_HOST_DEVICE(int64_t i) {
      return i == 0 ? 0 : i - 1;
    });
  }
  const uint32_t* verdicts = buffer.data();
  return MarkWhere(
      backend, view.keys.count,
      [=] TFU_HOST_DEVICE(int64_t i) {
        if (i == 0) return true;
        return verdicts ? verdicts[i] == kDiffers : view.Differ(i, i - 1);
      },
      storage);
}

// Writes each group's first position, and each key's id unless `ids` is null.
// With no `leaders`, a key belongs to the last mark. The two may be one array.
template <typename Backend>
void NumberGroups(const Backend& backend, int64_t keys, Marks marks,
                  const int32_t* leaders, int32_t* first, int32_t* ids) {
  backend.ForEach(keys, [=] TFU_HOST_DEVICE(int64_t i) {
    const bool leads = marks.Has(i);
    if (!leads && ids == nullptr) return;
    const int32_t id = leads || leaders == nullptr ? marks.Rank(i) - !leads
                                                   : marks.Rank(leaders[i]);
    if (leads) first[id] = i;
    if (ids != nullptr) ids[i] = id;
  });
}

template <typename Backend>
void WriteResults(const Backend& backend, const Request& request,
                  const Groups& groups, const int32_t* ids, int64_t length,
                  const Results& results) {
  const Keys& keys = request.keys;
  WriteValues(backend, keys, groups, request.fill, length, results.values);
  if (results.first.data) WriteFirst(backend, groups, length, results.first);
  if (results.counts.data == nullptr) return;
  if (request.scope == Scope::kNeighbours) {
    WriteRunLengths(backend, groups, keys.count, results.counts);
  } else {
    WriteCounts(backend, groups, ids, keys.count, length, results.counts);
  }
}

template <typename Backend>
void RunPipeline(const Backend& backend, const Request& request) {
  const int64_t count = request.keys.count;
  const bool may_wait = request.size < 0;
  // With a size, a refusal comes before any work.
  Results results;
  if (!may_wait) results = request.allocate_results(request.size);

  Buffer<char> splits_storage;
  const KeyView view = ViewKeys(backend, request, splits_storage);
  // Leaders, and later ids.
  const Buffer<int32_t> own_ids(backend.memory,
                                request.inverse.AsIds() ? 0 : count);
  int32_t* ids = own_ids.data() ? own_ids.data() : request.inverse.AsIds();

  const bool by_runs = request.scope == Scope::kNeighbours || count == 0;
  Buffer<uint64_t> words_storage;
  Words words;
  if (!by_runs) {
    words = MakeWords(backend, view, may_wait, words_storage);
    FindLeaders(backend, view, words, request.algorithm, ids);
  }
  Buffer<MarkCell> marks_storage;
  const Marks marks =
      by_runs ? MarkChanges(backend, view, marks_storage)
              : MarkLeaders(backend, view, words, ids, marks_storage);

  const int64_t capacity = may_wait ? backend.Download(marks.total) : count;
  const Buffer<int32_t> first(backend.memory, capacity);
  NumberGroups(backend, count, marks, by_runs ? nullptr : ids, first.data(),
               request.needs_ids() ? ids : nullptr);
  Groups groups{capacity, marks.total, first.data(), nullptr};
  Buffer<int32_t> order;
  if (request.sorted && capacity > 1) {
    order = SortGroups(backend, view, words, groups);
    groups.order = order.data();
  }

  if (may_wait) results = request.allocate_results(capacity);
  WriteResults(backend, request, groups, ids,
               may_wait ? capacity : request.size, results);
  if (request.scope == Scope::kRows) {
    WriteResultSplits(backend, view.rows, marks, request.result_splits);
  }
  const bool ids_are_inverse =
      ids == request.inverse.data && !groups.order && !view.has_rows();
  if (request.inverse.data != nullptr && !ids_are_inverse) {
    WriteInverse(backend, view, marks, groups, ids, request.inverse);
  }
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_PIPELINE_H_
