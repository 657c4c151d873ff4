#include "kernels/cpu/words/bands.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <type_traits>
#include <vector>

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/key_pieces.h"
#include "kernels/cpu/runtime/read_ahead.h"

namespace tf_unique::cpu {
namespace {

constexpr int kBandBytes = 16;
// Longer runs of one key are read in order, as on axis 0.
constexpr int kMaxRunBytes = 32;
constexpr int kBlockColumns = 256;

struct BandBytes {
  uint64_t low, high;
};

// The codes of one band, for up to kBlockColumns columns.
template <typename Codes>
class BandBlock {
 public:
  using Code = typename Codes::Code;
  static constexpr int kRows = kBandBytes / sizeof(Code);

  // Meanwhile prefetches the block that starts `ahead` parts later.
  BandBlock(const Keys& keys, Codes codes, int64_t band, int64_t column,
            int count, int64_t ahead)
      : count_(count) {
    for (int half = 0; half < 2; ++half) {
      int64_t starts[kHalf];
      for (int r = 0; r < kHalf; ++r) {
        // The last row fills the last band.
        const int64_t row =
            std::min(band * kRows + half * kHalf + r, keys.outer - 1);
        starts[r] = row * keys.count * keys.inner + column;
        for (size_t at = 0; at < count * sizeof(Code); at += 64) {
          ReadAhead(keys.data, (starts[r] + ahead) * sizeof(Code) + at);
        }
      }
      Code* __restrict to = halves_[half];
      Code highest = 0;
      for (int i = 0; i < count; ++i) {
#pragma GCC unroll 8
        for (int r = 0; r < kHalf; ++r) {
          const Code code = to[i * kHalf + r] = codes[starts[r] + i];
          if (Codes::kHasNan) highest = std::max(highest, code);
        }
      }
      has_distinct_nan_ |= IsNan<Codes>(highest) && !keys.equal_nan;
    }
  }

  BandBytes operator[](int column) const {
    BandBytes bytes;
    std::memcpy(&bytes.low, halves_[0] + column * kHalf, 8);
    std::memcpy(&bytes.high, halves_[1] + column * kHalf, 8);
    return bytes;
  }

  // Calls `visit(column)` for each NaN that equals nothing.
  template <typename Visit>
  void ForEachDistinctNan(const Visit& visit) const {
    for (int i = 0; has_distinct_nan_ && i < count_ * kHalf; ++i) {
      if (IsNan<Codes>(halves_[0][i]) || IsNan<Codes>(halves_[1][i])) {
        visit(i / kHalf);
      }
    }
  }

 private:
  static constexpr int kHalf = kRows / 2;

