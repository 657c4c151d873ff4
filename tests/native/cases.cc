#include "tests/native/cases.h"

#include <algorithm>
#include <sstream>

#include "tests/native/reference.h"

namespace tf_unique::test {
namespace {

using Key = std::vector<Part>;

void ChooseShape(Choices& choices, int64_t max_keys, Case& test) {
  Keys& keys = test.keys;
  keys.kind = choices.OneOf({Kind::kBool, Kind::kUnsigned, Kind::kSigned,
                             Kind::kSigned, Kind::kFloat, Kind::kFloat,
                             Kind::kBFloat, Kind::kComplex, Kind::kString});
  keys.part_bytes = keys.kind == Kind::kString    ? sizeof(std::string)
                    : keys.kind == Kind::kBool    ? 1
                    : keys.kind == Kind::kBFloat  ? 2
                    : keys.kind == Kind::kComplex ? choices.OneOf({4, 8})
                    : keys.kind == Kind::kFloat   ? choices.OneOf({2, 4, 8})
                                                  : choices.OneOf({1, 2, 4, 8});
  keys.equal_nan = choices.OneIn(2);
  if (choices.OneIn(2)) {
    if (test.scope != Scope::kRows)
      keys.outer = choices.OneIn(30) ? 600 : choices.OneOf({1, 1, 1, 2, 3, 9});
    keys.inner = choices.OneOf({0, 1, 1, 2, 3, 4, 8, 17, 70, 300});
  }
  if (keys.outer == 600) keys.inner %= 3;
  if (keys.kind == Kind::kComplex) keys.inner *= 2;
  const int64_t most = max_keys / (1 + keys.parts_per_key() / 8);
  keys.count = choices.Below(1 + (choices.OneIn(8) ? most / 64 + 2 : most));
}

// Parts that are close, so that only an exact comparison tells them apart.
class PartMaker {
 public:
  PartMaker(Choices& choices, const Keys& keys)
      : choices_(choices),
        keys_(keys),
        style_(choices.Below(5)),
        base_(choices.OneIn(2) ? choices.Word() : -choices.Below(3)),
        spread_(uint64_t{1} << choices.Below(14)) {}

  Part Make() { return keys_.kind == Kind::kString ? String() : Number(); }

 private:
  Part String() {
    Part part(style_ < 3 ? 0 : base_ % 90, 'p');
    for (int i = choices_.Below(style_ == 0 ? 8 : 20); i > 0; --i) {
      part += choices_.OneOf({'\0', 'a', 'b', '\xFF'});
    }
    // A long tail leaves the differences in the middle.
    return part + Part(style_ == 4 ? spread_ % 127 : 0, 's');
  }

  Part Number() {
    const int width = 8 * keys_.part_bytes;
    const uint64_t small = choices_.Below(spread_);
    uint64_t bits;
    if (style_ == 0 || (style_ == 1 && choices_.OneIn(50))) {
      // Runs of ones make the limits of integers, and both zeros, subnormals,
      // infinities and NaNs of each float type.
      const int ones = choices_.OneOf({0, 0, 5, 8, 11, width - 1}) % width;
      bits = LowBits(ones) << (width - 1 - ones) | choices_.Below(2) |
             choices_.Below(2) << (width - 1);
    } else if (style_ <= 2) {
      bits = base_ + small;
    } else if (style_ == 3) {
      bits = small << (width - std::min(width, BitWidth(spread_)));
    } else {
      bits = choices_.Word();
    }
    return Part(reinterpret_cast<const char*>(&bits), keys_.part_bytes);
  }

