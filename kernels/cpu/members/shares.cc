#include "kernels/cpu/members/shares.h"

#include <stdexcept>

#include "kernels/cpu/runtime/parallel.h"

namespace tf_unique::cpu {
namespace {

constexpr int64_t kCacheLineBytes = 64;

// In units of the work on one narrow key.
int64_t WorkOfRow(int64_t row_bytes) { return 1 + row_bytes / 32; }

// A piece has enough members to be worth a task, and to outweigh clearing and
// joining its own rows. Those take at most 16 bytes a member.
int PiecesFor(const Tuning& tuning, int64_t members, int64_t ids,
              int64_t row_bytes) {
  const int64_t members_per_row =
      std::max(tuning.min_members_per_piece_row, DivideUp(row_bytes, 16));
  return std::clamp<int64_t>(
      std::min(members * WorkOfRow(row_bytes) / tuning.min_parallel_keys,
               members / members_per_row / ids),
      1, tuning.max_pieces);
}

// Anything beyond kMaxKeys if a count is negative or too large.
template <typename Count>
uint64_t SumOf(const Count* counts, int64_t begin, int64_t end) {
  uint64_t sum = 0, all_bits = 0;
  for (int64_t id = begin; id < end; ++id) {
    sum += static_cast<std::make_unsigned_t<Count>>(counts[id]);
    all_bits |= static_cast<std::make_unsigned_t<Count>>(counts[id]);
  }
  return all_bits > kMaxKeys ? UINT64_MAX : sum;
}

uint64_t MembersOf(const Tuning& tuning, IndexArray count, int64_t begin,
                   int64_t end) {
  return Vectorized(tuning, [=] {
    return count.is_int64 ? SumOf(static_cast<int64_t*>(count.data), begin, end)
                          : SumOf(count.AsInt32(), begin, end);
  });
}

// Cuts ids into spans, and gathers those into shares of even load.
class Divider {
 public:
  Divider(const Context& context, const Grouping& grouping, int64_t row_bytes)
      : tuning_(context.tuning),
        count_(grouping.count),
        groups_(grouping.groups),
        least_ids_(DivideUp(kCacheLineBytes, row_bytes)),
        quota_(DivideUp(
            grouping.keys + kMembersPerResult * groups_,
            RangesFor(
                ContextForRows(context, grouping.keys + groups_, row_bytes),
                row_bytes))) {}

  // Calls `visit(span)` on spans that follow from the input alone.
  template <typename Visit>
  void ForEachSpan(int64_t most_members, const Visit& visit) const {
    const int64_t usual_ids = DivideUp(groups_, 256 * least_ids_) * least_ids_;
    Cut(0, groups_, usual_ids, most_members, visit);
  }

  // Adds the next span, which may be cut further for the sake of the threads.
  void Add(Share span) {
    const auto join = [&](Share part) {
      if (load_ >= quota_ || shares_.empty()) {
        shares_.push_back({part.low, part.low, 0, span.pieces});
        load_ = 0;
      }
      shares_.back().high = part.high;
      shares_.back().members += part.members;
      load_ += part.members + kMembersPerResult * part.ids();
    };
    const int64_t most_members = quota_ / 8;
    if (span.members <= most_members) return join(span);
    Cut(span.low, span.high, Half(span.ids()), most_members, join);
  }

  void AddAsItsOwnShare(Share span) {
    shares_.push_back(span);
    load_ = quota_;
  }

  const std::vector<Share>& shares() const { return shares_; }

 private:
  // Writing a group's result costs about as much as this many members.
  static constexpr int64_t kMembersPerResult = 3;

  // Narrow rows get one for each thread, as ranges share their cache lines.
  static int RangesFor(const Context& context, int64_t row_bytes) {
    constexpr int kMostRanges = 128;
    const bool is_cheap = row_bytes >= kCacheLineBytes &&
                          context.threads > context.tuning.max_scanning_threads;
    return std::min(context.threads * (is_cheap ? 2 : 1), kMostRanges);
  }

  int64_t Half(int64_t ids) const {
    return DivideUp(ids, 2 * least_ids_) * least_ids_;
  }