  int count_;
  bool has_distinct_nan_ = false;
  // Two halves transpose in fewer shuffles than one whole.
  alignas(64) Code halves_[2][kBlockColumns * kHalf];
};

// Calls `visit(first_key, keys, block)` on one band of the keys [begin, end).
template <typename Codes, typename Inner, typename Visit>
void ForEachBandBlock(const Keys& keys, Codes codes, Inner inner, int64_t band,
                      int64_t begin, int64_t end, const Visit& visit) {
  const int64_t step = kBlockColumns / inner;
  const int64_t band_parts = BandBlock<Codes>::kRows * keys.count * inner;
  for (int64_t key = begin; key < end; key += step) {
    const int count = std::min(step, end - key);
    const int64_t ahead =
        key + step < end ? step * inner : band_parts - (key - begin) * inner;
    visit(
        key, count,
        BandBlock<Codes>(keys, codes, band, key * inner, count * inner, ahead));
  }
}

// Calls a vectorized `work(codes, inner)`. An `inner` of 1 is a constant.
template <typename Work>
void WithLayout(const Context& context, const Keys& keys, const Work& work) {
  WithCodes(keys, [&](auto codes) {
    if (keys.inner > 1)
      return Vectorized(context.tuning, work, codes, keys.inner);
    Vectorized(context.tuning, work, codes, std::integral_constant<int, 1>());
  });
}

}  // namespace

int64_t CountBands(const Keys& keys) {
  const int64_t column_bytes = keys.outer * keys.part_bytes;
  const bool pays = keys.kind != Kind::kString && keys.outer > 1 &&
                    column_bytes >= kBandBytes / 2 && !AreThin(keys) &&
                    keys.inner * keys.part_bytes <= kMaxRunBytes;
  return pays ? DivideUp(column_bytes, kBandBytes) : 0;
}

void AbsorbBands(const Context& context, const Keys& keys, uint64_t seed,
                 int64_t begin, int64_t end, uint64_t* states) {
  WithLayout(context, keys, [=](auto codes, auto inner) {
    const auto absorb = [=](int64_t key, int count, const auto& block) {
      uint64_t* state = states + key;
      for (int i = 0; i < count; ++i) {
        uint64_t hash = state[i];
        for (int j = 0; j < inner; ++j) {
          const BandBytes bytes = block[i * inner + j];
          hash = FoldedProduct(bytes.low ^ seed, bytes.high ^ hash);
        }
        state[i] = hash;
      }
      // Its position keeps a key with a NaN apart from all others.
      block.ForEachDistinctNan([&](int column) {
        state[column / inner] =
            Absorb(state[column / inner], key + column / inner);
      });
    };
    for (int64_t band = 0, bands = CountBands(keys); band < bands; ++band) {
      ForEachBandBlock(keys, codes, inner, band, begin, end, absorb);
    }
  });
}

// A leader comes before the rest of its group. So one pass in order can store
// the leaders by id, where they are compact, and compare the others with them.
bool BandsMatchLeaders(const Context& context, const Keys& keys,
                       const Groups& groups, const int32_t* idx) {
  context.tuning.paths.Note(Path::kBands);
  const int64_t bands = CountBands(keys), columns = keys.count * keys.inner;
  const Context lent = context.For(bands * columns);
  const int64_t bands_per_task = DivideUp(context.tuning.task_keys, columns);
  const int64_t tasks = DivideUp(bands, bands_per_task);
  std::vector<Buffer<BandBytes>> tables(WorkersFor(lent, tasks));
  std::atomic<bool> match{true};
  ForEachTask(lent, tasks, [&](int64_t task, int worker) {
    if (tables[worker].data() == nullptr) {
      tables[worker] = context.Allocate<BandBytes>(groups.count * keys.inner);
    }
    BandBytes* leaders = tables[worker].data();
    const int32_t* first = groups.first.data();
    const int64_t group_count = groups.count;
    WithLayout(context, keys, [=, &match](auto codes, auto inner) {
      uint64_t differences = 0;
      int64_t id;
      const auto compare = [&](int64_t key, int count, const auto& block) {
        for (; id < group_count && first[id] < key + count; ++id) {
          for (int j = 0; j < inner; ++j) {
            leaders[id * inner + j] = block[(first[id] - key) * inner + j];
          }
        }
        uint64_t found = 0;
        for (int i = 0; i < count; ++i) {
          for (int j = 0; j < inner; ++j) {
            const BandBytes own = block[i * inner + j];
            const BandBytes leader = leaders[int64_t{idx[key + i]} * inner + j];
            found |= (own.low ^ leader.low) | (own.high ^ leader.high);
          }
          asm volatile("");  // Vector gathers would be slower.
        }
        block.ForEachDistinctNan([&](int column) {
          found |= first[idx[key + column / inner]] != key + column / inner;
        });
        differences |= found;
      };
      const int64_t last = std::min(bands, (task + 1) * bands_per_task);
      for (int64_t band = task * bands_per_task; band < last; ++band) {
        id = 0;
        ForEachBandBlock(keys, codes, inner, band, 0, keys.count, compare);
      }
      if (differences != 0) match = false;
    });
  });
  return match;
}

}  // namespace tf_unique::cpu
