#include "kernels/cpu/paths/partitions.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/cpu/paths/slots.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

// A partition's entries lie far apart from tile to tile, too far for the
// hardware prefetcher.
constexpr int64_t kPrefetchedTiles = 4;

// Gathers a partition's entries from several tiles, to probe in full blocks.
struct Block {
  struct Piece {
    int32_t tile;
    int32_t end;
  };

  void Append(int32_t tile, int32_t start, const uint64_t* entries,
              const uint16_t* offsets, int length) {
    for (int64_t i = 0, at = count; i < length; ++i) {
      words[at + i] = entries[i];
      positions[at + i] = start + offsets[i];
    }
    count += length;
    pieces[piece_count++] = {tile, count};
  }

  int count = 0;
  int piece_count = 0;
  uint64_t words[kBlockKeys];
  int32_t positions[kBlockKeys];
  Piece pieces[kBlockKeys];
};

class Partitions {
 public:
  Partitions(const Context& context, const Words& words, const Marks* chosen,
             Marks& leaders)
      : context_(context.For(words.count())),
        words_(words),
        chosen_(chosen),
        leaders_(leaders),
        tile_keys_(TileKeys(context_, words.count())),
        tiles_(DivideUp(words.count(), tile_keys_)),
        entry_count_(Before(words.count())),
        partition_bits_(ChoosePartitionBits()),
        entries_(context.Allocate<uint64_t>(entry_count_)),
        offsets_(context.Allocate<uint16_t>(entry_count_)),
        bounds_(context.Allocate<int32_t>(tiles_ * (partitions() + 1))),
        repeats_(context.Allocate<int32_t>(tiles_ * partitions())) {}

  void SortTiles() {
    std::vector<Staging> staging(WorkersFor(context_, tiles_));
    ForEachTask(context_, tiles_, [&](int64_t tile, int worker) {
      Staging& mine = staging[worker];
      if (mine.words.data() == nullptr) {
        mine = {context_.Allocate<uint64_t>(tile_keys_),
                context_.Allocate<uint16_t>(tile_keys_ + kListSlack),
                context_.Allocate<uint32_t>(tile_keys_)};
      }
      Vectorized(context_.tuning,
                 [&] { Scatter(tile, mine, Collect(tile, mine)); });
    });
  }

  // Replaces the first entries of each tile's partition by its repeats.
  void FindRepeats() {
    std::vector<WordTable> tables;
    for (int i = 0; i < WorkersFor(context_, partitions()); ++i) {
      tables.emplace_back(context_, context_.tuning.hash.Next());
    }
    ForEachTask(context_, partitions(), [&](int64_t partition, int worker) {
      Vectorized(context_.tuning,
                 [&] { FindRepeats(partition, tables[worker]); });
    });
  }

  void UnmarkRepeats() {
    ForEachTile([&](int64_t tile, int64_t, int64_t) {
      ForEachRepeat(
          tile, [&](int64_t position, int64_t) { leaders_.Clear(position); });
    });
    leaders_.Count(context_);
  }

  void WriteIdx(int32_t first_id, int32_t* idx) const {
    ForEachTile([&, first_id, idx](int64_t tile, int64_t begin, int64_t end) {
      const bool has_runs = bounds(tile)[partitions()] < Before(end);
      if (has_runs && chosen_ == nullptr) {
        std::fill(idx + begin, idx + end, WordTable::kAbsent);
      }
      int32_t next_id = first_id + leaders_.Rank(begin);
      leaders_.ForEach(begin, end, [&](int64_t i) { idx[i] = next_id++; });
      ForEachRepeat(tile, [&](int64_t position, int64_t leader) {
        idx[position] = first_id + leaders_.Rank(leader);
      });
      if (!has_runs) return;
      int32_t previous = 0;
      ForEachChosen(begin, end, [&](int64_t i) {
        idx[i] = previous = idx[i] == WordTable::kAbsent ? previous : idx[i];
      });
    });
  }

 private:
  // A tile's chosen words, in input order.
  struct Staging {
    Buffer<uint64_t> words;
    Buffer<uint16_t> offsets;
    Buffer<uint32_t> partitions;
  };

