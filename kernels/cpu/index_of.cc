// Puts the keys in an array if their range is small, or else in a hash table,
// in which all threads look up x. A table that fits the cache is built fastest
// by one thread. A larger one is the KeyTable that records use too.

#include "kernels/cpu/index_of.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "kernels/cpu/key_table/find_records.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

// Calls `find(words, count, places)` on each block of x.
template <typename Find>
void FindEach(const Context& context, const IndexOfRequest& request,
              const Find& find) {
  ForEachRange(context, request.count, [=](int64_t begin, int64_t end) {
    uint64_t buffer[kBlockKeys];
    int32_t narrow[kBlockKeys];
    int32_t* output = request.places.AsInt32();
    for (int64_t start = begin; start < end; start += kBlockKeys) {
      const int count = std::min<int64_t>(kBlockKeys, end - start);
      const uint64_t* words = buffer;
      if (request.x.is_int64) {
        words = static_cast<const uint64_t*>(request.x.data) + start;
      } else {
        std::copy_n(request.x.AsInt32() + start, count, buffer);
      }
      find(words, count, output ? output + start : narrow);
      if (!output)
        std::copy_n(narrow, count,
                    static_cast<int64_t*>(request.places.data) + start);
    }
  });
}

void FindInArray(const Context& context, const IndexOfRequest& request,
                 const uint64_t* keys, int64_t key_count, uint64_t base,
                 uint64_t span) {
  // The last slot is for all that lies outside the range.
  const uint64_t outside = span + 1;
  const auto buffer = context.Allocate<int32_t>(outside + 1);
  int32_t* slots = buffer.data();
  Fill(context, slots, outside + 1, -1);
  for (int64_t i = key_count - 1; i >= 0; --i) slots[keys[i] - base] = i;
  FindEach(context, request,
           [=](const uint64_t* words, int count, int32_t* places) {
             ForEachReadingAhead(words, count, [=](int64_t i) {
               places[i] = slots[std::min(words[i] - base, outside)];
             });
           });
}

void FindInSmallTable(const Context& context, const IndexOfRequest& request,
                      const Words& keys) {
  WordTable table(context, context.tuning.hash);
  // Spare slots shorten the search for an id that is absent.
  table.Reset(keys.count() + std::min(keys.count(), request.count / 4),
              keys.count());
  table.Insert(keys, 0, keys.count(), nullptr);
  const bool ids_are_places = table.size() == keys.count();
  FindEach(
      context, request, [&](const uint64_t* words, int count, int32_t* places) {
        table.Find(words, count, places);
        for (int i = 0; !ids_are_places && i < count; ++i) {
          places[i] = table.first()[std::max(places[i], 0)] | places[i] >> 31;
        }
      });
}

// Copies the keys, and returns the least and the greatest.
std::pair<uint64_t, uint64_t> Widen(const Context& context, IndexArray keys,
                                    int64_t count, uint64_t* to) {
  std::mutex mutex;
  int64_t least = INT64_MAX, greatest = INT64_MIN;
  ForEachRange(context, count, [&, keys, to](int64_t begin, int64_t end) {
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t key = to[i] = keys.Get(i);
      low = std::min(low, key);
      high = std::max(high, key);
    }
    const std::lock_guard lock(mutex);
    least = std::min(least, low);
    greatest = std::max(greatest, high);
  });
  return {least, greatest};
}

Records AsRecords(IndexArray ids, int64_t count) {
  return {Keys{ids.data, Kind::kSigned, ids.is_int64 ? 8 : 4, 1, count}};
}

}  // namespace

void RunIndexOf(const IndexOfRequest& request, const Context& context) {
  const Tuning& tuning = context.tuning;
  const int64_t key_count =
      request.true_key_count ? *request.true_key_count : request.key_count;
  if (request.count == 0) return;
  if (key_count == 0) {
    return ForEachIndex(context, request.count,
                        [to = request.places](int64_t i) { to.Set(i, -1); });
  }
  AdviseHugePages(request.places.data,
                  request.count * (request.places.is_int64 ? 8 : 4));
  const auto buffer = context.Allocate<uint64_t>(key_count);
  uint64_t* keys = buffer.data();
  const auto [low, high] = Widen(context, request.keys, key_count, keys);
  if (high - low <
      static_cast<uint64_t>(key_count * tuning.max_direct_slots_per_key)) {
    tuning.paths.Note(Path::kIdsInArray);
    FindInArray(context, request, keys, key_count, low, high - low);
  } else if (key_count > tuning.max_lone_table_keys) {
    tuning.paths.Note(Path::kIdsAsRecords);
    FindRecords(context, AsRecords(request.x, request.count),
                AsRecords(request.keys, key_count), request.places);
  } else {
    tuning.paths.Note(Path::kIdsInTable);
    FindInSmallTable(context, request, Words(keys, key_count));
  }
}

}  // namespace tf_unique::cpu
