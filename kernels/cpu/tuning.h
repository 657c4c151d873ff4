// The thresholds that choose between the CPU's paths. Tests shrink them, so
// that small inputs reach each path. A constant that shapes only one loop, such
// as a batch size, stands beside that loop.

#ifndef KERNELS_CPU_TUNING_H_
#define KERNELS_CPU_TUNING_H_

#include <cassert>
#include <cstdint>

#include "kernels/core/hash.h"
#include "kernels/core/keys.h"
#include "kernels/core/path_log.h"
#include "kernels/core/reducers.h"

namespace tf_unique::cpu {

// Keys are turned into words this many at a time, in the L1 cache.
inline constexpr int kBlockKeys = 512;

// Loops over scattered keys prefetch this many keys ahead.
inline constexpr int kLookAhead = 8;

// Tasks and tiles start at multiples of this, so that no two share a cell of
// Marks.
inline constexpr int kCellKeys = 32;

constexpr int64_t RoundToCells(int64_t keys) {
  return DivideUp(keys, kCellKeys) * kCellKeys;
}

// A key's offset in its tile takes 16 bits.
inline constexpr int64_t kMaxTileKeys = 1 << 16;

// The native tests fail unless each of these runs.
enum class Path {
  kMeasuredRange,
  kNewSeed,
  kNeighbours,
  kWideNeighbours,
  kInputInOrder,
  kLoneDirectTable,
  kDirectRounds,
  kSharedDirectTable,
  kSingleTable,
  kPrefixTable,
  kPrefixTableAndPartitions,
  kPartitions,
  kLongPrefix,
  kStringTable,
  kPrefixStrings,
  kPrefixStringsAndPartitions,
  kNewWindow,
  kWholeStrings,
  kThinSlices,
  kBands,
  kSorting,
  kPairwiseRow,
  kTableRow,
  kLongRow,
  kSharedRadixPass,
  kPlainPass,
  kAlphabetPass,
  kPivotPass,
  kSharedCounts,
  kFewGroups,
  kHeavyGroups,
  kOneColumn,
  kSortedMembers,
  kLongSums,
  kLoneMembers,
  kIdsInArray,
  kIdsInTable,
  kIdsAsRecords,
  kCount
};

struct Tuning {
  // Waking a thread costs as much as a pass over about this many keys, so
  // smaller jobs stay on the calling thread.
  int64_t min_parallel_keys = 1 << 15;

  // The keys in one task: enough to hide the hand-over, and few enough to
  // balance the threads.
  int64_t task_keys = 1 << 13;

  // Below this, looking for order or a small range costs more than it saves.
  int64_t min_inspected_keys = 128;

  // Direct addressing clears and scans one slot for each possible word. It
  // beats hashing up to this many slots a key.
  int64_t max_direct_slots_per_key = 4;

  // While at most one key in `keys_per_new_word` is new, all threads look keys
  // up in rounds. With more new keys they would contend for cache lines.
  int64_t keys_per_new_word = 32;
  int64_t direct_round_keys = 1 << 18;

  // Filling the direct table from all threads takes a second pass over the
  // keys, and twice the work. So it needs several threads.
  int64_t min_shared_direct_keys = 1 << 18;
  int min_shared_direct_threads = 4;

  // One table on one thread beats parallel partitioning up to the first limit,
  // and single-threaded partitioning up to the second.
  int64_t max_single_table_keys = 1 << 17;
  int64_t max_lone_table_keys = 1 << 18;
  // One thread keeps to its table while that has up to so many words, or
  // strings. More would leave the cache.
  int64_t max_table_words = 1 << 17;
  int64_t max_table_strings = 1 << 15;

  // A longer input starts with a table of its prefix. A longer prefix catches
  // more repeats, but is read by one thread and pushes the table out of cache.
  int64_t min_prefix_keys = 1 << 13;
  int64_t max_prefix_keys = 1 << 16;
  int64_t keys_per_prefix_key = 32;
  // More threads wait for the prefix, so it shrinks as they grow in number.
  int64_t keys_per_prefix_key_and_thread = 8;

