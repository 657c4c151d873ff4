#include "benchmarks/gpu_sweep/workloads.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "kernels/core/hash.h"

namespace tf_unique::benchmarks {
namespace {

using Random = std::mt19937_64;

uint64_t Scatter(uint64_t value) { return value * 0x9E3779B97F4A7C15; }

uint64_t Zipf(Random& random, int64_t limit) {
  return std::pow(limit, std::uniform_real_distribution<>()(random));
}

// A float in [0, 1) that `number` alone decides.
float FloatOf(uint64_t number) { return (Absorb(1, number) >> 40) * 0x1p-24f; }

// `part(random, offset)` makes each part in turn.
template <typename MakePart>
Workload Make(const char* name, Kind kind, int64_t outer, int64_t count,
              int64_t inner, MakePart part) {
  constexpr int kBytes =
      sizeof(std::invoke_result_t<MakePart, Random&, int64_t>);
  const Keys keys{nullptr, kind, kBytes, outer, count, inner};
  return {name + (" " + std::to_string(count)), keys, [=] {
            Random random;
            std::vector<char> bytes(keys.total_parts() * kBytes);
            for (int64_t i = 0; i < keys.total_parts(); ++i) {
              const auto value = part(random, i);
              std::memcpy(&bytes[i * kBytes], &value, kBytes);
            }
            return bytes;
          }};
}

}  // namespace

std::vector<Workload> Workloads(int64_t middle) {
  std::vector<Workload> all;
  const auto add_ids = [&](const char* name, int64_t n, auto id) {
    all.push_back(Make(name, Kind::kSigned, 1, n, 1, id));
  };
  // The smallest are batches, on which each launch and wait shows.
  for (const int64_t n :
       {middle / 1000 + 1, middle / 10, middle, middle * 10}) {
    add_ids("few", n, [](Random& r, int64_t) { return Scatter(r() % 1000); });
    add_ids("zipf", n, [=](Random& r, int64_t) { return Scatter(Zipf(r, n)); });
    add_ids("dense", n, [=](Random& r, int64_t) { return r() % (n / 10 + 1); });
    add_ids("distinct", n, [](Random& r, int64_t) { return r(); });
  }
  const int64_t n = middle, tenth = middle / 10;
  add_ids("half padding", n, [=](Random& r, int64_t i) {
    return i < n / 2 ? Scatter(Zipf(r, n)) : 0;
  });
  all.push_back(Make("floats", Kind::kFloat, 1, n, 1,
                     [=](Random& r, int64_t) { return FloatOf(r() % tenth); }));
  all.push_back(Make("voxels", Kind::kSigned, 1, n, 3,
                     [](Random& r, int64_t) -> int32_t { return r() % 64; }));
  all.push_back(Make("edges", Kind::kSigned, 1, n, 2,
                     [](Random& r, int64_t) { return Zipf(r, 10'000); }));
  const auto element = [=](int64_t key, int64_t part) {
    return FloatOf(Absorb(2, key) % (tenth / 10 + 1) * 64 + part);
  };
  all.push_back(
      Make("vectors", Kind::kFloat, 1, tenth, 64,
           [=](Random&, int64_t i) { return element(i / 64, i % 64); }));
  all.push_back(
      Make("columns", Kind::kFloat, 64, tenth, 1,
           [=](Random&, int64_t i) { return element(i % tenth, i / tenth); }));
  return all;
}

}  // namespace tf_unique::benchmarks
