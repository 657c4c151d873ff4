// Writes the outputs, once the groups are known. `length` is the number of
// results: groups beyond it are dropped, and room beyond the groups is padded.

#ifndef KERNELS_GPU_OUTPUTS_H_
#define KERNELS_GPU_OUTPUTS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/gpu/atomics.h"
#include "kernels/gpu/marks.h"
#include "kernels/gpu/ordering.h"

namespace tf_unique::gpu {

// The fill value, repeated to the size of the largest element. It is no array,
// as indexing one would move it from registers to local memory.
struct FillPattern {
  uint64_t low;
  uint64_t high;

  TFU_HOST_DEVICE uint64_t From(int64_t byte) const {
    return (byte & 8 ? high : low) >> 8 * (byte & 7);
  }
};

template <typename Unit, typename Backend>
void CopyUnits(const Backend& backend, const Keys& keys, Groups groups,
               const void* fill, int64_t length, void* values) {
  FillPattern pattern{};
  for (size_t b = 0; fill && b < sizeof(pattern); b += keys.element_bytes()) {
    std::memcpy(reinterpret_cast<char*>(&pattern) + b, fill,
                keys.element_bytes());
  }
  const Unit* from = static_cast<const Unit*>(keys.data);
  Unit* to = static_cast<Unit*>(values);
  const int64_t run = keys.inner * keys.part_bytes / sizeof(Unit);
  const int64_t outers = keys.outer, count = keys.count;
  backend.ForEach(outers * length * run, [=] TFU_HOST_DEVICE(int64_t i) {
    // Divisions are slow, and elements need none.
    const int64_t slice = run == 1 ? i : i / run;
    const int64_t outer = outers == 1 ? 0 : slice / length;
    const int64_t unit = i - slice * run, result = slice - outer * length;
    if (result >= *groups.count) {
      to[i] = static_cast<Unit>(pattern.From(unit * sizeof(Unit)));
    } else {
      const int64_t key = groups.first[groups.OfResult(result)];
      to[i] = from[(outer * count + key) * run + unit];
    }
  });
}

// Copies each group's first key, bit for bit.
template <typename Backend>
void WriteValues(const Backend& backend, const Keys& keys, const Groups& groups,
                 const void* fill, int64_t length, void* values) {
  const auto copy = keys.part_bytes == 1   ? CopyUnits<uint8_t, Backend>
                    : keys.part_bytes == 2 ? CopyUnits<uint16_t, Backend>
                    : keys.part_bytes == 4 ? CopyUnits<uint32_t, Backend>
                                           : CopyUnits<uint64_t, Backend>;
  copy(backend, keys, groups, fill, length, values);
}

template <typename Backend>
void WriteFirst(const Backend& backend, Groups groups, int64_t length,
                IndexArray first) {
  backend.ForEach(length, [=] TFU_HOST_DEVICE(int64_t i) {
    first.Set(i, i < *groups.count ? groups.first[groups.OfResult(i)] : 0);
  });
}

// Counts for groups that are runs of neighbours, in input order.
template <typename Backend>
void WriteRunLengths(const Backend& backend, Groups groups, int64_t keys,
                     IndexArray counts) {
  backend.ForEach(groups.capacity, [=] TFU_HOST_DEVICE(int64_t i) {
    const int64_t end = i + 1 < groups.capacity ? groups.first[i + 1] : keys;
    counts.Set(i, end - groups.first[i]);
  });
}

// A hot key would queue up its additions. So early groups have several
// counters, and a run of one id, such as late padding, takes one addition.
template <typename Backend>
void WriteCounts(const Backend& backend, Groups groups, const int32_t* ids,
                 int64_t keys, int64_t length, IndexArray counts) {
  constexpr int64_t kThreadKeys = 8;
  const int64_t replicas = backend.tuning.count_replicas;
  const int64_t early = std::min(
      {backend.tuning.replicated_counts, groups.capacity, keys / replicas});
  // The early groups' further counters come after one for every group.
  const int64_t counter_count = groups.capacity + replicas * early;
  const Buffer<uint32_t> buffer(backend.memory, counter_count);
  uint32_t* counters = buffer.data();
  if (keys > 0) backend.Fill(counters, 0, counter_count * sizeof(uint32_t));
  backend.ForEach(DivideUp(keys, kThreadKeys), [=] TFU_HOST_DEVICE(int64_t t) {
    const int64_t mine = groups.capacity + t % replicas * early;
    const int64_t stop = (t + 1) * kThreadKeys;
    const int64_t end = stop < keys ? stop : keys;
    for (int64_t i = t * kThreadKeys; i < end;) {
      const int32_t id = ids[i++];
      uint32_t run = 1;
      for (; i < end && ids[i] == id; ++i) ++run;
      Add(&counters[id < early ? mine + id : id], run);
    }
  });
  backend.ForEach(length, [=] TFU_HOST_DEVICE(int64_t i) {
    if (i >= *groups.count) return counts.Set(i, 0);
    const int64_t id = groups.OfResult(i);
    uint32_t sum = counters[id];
    for (int64_t replica = 0; id < early && replica < replicas; ++replica) {
      sum += counters[groups.capacity + replica * early + id];
    }
    counts.Set(i, sum);
  });
}

// `ids` may be the same array as `inverse`.
template <typename Backend>
void WriteInverse(const Backend& backend, KeyView view, Marks marks,
                  Groups groups, const int32_t* ids, IndexArray inverse) {
  const Buffer<int32_t> buffer(backend.memory,
                               groups.order ? groups.capacity : 0);
  int32_t* places = buffer.data();
  backend.ForEach(places ? groups.capacity : 0, [=] TFU_HOST_DEVICE(int64_t i) {
    places[groups.order[i]] = i;
  });
  backend.ForEach(view.keys.count, [=] TFU_HOST_DEVICE(int64_t i) {
    const int32_t place = places ? places[ids[i]] : ids[i];
    inverse.Set(i, place - marks.Rank(view.RowStart(i)));
  });
}

template <typename Backend>
void WriteResultSplits(const Backend& backend, Rows rows, Marks marks,
                       IndexArray splits) {
  backend.ForEach(rows.count + 1, [=] TFU_HOST_DEVICE(int64_t row) {
    splits.Set(row, marks.Rank(rows.Start(row)));
  });
}

}  // namespace tf_unique::gpu

#endif  // KERNELS_GPU_OUTPUTS_H_