  int ChoosePartitionBits() const {
    const int64_t wanted =
        std::max(DivideUp(entry_count_, context_.tuning.partition_keys),
                 kTasksPerThread * context_.threads);
    return std::min(BitWidth(wanted - 1), context_.tuning.max_partition_bits);
  }

  int64_t partitions() const { return int64_t{1} << partition_bits_; }

  // The tile's entries of partition p are [bounds[p], bounds[p + 1]).
  int32_t* bounds(int64_t tile) const {
    return &bounds_[tile * (partitions() + 1)];
  }

  int32_t& repeats(int64_t tile, int64_t partition) const {
    return repeats_[partition * tiles_ + tile];
  }

  // The number of chosen words before a position.
  int64_t Before(int64_t i) const { return chosen_ ? chosen_->Rank(i) : i; }

  template <typename Visit>
  void ForEachChosen(int64_t begin, int64_t end, const Visit& visit) const {
    if (chosen_ != nullptr) return chosen_->ForEach(begin, end, visit);
    for (int64_t i = begin; i < end; ++i) visit(i);
  }

  template <typename Loop>
  void ForEachTile(const Loop& loop) const {
    ForEachPiece(context_, words_.count(), tile_keys_,
                 [this, loop](int64_t begin, int64_t end) {
                   if (Before(begin) == Before(end)) return;
                   loop(begin / tile_keys_, begin, end);
                 });
  }

  template <typename Visit>
  void ForEachRepeat(int64_t tile, const Visit& visit) const {
    for (int64_t p = 0; p < partitions(); ++p) {
      if (p + 2 < partitions())
        Prefetch(bounds(tile)[p + 2], repeats(tile, p + 2));
      const uint64_t* entry = entries_.data() + bounds(tile)[p];
      for (const uint64_t* end = entry + repeats(tile, p); entry < end;
           ++entry) {
        visit(*entry & UINT32_MAX, *entry >> 32);
      }
    }
  }

  // Leaves out a word that repeats the one before it. Otherwise a long run of
  // padding would all fall to one partition, and so to one thread.
  int64_t Collect(int64_t tile, const Staging& staging) const {
    const int64_t begin = tile * tile_keys_;
    const int64_t end = std::min(words_.count(), begin + tile_keys_);
    if (Before(begin) == Before(end)) return 0;
    uint64_t* __restrict words = staging.words.data();
    uint16_t* __restrict offsets = staging.offsets.data();
    int64_t kept = 0;
    words_.ForEachBlock(
        begin, end, [&](int64_t start, const uint64_t* block, int count) {
          const int64_t offset = start - begin;
          uint16_t* last = offsets + kept;
          for (int64_t cell = 0; cell < count; cell += kCellKeys) {
            for (int line = 0; line < kCellKeys; line += kWordsPerLine) {
              ReadAhead(block + cell + line, kBlockKeys * sizeof(uint64_t));
            }
            // The first word of a cell always stays.
            uint32_t keeps = ChangesAfter(block, cell, count) | 1;
            if (chosen_ != nullptr) keeps &= chosen_->CellAt(start + cell);
            leaders_.SetCell(start + cell, keeps);
            last = ListBits(keeps, offset + cell, last);
          }
          const int64_t next = last - offsets;
          if (next - kept == count) {
            std::copy_n(block, count, words + kept);
          } else {
            for (; kept < next; ++kept) {
              words[kept] = block[offsets[kept] - offset];
            }
          }
          kept = next;
        });
    return kept;
  }

