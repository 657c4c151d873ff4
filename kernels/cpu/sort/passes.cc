#include "kernels/cpu/sort/passes.h"

#include <algorithm>

#include "kernels/core/codes.h"
#include "kernels/cpu/runtime/bits.h"
#include "kernels/cpu/runtime/vectorize.h"
#include "kernels/cpu/words/byte_hash.h"

namespace tf_unique::cpu {
namespace {

uint64_t PivotWord(uint64_t steps, bool is_greater) {
  return is_greater ? ~steps : steps;
}

uint64_t StepsOf(uint64_t pivot_word) {
  return std::min(pivot_word, ~pivot_word);
}

size_t SharedBytes(std::string_view a, std::string_view b) {
  const size_t size = std::min(a.size(), b.size());
  size_t i = 0;
  while (i + 8 <= size && Load<uint64_t>(&a[i]) == Load<uint64_t>(&b[i])) {
    i += 8;
  }
  while (i < size && a[i] == b[i]) ++i;
  return i;
}

// The pivot word of `key`, from the part [outer, key, inner] on.
template <typename Codes>
uint64_t CompareCodes(const Keys& keys, Codes codes, int64_t key, int64_t pivot,
                      int64_t outer, int64_t inner) {
  if (key == pivot) return (keys.outer - outer) * keys.inner - inner;
  uint64_t steps = 0;
  for (; outer < keys.outer; ++outer, inner = 0) {
    const int64_t a = (outer * keys.count + key) * keys.inner + inner;
    const int64_t b = a + (pivot - key) * keys.inner;
    const int64_t run = keys.inner - inner;
    const int64_t shared = FirstWhere(
        run, [=](int64_t i) { return codes[a + i] != codes[b + i]; });
    steps += shared;
    if (shared < run) {
      return PivotWord(steps, codes[a + shared] > codes[b + shared]);
    }
  }
  return steps;
}

}  // namespace

Pass PassReader::ChoosePass(Depth depth, const Entry* entries,
                            int64_t count) const {
  if (depth.needs_plain_pass || IsLastWord(depth)) return {depth};
  const int32_t pivot = entries[count / 2].item;
  const Pass by_pivot{depth, std::nullopt, pivot};
  if (!has_strings() && count < tuning_.min_sampled_keys) return by_pivot;
  const Pass pass{depth, SampleAlphabet(depth, entries, count)};
  Entry samples[] = {entries[0], entries[count / 2]};
  Read(pass, samples, 2);
  return samples[0].word == samples[1].word ? by_pivot : pass;
}

void PassReader::Read(const Pass& pass, Entry* entries, int64_t count) const {
  tuning_.paths.Note(pass.pivot      ? Path::kPivotPass
                     : pass.alphabet ? Path::kAlphabetPass
                                     : Path::kPlainPass);
  if (has_strings()) {
    for (int64_t i = 0; i < count; ++i) {
      entries[i].word = pass.pivot ? CompareStrings(pass, entries[i].item)
                                   : ReadString(pass.depth, entries[i].item);
    }
  } else if (pass.pivot) {
    CompareNumbers(pass, entries, count);
  } else if (pass.alphabet) {
    SpellNumbers(pass, entries, count);
  } else {
    ReadNumbers(pass.depth, entries, count);
  }
}

Depth PassReader::After(const Pass& pass, const Entry& entry) const {
  Depth depth = pass.depth;
  if (pass.alphabet) {
    const int letters = Alphabet::LettersIn(entry.word);
    return {depth.part + letters, 0, letters < Alphabet::kSymbolsPerWord};
  }
  if (!pass.pivot) {
    if (!has_strings()) return {depth.part + parts_per_word()};
    if ((entry.word & 0xFF) <= kWordStringBytes) return {depth.part + 1};
    return {depth.part, depth.byte + kWordStringBytes};
  }
  int64_t steps = StepsOf(entry.word);
  if (!has_strings()) return {depth.part + steps, 0, /*needs_plain_pass=*/true};
  for (; !IsEnd(depth); depth = {depth.part + 1}) {
    const int64_t bytes = Rest(depth, *pass.pivot).size();
    if (steps <= bytes) break;
    steps -= bytes + 1;
  }
  return {depth.part, depth.byte + steps, /*needs_plain_pass=*/true};
}

std::optional<Alphabet> PassReader::SampleAlphabet(Depth depth,
                                                   const Entry* entries,
                                                   int64_t count) const {
  if (has_strings()) return std::nullopt;
  Alphabet alphabet;
  bool fits = true;
  WithCodes(keys_, [&](auto codes) {
    for (const int64_t sample : {int64_t{0}, count / 2, count - 1}) {
      const int64_t key = positions_[entries[sample].item];
      for (int i = 0; fits && i < PartsToSpell(depth); ++i) {
        fits = alphabet.Add(codes[keys_.Offset(key, depth.part + i)]);
      }
    }
  });
  return fits ? std::optional(alphabet) : std::nullopt;
}

void PassReader::SpellNumbers(const Pass& pass, Entry* entries,
                              int64_t count) const {
  const Alphabet alphabet = *pass.alphabet;
  const int parts = PartsToSpell(pass.depth);
  int64_t offsets[Alphabet::kSymbolsPerWord];
  for (int i = 0; i < parts; ++i) {
    offsets[i] = keys_.Offset(0, pass.depth.part + i);
  }
  WithCodes(keys_, [&](auto codes) {
    Vectorized(tuning_, [=, keys = keys_] {
      const auto offset = [&](int64_t i, int part) {
        return positions_[entries[i].item] * keys.inner + offsets[part];
      };
      for (int64_t i = 0; i < count; ++i) {
        const int64_t soon = std::min(i + kLookAhead, count - 1);
        for (const int part : {0, parts / 2, parts - 1}) {
          __builtin_prefetch(keys.Address(offset(soon, part)));
        }
        entries[i].word = alphabet.Spell(
            parts, [&](int part) { return codes[offset(i, part)]; });
      }
    });
  });
}

void PassReader::ReadNumbers(Depth depth, Entry* entries, int64_t count) const {
  const int64_t end =
      std::min(keys_.parts_per_key(), depth.part + parts_per_word());
  WithCodes(keys_, [&](auto codes) {
    const int bits = 8 * keys_.part_bytes % 64;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t key = positions_[entries[i].item];
      uint64_t word = 0;
      for (int64_t part = depth.part; part < end; ++part) {
        word = word << bits | codes[keys_.Offset(key, part)];
      }
      entries[i].word = word;
    }
  });
}