  // A span that holds too many keys shrinks, down to one cache line of results.
  template <typename Visit>
  void Cut(int32_t low, int32_t end, int64_t usual_ids, int64_t most_members,
           const Visit& visit) const {
    for (int32_t high; low < end; low = high) {
      int32_t members;
      for (int64_t ids = usual_ids;; ids = Half(ids)) {
        high = std::min<int64_t>(end, low + ids);
        members = MembersOf(tuning_, count_, low, high);
        if (members <= most_members || ids == least_ids_) break;
      }
      visit(Share{low, high, members});
    }
  }

  const Tuning& tuning_;
  const IndexArray count_;
  const int32_t groups_;
  const int64_t least_ids_;
  const int64_t quota_;
  int64_t load_ = 0;  // The work in the last share so far.
  std::vector<Share> shares_;
};

}  // namespace

Context ContextForRows(const Context& context, int64_t rows,
                       int64_t row_bytes) {
  return context.For(rows * WorkOfRow(row_bytes));
}

std::vector<Share> DivideIds(const Context& context, const Grouping& grouping,
                             int64_t row_bytes, bool may_split) {
  const Tuning& tuning = context.tuning;
  const int64_t keys = grouping.keys;
  const int32_t groups = grouping.groups;
  const uint64_t members = MembersOf(tuning, grouping.count, 0, groups);
  if (members > uint64_t(keys)) {
    throw std::invalid_argument(
        "count must hold the sizes of the groups, but has a negative entry or "
        "counts more keys than idx has");
  }
  if (groups == 0) return {};
  const auto pieces_for = [&](int64_t members, int64_t ids) {
    return may_split ? PiecesFor(tuning, members, ids, row_bytes) : 1;
  };
  const Share all{0, groups, int32_t(members), pieces_for(keys, groups)};
  if (all.pieces > 1 &&
      all.pieces >= std::min(tuning.enough_pieces, pieces_for(keys, 1))) {
    tuning.paths.Note(Path::kFewGroups);
    return {all};
  }
  // With one column, the ranges must add in the order that one thread would.
  const bool is_one_column =
      may_split && row_bytes <= 8 &&
      groups * row_bytes <= tuning.max_cached_column_bytes;
  if (is_one_column &&
      context.threads <= tuning.max_scanning_threads * all.pieces) {
    return {all};
  }

  Divider divider(context, grouping, row_bytes);
  const int64_t heavy_members = keys / tuning.heavy_share_divisor;
  divider.ForEachSpan(heavy_members, [&](Share span) {
    if (is_one_column) {
      span.pieces = all.pieces;
    } else if (span.members > heavy_members) {
      span.pieces = pieces_for(span.members, span.ids());
    }
    if (is_one_column || span.pieces == 1) return divider.Add(span);
    tuning.paths.Note(Path::kHeavyGroups);
    divider.AddAsItsOwnShare(span);
  });
  return divider.shares();
}

std::vector<int32_t> IdsOfLargeGroups(const Tuning& tuning,
                                      const Grouping& grouping,
                                      int64_t members) {
  constexpr int64_t kSpan = 256;
  std::vector<int32_t> ids;
  for (int64_t low = 0; low < grouping.groups; low += kSpan) {
    const int64_t high = std::min(low + kSpan, grouping.groups);
    if (MembersOf(tuning, grouping.count, low, high) <= uint64_t(members))
      continue;
    for (int64_t id = low; id < high; ++id) {
      if (grouping.count.Get(id) > members) ids.push_back(id);
    }
  }
  return ids;
}

Ids::Ids(const Context& context, const Grouping& grouping)
    : idx_(grouping.idx.AsInt32()) {
  const IndexArray idx = grouping.idx;
  const uint64_t groups = grouping.groups;
  if (idx.is_int64) {
    narrowed_ = context.Allocate<int32_t>(grouping.keys);
    idx_ = narrowed_.data();
    ForEachIndex(context, grouping.keys,
                 [=, from = static_cast<const uint64_t*>(idx.data),
                  to = narrowed_.data()](int64_t i) {
                   to[i] = from[i] < groups ? from[i] : -1;
                 });
  }
  if (!grouping.checks_idx) return;
  const int64_t wrong =
      FindFirst(context, grouping.keys, [=, ids = idx_](int64_t i) {
        return static_cast<uint32_t>(ids[i]) >= static_cast<uint32_t>(groups);
      });
  if (wrong < grouping.keys) RefuseId(idx.Get(wrong), wrong, groups);
}

}  // namespace tf_unique::cpu