  // Looking a key up in that table costs about a quarter of partitioning it, so
  // it pays when this share of keys is found.
  double min_prefix_hit_rate = 0.25;
  // Beyond this share, a longer prefix would only keep other threads waiting.
  double enough_prefix_hit_rate = 0.95;

  // The keys that one thread sorts into partitions at a time. Longer tiles
  // leave longer pieces to stream.
  int64_t max_tile_keys = kMaxTileKeys;

  // A partition's table fits the L2 cache with this many keys. More partitions
  // than the limit would leave each tile with pieces too short to stream.
  int64_t partition_keys = 1 << 13;
  int max_partition_bits = 10;

  // Rows this short compare all pairs, which is cheaper than clearing a table.
  int64_t max_pairwise_keys = 12;
  // Up to here rows reuse one table. A longer one repays choosing its own path.
  int64_t max_table_row_keys = 1 << 10;

  // Insertion beats another radix pass up to this many entries.
  int64_t max_insertion_sort_keys = 24;

  // Below this many slices, skip alphabet sampling and compare with a pivot.
  int64_t min_sampled_keys = 6;

  // Early groups are the likeliest to be hot, so each thread counts this many
  // of them privately and not by atomic additions.
  int64_t max_private_counts = 1 << 20;

  // A reduction gives each piece of the input rows of its own, if there are
  // this many members to a row.
  int64_t min_members_per_piece_row = 4;
  int max_pieces = 32;
  // One column goes faster without picking out members, while its totals take
  // up to so many bytes.
  int64_t max_cached_column_bytes = 1 << 22;
  // If all groups can have so many pieces, the ids are not divided at all.
  int enough_pieces = 8;
  // Otherwise only ids that hold more than this fraction of the keys have any.
  int64_t heavy_share_divisor = 4;
  // Up to this many threads each scan all of idx for their members. With more,
  // idx is sorted first, which costs about as much as six scans.
  int max_scanning_threads = 6;
  // A float32 total moves into a double after this many members.
  int float_run = kMaxFloatAdditions;

  // A KeyTable lookup costs this many times more if it compares keys or misses
  // the cache, so smaller batches are then worth several threads.
  int64_t slow_lookup_work = 4;
  // A vocabulary counts a batch of this size or more on many threads. Each has
  // private counts for the first `max_hot_counts` ids, which fit the L2 cache.
  int64_t min_shared_tally_keys = 1 << 17;
  int64_t max_hot_counts = 1 << 15;
  // A vocabulary restores this many keys at a time, which bounds the scratch
  // memory.
  int64_t import_batch_keys = 1 << 20;
  int64_t max_vocabulary_size = kMaxKeys;

  // AVX2 has 256, and AVX-512 has 512. Each is used if the processor has it.
  int max_vector_bits = 512;

  WordHash hash;

  // Tests keep few bits of the first hash of strings and wide slices.
  uint64_t first_key_hash_mask = UINT64_MAX;

  PathLog<Path> paths;

  void AssertValid() const {
    assert(task_keys > 0 && task_keys % kCellKeys == 0);
    assert(max_tile_keys > 0 && max_tile_keys % kCellKeys == 0);
    assert(max_tile_keys <= kMaxTileKeys);
    assert(max_pairwise_keys <= kBlockKeys);
    assert(max_partition_bits >= 1 && max_partition_bits <= 32);
    assert(min_prefix_keys >= 1 && min_prefix_keys <= max_prefix_keys);
    assert(float_run >= 1 && float_run <= UINT16_MAX);
    assert(keys_per_prefix_key >= 1 && min_parallel_keys >= 1);
  }
};

}  // namespace tf_unique::cpu

#endif  // KERNELS_CPU_TUNING_H_