uint64_t PassReader::ReadString(Depth depth, int32_t item) const {
  const std::string_view rest = Rest(depth, item);
  const size_t left = rest.size();
  const uint64_t bytes =
      LoadShort(rest.data(), std::min(left, kWordStringBytes));
  return __builtin_bswap64(bytes) | std::min(left, kWordStringBytes + 1);
}

void PassReader::CompareNumbers(const Pass& pass, Entry* entries,
                                int64_t count) const {
  const int64_t pivot = positions_[*pass.pivot];
  const int64_t outer = pass.depth.part / keys_.inner;
  const int64_t inner = pass.depth.part % keys_.inner;
  WithCodes(keys_, [&](auto codes) {
    Vectorized(tuning_, [=, keys = keys_] {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t key = positions_[entries[i].item];
        entries[i].word = CompareCodes(keys, codes, key, pivot, outer, inner);
      }
    });
  });
}

uint64_t PassReader::CompareStrings(const Pass& pass, int32_t item) const {
  uint64_t steps = 0;
  for (Depth depth = pass.depth; !IsEnd(depth); depth = {depth.part + 1}) {
    const std::string_view mine = Rest(depth, item);
    const std::string_view pivots = Rest(depth, *pass.pivot);
    const size_t shared = SharedBytes(mine, pivots);
    steps += shared;
    if (shared < std::max(mine.size(), pivots.size())) {
      return PivotWord(steps,
                       mine.substr(shared, 1) > pivots.substr(shared, 1));
    }
    ++steps;
  }
  return steps;
}

}  // namespace tf_unique::cpu