  void Scatter(int64_t tile, const Staging& staging, int64_t count) {
    const uint64_t* words = staging.words.data();
    const uint16_t* staged_offsets = staging.offsets.data();
    uint32_t* partition = staging.partitions.data();
    HashToSlots(context_.tuning, context_.tuning.hash, partition_bits_, words,
                count, partition);
    // A counting sort. cursors[p] holds p's count, then its start, and finally
    // its end, which is bounds[p + 1].
    int32_t* cursors = bounds(tile) + 1;
    std::fill_n(cursors, partitions(), 0);
    for (int64_t i = 0; i < count; ++i) ++cursors[partition[i]];
    int32_t start = bounds(tile)[0] = Before(tile * tile_keys_);
    for (int64_t p = 0; p < partitions(); ++p) {
      start += std::exchange(cursors[p], start);
    }
    uint64_t* entries = entries_.data();
    uint16_t* offsets = offsets_.data();
    // These fills only bring the memory into the cache. In order, that is
    // faster than leaving it to the scattered stores below.
    std::fill_n(entries + bounds(tile)[0], count, 0);
    std::fill_n(offsets + bounds(tile)[0], count, 0);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t entry = cursors[partition[i]]++;
      entries[entry] = words[i];
      offsets[entry] = staged_offsets[i];
    }
  }

  void FindRepeats(int64_t partition, WordTable& table) {
    int64_t total = 0;
    for (int64_t tile = 0; tile < tiles_; ++tile) {
      total += bounds(tile)[partition + 1] - bounds(tile)[partition];
    }
    table.Reset(total, 2 * context_.tuning.partition_keys);
    Block block;
    for (int64_t tile = 0; tile < tiles_; ++tile) {
      if (tile + kPrefetchedTiles < tiles_) {
        const int32_t* soon = bounds(tile + kPrefetchedTiles) + partition;
        Prefetch(soon[0], soon[1] - soon[0]);
      }
      repeats(tile, partition) = 0;
      const int64_t end = bounds(tile)[partition + 1];
      for (int64_t next = bounds(tile)[partition]; next < end;) {
        const int count =
            std::min<int64_t>(kBlockKeys - block.count, end - next);
        block.Append(tile, tile * tile_keys_, &entries_[next], &offsets_[next],
                     count);
        next += count;
        if (block.count == kBlockKeys) Insert(block, partition, table);
      }
    }
    if (block.count > 0) Insert(block, partition, table);
  }

  // Empties `block`.
  void Insert(Block& block, int64_t partition, WordTable& table) {
    int32_t idx[kBlockKeys];
    const int64_t size_if_all_new = table.size() + block.count;
    table.Insert(block.words, block.count, 0, block.positions, idx);
    const int32_t* first = table.first();
    if (table.size() == size_if_all_new) block.piece_count = 0;
    for (int piece = 0, i = 0; piece < block.piece_count; ++piece) {
      const auto [tile, end] = block.pieces[piece];
      uint64_t* list = &entries_[bounds(tile)[partition]];
      int64_t length = repeats(tile, partition);
      for (; i < end; ++i) {
        const uint64_t leader = first[idx[i]], position = block.positions[i];
        list[length] = leader << 32 | position;
        length += leader != position;
      }
      repeats(tile, partition) = length;
    }
    block.count = block.piece_count = 0;
  }

  void Prefetch(int64_t begin, int64_t count) const {
    constexpr int64_t kMaxEntries = 128;
    for (int64_t i = 0; i < std::min(count, kMaxEntries); i += kWordsPerLine) {
      __builtin_prefetch(&entries_[begin + i]);
      __builtin_prefetch(&offsets_[begin + i]);
    }
  }

  const Context context_;
  const Words& words_;
  const Marks* const chosen_;
  Marks& leaders_;  // Starts with every key that has an entry.
  const int64_t tile_keys_;
  const int64_t tiles_;
  const int64_t entry_count_;
  const int partition_bits_;
  const Buffer<uint64_t>
      entries_;  // Words, and later a repeat's leader and position.
  const Buffer<uint16_t> offsets_;  // Of each entry's key in its tile.
  const Buffer<int32_t> bounds_;
  const Buffer<int32_t> repeats_;  // How many, by partition and then by tile.
};

}  // namespace

Groups GroupByPartitions(const Context& context, const Words& words,
                         const Marks* chosen, int64_t first_id, int32_t* idx) {
  Marks leaders(context, words.count());
  {
    Partitions partitions(context, words, chosen, leaders);
    partitions.SortTiles();
    partitions.FindRepeats();
    partitions.UnmarkRepeats();
    if (idx != nullptr) partitions.WriteIdx(first_id, idx);
  }
  return leaders.ToGroups(context, first_id);
}

}  // namespace tf_unique::cpu
