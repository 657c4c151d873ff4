// As hash_path.cc, for strings. Each is hashed, looked up and compared with its
// leader in one visit. Only those that the prefix lacks are read again.

#include <algorithm>
#include <atomic>
#include <optional>

#include "kernels/cpu/paths/partitions.h"
#include "kernels/cpu/paths/paths.h"
#include "kernels/cpu/paths/word_table.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/words/comparison.h"
#include "kernels/cpu/words/string_blocks.h"

namespace tf_unique::cpu {
namespace {

// Groups the strings with one hash, and gives up if two of them collide.
class Attempt {
 public:
  Attempt(const Context& context, const Keys& keys, const StringHash& hash,
          int32_t* idx)
      : keys_(keys),
        hash_(hash),
        idx_(idx),
        string_bytes_(TypicalStringBytes(keys)),
        context_(context),
        table_(context, context.tuning.hash) {}

  std::optional<Groups> Run() {
    if (!InsertPrefix()) return std::nullopt;
    if (done_ < keys_.count) return GroupRest();
    context_.tuning.paths.Note(Path::kStringTable);
    return std::move(table_).ToGroups();
  }

  // Where two strings differed, if they collided before much work was done.
  std::optional<size_t> early_difference() const {
    return done_ <= keys_.count / 8 ? difference_ : std::nullopt;
  }

 private:
  // In units of the work on one narrow key.
  int64_t WorkOfKey() const { return 2 + string_bytes_ / 16; }

  // How many strings fit the L1 cache, or at least the L2.
  int BlockKeys() const {
    constexpr int64_t kBlockBytes = 1 << 14;
    const int64_t keys = kBlockBytes / (keys_.part_bytes + string_bytes_);
    return RoundToCells(std::clamp<int64_t>(keys, 1, kBlockKeys));
  }

  bool InsertPrefix() {
    const Tuning& tuning = context_.tuning;
    const bool is_alone =
        context_.threads == 1 ||
        keys_.count * WorkOfKey() <= tuning.max_single_table_keys;
    const int64_t end =
        is_alone ? keys_.count : PrefixKeys(context_, keys_.count, WorkOfKey());
    const int64_t most_ids =
        std::min(end, tuning.max_table_strings + kBlockKeys);
    table_.Reset(most_ids, /*expected=*/1);
    by_id_ = context_.Allocate<std::string_view>(most_ids);
    int32_t unwanted[kBlockKeys];
    while (done_ < end && table_.size() <= tuning.max_table_strings) {
      const int count = std::min<int64_t>(BlockKeys(), end - done_);
      const StringBlock block(keys_, hash_, done_, count);
      int32_t* found = idx_ ? idx_ + done_ : unwanted;
      int64_t id = table_.size();
      table_.Insert(block.words(), count, done_, nullptr, found);
      for (; id < table_.size(); ++id)
        by_id_[id] = block[table_.first()[id] - done_];
      difference_ = block.FindDifference(found, by_id_.data(), table_.size());
      if (difference_) return false;
      done_ += count;
    }
    return true;
  }

  std::optional<Groups> GroupRest() {
    const auto words = context_.Allocate<uint64_t>(keys_.count);
    const bool needs_own_idx = idx_ == nullptr;
    const auto own_idx =
        context_.Allocate<int32_t>(needs_own_idx ? keys_.count : 0);
    int32_t* idx = needs_own_idx ? own_idx.data() : idx_;
    Marks absent(context_, keys_.count);
    std::fill_n(words.data(), done_, 0);
    if (!FindRest(words.data(), absent, idx)) return std::nullopt;
    if (absent.Count(context_) == 0) {
      context_.tuning.paths.Note(Path::kPrefixStrings);
      return std::move(table_).ToGroups();
    }
    context_.tuning.paths.Note(Path::kPrefixStringsAndPartitions);
    Groups groups =
        GroupByPartitions(context_, Words(words.data(), keys_.count), &absent,
                          table_.size(), idx);
    std::copy_n(table_.first(), table_.size(), groups.first.data());
    if (has_hashes_ &&
        !GroupsAreExact(context_, keys_, words.data(), &absent, groups, idx)) {
      return std::nullopt;
    }
    return groups;
  }

  bool FindRest(uint64_t* words, const Marks& absent, int32_t* idx) {
    std::atomic<bool> exact{true};
    const int64_t rest = keys_.count - done_;
    const int64_t piece =
        RoundToCells(DivideUp(2 * context_.tuning.task_keys, WorkOfKey()));
    ForEachTask(
        context_.For(rest * WorkOfKey()), DivideUp(rest, piece),
        [&](int64_t task, int) {
          const int64_t begin = done_ + task * piece,
                        end = std::min(keys_.count, begin + piece);
          for (int64_t start = begin; start < end && exact;
               start += BlockKeys()) {
            const int count = std::min<int64_t>(BlockKeys(), end - start);
            const StringBlock block(keys_, hash_, start, count);
            int32_t* found = idx + start;
            if (!table_.Find(block.words(), count, found)) {
              absent.SetRange(start, count,
                              [=](int64_t i) { return found[i] < 0; });
            }
            std::copy_n(block.words(), count, words + start);
            if (block.has_hashes() && !has_hashes_) has_hashes_ = true;
            if (block.FindDifference(found, by_id_.data(), table_.size()))
              exact = false;
          }
        });
    return exact;
  }

  const Keys& keys_;
  const StringHash& hash_;
  int32_t* const idx_;
  const int64_t string_bytes_;
  const Context& context_;
  WordTable table_;
  Buffer<std::string_view> by_id_;
  int64_t done_ = 0;
  std::atomic<bool> has_hashes_{false};  // After the prefix.
  std::optional<size_t> difference_;
};

}  // namespace

Groups GroupStrings(const Context& context, const Keys& keys, int32_t* idx) {
  const Tuning& tuning = context.tuning;
  WordHash seeds = tuning.hash.Next();
  StringHash hash{seeds.seed, tuning.first_key_hash_mask,
                  /*skips_middle=*/true};
  for (;;) {
    Attempt attempt(context, keys, hash, idx);
    if (auto groups = attempt.Run()) return std::move(*groups);
    const auto offset = attempt.early_difference();
    if (offset && hash.skips_middle && hash.window_count < hash.kMaxWindows) {
      tuning.paths.Note(Path::kNewWindow);
      // Most of the window follows the difference, as the digits of a number
      // do.
      hash.windows[hash.window_count++] =
          *offset - std::min<size_t>(*offset, 6);
    } else {
      tuning.paths.Note(Path::kWholeStrings);
      seeds = seeds.Next();
      hash = {seeds.seed};
    }
  }
}

}  // namespace tf_unique::cpu
