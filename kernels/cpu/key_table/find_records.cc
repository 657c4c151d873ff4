#include "kernels/cpu/key_table/find_records.h"

#include <algorithm>

#include "kernels/cpu/key_table/key_table.h"

namespace tf_unique::cpu {
namespace {

void FindByTableOfKeys(const Context& context, const Records& x,
                       const Records& keys, IndexArray places) {
  KeyTable table(context, keys, /*max_size=*/-1);
  const KeyTable::NewKeys fresh =
      table.FindNew(context, keys, nullptr, nullptr);
  table.Append(context, keys, fresh);
  const bool ids_are_places = table.size() == keys[0].count;
  const auto write = [=, first = fresh.groups.first.data()](
                         int64_t start, int count, const uint64_t*,
                         int32_t* ids) {
    if (!ids_are_places) {
      ForEachWhere(
          count, [=](int64_t i) { return ids[i] >= 0; },
          [=](int64_t i) { ids[i] = first[ids[i]]; });
    }
    if (places.is_int64) {
      std::copy_n(ids, count, static_cast<int64_t*>(places.data) + start);
    } else {
      std::copy_n(ids, count, places.AsInt32() + start);
    }
  };
  const WordFilter filter = table.MakeFilter(context);
  table.LookUp(context, x, write, &filter);
}

// Builds the table from `x`, and keeps the lowest position of each match.
void FindByTableOfX(const Context& context, const Records& x,
                    const Records& keys, IndexArray places) {
  KeyTable table(context, x, /*max_size=*/-1);
  const auto idx = context.Allocate<int64_t>(x[0].count);
  table.Append(context, x, table.FindNew(context, x, nullptr, idx.data()));
  const auto buffer = context.Allocate<uint32_t>(table.size());
  uint32_t* least = buffer.data();
  Fill(context, least, table.size(), UINT32_MAX);
  const auto offer = [=](int64_t start, int count, const uint64_t*,
                         int32_t* ids) {
    ForEachWhere(
        count, [=](int64_t i) { return ids[i] >= 0; },
        [=](int64_t i) { LowerAtomically(least + ids[i], start + i); });
  };
  const WordFilter filter = table.MakeFilter(context);
  table.LookUp(context, keys, offer, &filter);
  ForEachIndex(context, x[0].count, [=, idx = idx.data()](int64_t i) {
    places.Set(i, static_cast<int32_t>(least[idx[i]]));
  });
}

}  // namespace

void FindRecords(const Context& context, const Records& x, const Records& keys,
                 IndexArray places) {
  if (x[0].count == 0) return;
  AdviseHugePages(places.data, x[0].count * (places.is_int64 ? 8 : 4));
  if (x[0].count < keys[0].count)
    return FindByTableOfX(context, x, keys, places);
  FindByTableOfKeys(context, x, keys, places);
}

}  // namespace tf_unique::cpu