  Choices& choices_;
  const Keys keys_;
  const int style_;
  const uint64_t base_;
  const uint64_t spread_;
};

std::vector<Key> MakePool(Choices& choices, const Keys& keys,
                          PartMaker& maker) {
  const int64_t size =
      1 + choices.Below(choices.OneOf<int64_t>({3, 40, 1 + 3 * keys.count}));
  std::vector<Key> pool;
  for (int64_t i = 0; i < size; ++i) {
    Key key;
    if (i > 0 && keys.parts_per_key() > 1 && !choices.OneIn(4)) {
      key = pool[choices.Below(i)];
      key[choices.Below(key.size())] = maker.Make();
    }
    while (static_cast<int64_t>(key.size()) < keys.parts_per_key()) {
      key.push_back(maker.Make());
    }
    pool.push_back(key);
  }
  return pool;
}

void ChooseKeys(Choices& choices, PartMaker& maker, Case& test) {
  const Keys& keys = test.keys;
  std::vector<Key> pool = MakePool(choices, keys, maker);
  enum Layout { kRandom, kRuns, kChanging, kEachOnce, kAscending, kDescending };
  const int layout = choices.Below(6);
  const int64_t turn = choices.Below(keys.count + 1);
  const bool few_come_first = choices.OneIn(2);
  std::vector<size_t> picks;
  for (int64_t i = 0; i < keys.count; ++i) {
    size_t pick = layout == kEachOnce ? i : choices.Below(pool.size());
    if (layout == kRuns && i > 0 && !choices.OneIn(5)) pick = picks.back();
    if (layout == kChanging && (i < turn) == few_come_first) pick %= 2;
    picks.push_back(pick % pool.size());
  }
  if (layout >= kAscending) {
    SortAscending(keys, pool);
    std::sort(picks.begin(), picks.end());
    if (layout == kDescending) std::reverse(picks.begin(), picks.end());
    if (turn < keys.count && choices.OneIn(3)) picks[turn] = picks[0];
  }
  test.parts.resize(keys.total_parts());
  auto next = test.parts.begin();
  for (int64_t outer = 0; outer < keys.outer; ++outer) {
    for (const size_t pick : picks) {
      next = std::copy_n(pool[pick].begin() + outer * keys.inner, keys.inner,
                         next);
    }
  }
}

void ChooseRows(Choices& choices, Case& test) {
  int64_t& count = test.keys.count;
  const int64_t length = choices.OneOf<int64_t>({1, 5, 30, 200, count + 1});
  test.has_even_rows = choices.OneIn(3);
  test.splits_are_int64 = choices.OneIn(2);
  if (test.has_even_rows) count -= count % length;
  test.splits = {0};
  while (test.splits.back() < count ||
         (!test.has_even_rows && choices.OneIn(2))) {
    const int64_t step = test.has_even_rows  ? length
                         : choices.OneIn(20) ? count / 3
                                             : choices.Below(length + 1);
    test.splits.push_back(std::min(count, test.splits.back() + step));
  }
}

void ShrinkTuning(Choices& choices, cpu::Tuning& tuning) {
  tuning.min_parallel_keys = choices.OneOf({8, 64, 1 << 15});
  tuning.task_keys = choices.OneOf({32, 96, 1024});
  tuning.min_inspected_keys = choices.OneOf({1, 128});
  tuning.max_direct_slots_per_key = choices.OneOf({0, 4, 100});
  tuning.min_shared_direct_keys = choices.OneOf({1, 1 << 18});
  tuning.min_shared_direct_threads = choices.OneOf({2, 4});
  tuning.max_single_table_keys = choices.OneOf({0, 0, 100, 1 << 16});
  tuning.max_lone_table_keys = choices.OneOf({0, 1 << 20});
  tuning.max_table_words = choices.OneOf({50, 1 << 17});
  tuning.max_table_strings = choices.OneOf({5, 1 << 16});
  tuning.max_cached_column_bytes = choices.OneOf({0, 1 << 22});
  tuning.min_prefix_keys = choices.OneOf({1, 64});
  tuning.max_prefix_keys = choices.OneOf({64, 600});
  tuning.keys_per_prefix_key = choices.OneOf({2, 32});
  tuning.keys_per_prefix_key_and_thread = choices.OneOf({0, 8});
  tuning.min_prefix_hit_rate = choices.OneOf({0.0, 0.25, 2.0});
  tuning.max_tile_keys = choices.OneOf({32, 160, 2048});
  tuning.partition_keys = choices.OneOf({1, 16, 1024});
  tuning.max_partition_bits = choices.OneOf({1, 3, 10});
  tuning.max_pairwise_keys = choices.OneOf({0, 12});
  tuning.max_table_row_keys = choices.OneOf({20, 1 << 10});
  tuning.keys_per_new_word = choices.OneOf({0, 2, 32});
  tuning.direct_round_keys = choices.OneOf({32, 96, 1 << 18});
  tuning.max_scanning_threads = choices.OneOf({1, 6});
  tuning.max_insertion_sort_keys = choices.OneOf({1, 24});
  tuning.min_sampled_keys = choices.OneOf({2, 6});
  tuning.max_private_counts = choices.OneOf({0, 5, 1 << 17});
  tuning.min_members_per_piece_row = choices.OneOf({1, 4});
  tuning.float_run = choices.OneOf({3, 40, kMaxFloatAdditions});
  tuning.max_pieces = choices.OneOf({3, 32});
  tuning.enough_pieces = choices.OneOf({2, 8});
  tuning.heavy_share_divisor = choices.OneOf({4, 20});
  tuning.first_key_hash_mask = choices.OneOf<uint64_t>({0, 7, UINT64_MAX});
  if (choices.OneIn(4)) tuning.hash.spreader = uint64_t{1} << 61;
}

void ShrinkTuning(Choices& choices, gpu::Tuning& tuning) {
  tuning.max_single_wait_keys = choices.OneOf({0, 1 << 22});
  tuning.min_sampled_keys = choices.OneOf({1, 1 << 12});
  tuning.min_sample_stride = choices.OneOf({1, 3, 1 << 7});
  tuning.max_samples = choices.OneOf({20, 1 << 15});
  tuning.max_direct_slots_per_key = choices.OneOf({0, 4});
  tuning.free_direct_slots = choices.OneOf({0, 1 << 16});
  tuning.front_slots = choices.OneOf({1, 50, 1 << 20});
  tuning.front_probes = choices.OneOf({1, 4});
  tuning.max_sorted_bits = choices.OneOf({3, 9, 32});
  tuning.min_lane_chunks = choices.OneOf({1, 4});
  tuning.min_key_threads = choices.OneOf({0, 500, 1 << 18});
  tuning.max_chunks_compared_alone = choices.OneOf({1, 32});
  tuning.max_count_tile_keys = choices.OneOf({70, 1 << 14});
  tuning.block_counters = choices.OneOf({1, 9, gpu::kMaxBlockCounters});
  tuning.tile_bits = choices.OneOf({1, 2, 4});
  // Keys with one hash take quadratic time, so there are a few hashes.
  tuning.key_hash_mask = choices.OneOf<uint64_t>({15, UINT64_MAX});
  if (choices.OneIn(4)) tuning.hash.spreader = uint64_t{1} << 60;
}

}  // namespace

Case MakeCase(Choices& choices, int64_t max_keys, bool shrink) {
  Case test;
  test.scope = choices.OneOf({Scope::kAll, Scope::kAll, Scope::kAll,
                              Scope::kNeighbours, Scope::kRows});
  test.algorithm = choices.OneOf(
      {Algorithm::kAuto, Algorithm::kAuto, Algorithm::kHash, Algorithm::kSort});
  test.sorted = test.scope != Scope::kNeighbours && choices.OneIn(3);
  test.wants_idx = !choices.OneIn(4);
  test.wants_indices = choices.OneIn(2);
  test.wants_count = choices.OneIn(2);
  test.indices_are_int64 = choices.OneIn(3);
  test.is_shifted = choices.OneIn(4);
  test.threads = choices.OneOf({1, 2, 3, 8, 64});
  test.cpu_tuning.max_vector_bits = choices.OneOf({128, 256, 512});
  test.cpu_tuning.hash.seed = test.gpu_tuning.hash.seed = choices.Word();
  if (shrink) {
    ShrinkTuning(choices, test.cpu_tuning);
    ShrinkTuning(choices, test.gpu_tuning);
  }
  ChooseShape(choices, max_keys, test);
  if (test.scope == Scope::kRows) ChooseRows(choices, test);
  test.is_padded = test.scope != Scope::kRows &&
                   test.keys.kind != Kind::kString && choices.OneIn(6);
  if (test.is_padded && test.keys.outer == 1)
    test.spare_keys = choices.OneOf({0, 1, 2, 40});
  PartMaker maker(choices, test.keys);
  if (test.scope == Scope::kAll && choices.OneIn(4)) {
    test.size = choices.Below(choices.OneOf<int64_t>({4, test.keys.count + 9}));
    const int fill_parts = test.keys.element_bytes() / test.keys.part_bytes;
    for (int i = choices.Below(2) * fill_parts; i > 0; --i) {
      test.fill.push_back(maker.Make());
    }
  }
  ChooseKeys(choices, maker, test);
  return test;
}

std::vector<Case> MakeColumns(Choices& choices, int64_t max_keys, bool shrink) {
  Case base;
  base.threads = choices.OneOf({1, 2, 3, 8, 64});
  base.cpu_tuning.max_vector_bits = choices.OneOf({128, 256, 512});
  base.cpu_tuning.hash.seed = choices.Word();
  if (shrink) {
    ShrinkTuning(choices, base.cpu_tuning);
    base.cpu_tuning.min_shared_tally_keys = choices.OneOf({1, 1 << 17});
    base.cpu_tuning.max_hot_counts = choices.OneOf({0, 5, 1 << 15});
    base.cpu_tuning.import_batch_keys = choices.OneOf({7, 1 << 20});
  }
  std::vector<Case> columns(choices.OneOf({1, 1, 2, 3}), base);
  int64_t count = max_keys;
  for (Case& column : columns) {
    column.scope = Scope::kRows;  // So that each key lies in one piece.
    ChooseShape(choices, max_keys, column);
    column.scope = Scope::kAll;
    column.keys.equal_nan = columns[0].keys.equal_nan;
    count = std::min(count, column.keys.count);
  }
  for (Case& column : columns) {
    column.keys.count = count;
    PartMaker maker(choices, column.keys);
    ChooseKeys(choices, maker, column);
  }
  return columns;
}

std::string Case::Describe() const {
  std::ostringstream text;
  text << "kind " << static_cast<int>(keys.kind) << " of " << keys.part_bytes
       << " bytes, shape [" << keys.outer << ", " << keys.count << ", "
       << keys.inner << "], scope " << static_cast<int>(scope) << ", algorithm "
       << static_cast<int>(algorithm) << ", sorted " << sorted << ", equal_nan "
       << keys.equal_nan << ", size " << size << ", threads " << threads
       << ", padded " << is_padded;
  return text.str();
}

}  // namespace tf_unique::test
