#include "kernels/cpu/members/share_members.h"

#include <cassert>
#include <utility>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {

ShareMembers::ShareMembers(const Context& context, const int32_t* idx,
                           int64_t keys, const std::vector<Share>& shares)
    : idx_(idx), shares_(shares) {
  const int count = shares.size();
  if (std::min(count, context.threads) <= context.tuning.max_scanning_threads) {
    return;
  }
  context.tuning.paths.Note(Path::kSortedMembers);
  assert(count <= UINT8_MAX);
  const int64_t groups = shares.back().high;
  const auto share_of = context.Allocate<uint8_t>(groups + 1);
  share_of[groups] = count;  // For the keys that are in no group.
  constexpr int64_t kBytesPerKeyOfWork = 64;
  ForEachTask(context.For(groups / kBytesPerKeyOfWork), count,
              [&](int64_t s, int) {
                std::fill_n(&share_of[shares[s].low], shares[s].ids(), s);
              });
  tile_keys_ = TileKeys(context, keys);
  entries_ = context.Allocate<Member>(keys + kAhead);
  std::fill_n(&entries_[keys], kAhead, Member{});
  bounds_ = context.Allocate<int32_t>(DivideUp(keys, tile_keys_) * (count + 1));
  ForEachPiece(context, keys, tile_keys_, [&](int64_t begin, int64_t end) {
    SortTile(share_of.data(), begin, end);
  });
}

void ShareMembers::SortTile(const uint8_t* share_of, int64_t begin,
                            int64_t end) const {
  const int32_t* idx = idx_;
  const uint32_t groups = shares_.back().high;
  uint8_t owners[kMaxTileKeys];
  for (int64_t i = begin; i < end; ++i) {
    owners[i - begin] = share_of[std::min<uint32_t>(idx[i], groups)];
  }
  int32_t cursors[UINT8_MAX + 1] = {};
  for (int64_t i = 0; i < end - begin; ++i) ++cursors[owners[i]];
  int32_t start = begin;
  for (size_t s = 0; s <= shares_.size(); ++s) {
    bounds(begin / tile_keys_)[s] = start;
    start += std::exchange(cursors[s], start);
  }
  Member* entries = entries_.data();
  // A sequential fill warms the cache faster than the scattered stores would.
  std::fill(entries + begin, entries + end, Member{});
  for (int32_t i = begin; i < end; ++i) {
    entries[cursors[owners[i - begin]]++] = {i, idx[i]};
  }
}

}  // namespace tf_unique::cpu
