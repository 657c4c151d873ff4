#include "tests/native/embedding_checks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/cpu/embeddings/bags.h"
#include "kernels/cpu/embeddings/row_updates.h"
#include "tests/native/vocabulary_helpers.h"

namespace tf_unique::test {
namespace {

// A random table, and a context with shrunk thresholds.
template <typename Real>
struct Setting {
  Setting(const Device& device, int seed)
      : choices(seed),
        base(MakeCase(choices, 0, /*shrink=*/true)),
        memory(device.memory),
        context{memory, base.cpu_tuning, SharedPool(), base.threads},
        rows(1 + choices.Below(300)),
        width(choices.OneOf({0, 1, 3, 8, 13, 32, 150})),
        table(Numbers(rows * width)) {}

  // Small integers, whose sums are exact in any order.
  std::vector<Real> Numbers(int64_t count, int low = -4) {
    std::vector<Real> numbers(count);
    for (Real& number : numbers) number = low + int(choices.Below(9));
    return numbers;
  }

  // Holds `ids` in either width.
  IndexArray Hold(std::vector<int64_t>& ids) {
    narrow.assign(ids.begin(), ids.end());
    return base.indices_are_int64 ? IndexArray{ids.data(), true}
                                  : IndexArray{narrow.data()};
  }

  template <typename Call>
  void RequireRefusal(std::vector<int64_t> ids, const Call& call) {
    if (ids.empty()) return;
    ids[choices.Below(ids.size())] =
        choices.OneOf<int64_t>({-1, rows, INT32_MAX});
    try {
      call(Hold(ids));
    } catch (const std::invalid_argument&) {
      return;
    }
    Require(false, "a row out of range was taken");
  }

  Choices choices;
  Case base;
  WatchedMemory memory;
  cpu::Context context;
  int64_t rows, width;
  std::vector<Real> table;
  std::vector<int32_t> narrow;
};

template <typename Real>
void UpdatesRows(const Device& device, int seed) {
  Setting<Real> s(device, seed);
  const int count = 2 + s.choices.Below(3);
  std::vector<std::vector<Real>> arrays = {s.table};
  for (int i = 1; i < count; ++i)
    arrays.push_back(s.Numbers(s.table.size(), 0));
  std::vector<int64_t> ids(s.rows);
  std::iota(ids.begin(), ids.end(), 0);
  std::shuffle(ids.begin(), ids.end(), std::mt19937(seed));
  ids.resize(s.choices.Below(s.rows + 1));
  const std::vector<Real> gradient = s.Numbers(ids.size() * s.width);

  auto expected = arrays;
  for (size_t i = 0; i < gradient.size(); ++i) {
    const int64_t at = ids[i / s.width] * s.width + i % s.width;
    const Real g = gradient[i];
    if (count == 2) {
      expected[0][at] -= g / 2 / std::sqrt((expected[1][at] += g * g) + 1);
      continue;
    }
    const Real m = expected[1][at] = (3 * expected[1][at] + g) / 4;
    Real v = expected[2][at] = (7 * expected[2][at] + g * g) / 8;
    if (count == 4) v = expected[3][at] = std::max(v, expected[3][at]);
    expected[0][at] -= m / 2 / (std::sqrt(v) + 1);
  }

  const auto update = [&](IndexArray rows) {
    cpu::RowUpdate<Real> step{
        cpu::UpdateRule(count), {},  s.rows, s.width, rows, int64_t(ids.size()),
        gradient.data(),        0.5, 1,      0.25,    0.125};
    for (int i = 0; i < count; ++i) step.arrays[i] = arrays[i].data();
    cpu::UpdateRows(s.context, step);
  };
  s.RequireRefusal(ids, update);  // Which must write nothing.
  update(s.Hold(ids));
  Require(arrays == expected, "the updated arrays differ");
}

template <typename Real>
void PoolsBags(const Device& device, int seed) {
  Setting<Real> s(device, seed);
  std::vector<int64_t> splits = {0}, ids;
  for (int bags = s.choices.Below(60); bags > 0; --bags) {
    for (int n = s.choices.Below(s.choices.OneOf({2, 9, 200})); n > 0; --n) {
      ids.push_back(s.choices.Below(1 + s.choices.Below(s.rows)));
    }
    splits.push_back(ids.size());
  }
  const int64_t count = splits.size() - 1, entries = ids.size(),
                width = s.width;
  const int64_t masked = s.choices.OneOf({0, -1});
  const std::vector<Real> weights = s.Numbers(entries * s.choices.Below(2)),
                          gradient = s.Numbers(count * width);

  std::vector<Real> sums(count * width), of_table, of_weights(entries);
  std::vector<int32_t> idx(entries, -1), members;
  std::map<int64_t, int32_t> groups;
  for (int64_t bag = 0; bag < count; ++bag) {
    for (int64_t i = splits[bag]; i < splits[bag + 1]; ++i) {
      if (ids[i] == masked) continue;
      idx[i] = groups.emplace(ids[i], groups.size()).first->second;
      members.resize(groups.size());
      of_table.resize(groups.size() * width);
      ++members[idx[i]];
      const Real weight = weights.empty() ? 1 : weights[i];
      for (int64_t c = 0; c < width; ++c) {
        const Real value = s.table[ids[i] * width + c],
                   g = gradient[bag * width + c];
        sums[bag * width + c] += weight * value;
        of_table[idx[i] * width + c] += weight * g;
        of_weights[i] += value * g;
      }
    }
  }

  const cpu::Bags<Real> bags{{count, splits.data(), true},
                             entries,
                             weights.empty() ? nullptr : weights.data(),
                             width};
  std::vector<Real> found;
  const auto output = [&](const std::vector<Real>& expected) {
    found.assign(expected.size(), 99);
    return found.data();
  };
  const auto rows = [&](IndexArray held) {
    return cpu::BagRows<Real>{s.table.data(), s.rows, held, masked};
  };
  const auto sum = [&](IndexArray held) {
    cpu::SumBags(s.context, bags, rows(held), output(sums));
  };
  const auto by_weight = [&](IndexArray held) {
    cpu::BagsWeightsGradient(s.context, bags, rows(held), gradient.data(),
                             output(of_weights));
  };
  s.RequireRefusal(ids, sum);
  s.RequireRefusal(ids, by_weight);
  sum(s.Hold(ids));
  Require(found == sums, "the sums differ");
  by_weight(s.Hold(ids));
  Require(found == of_weights, "the weights' gradient differs");
  const Grouping by_id{{idx.data()},
                       entries,
                       {members.data()},
                       int64_t(members.size()),
                       /*checks_idx=*/false};
  cpu::BagsTableGradient(s.context, bags, by_id, gradient.data(),
                         output(of_table));
  Require(found == of_table, "the table's gradient differs");
  Require(s.memory.held_bytes() == 0, "memory leaks");
}

}  // namespace

std::vector<Test> EmbeddingTests() {
  return {{"updates rows of float32", UpdatesRows<float>, 1000},
          {"updates rows of float64", UpdatesRows<double>, 300},
          {"pools bags of float32", PoolsBags<float>, 1000},
          {"pools bags of float64", PoolsBags<double>, 300}};
}

}  // namespace tf_unique::test
