// Tries other values for each threshold of kernels/gpu/tuning.h, one at a time,
// and prints the best beside today's. tools/tune_gpu.py builds and runs it.
//
// Usage: gpu_sweep MIDDLE_SIZE SECONDS

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "benchmarks/gpu_sweep/calls.h"
#include "benchmarks/gpu_sweep/workloads.h"

namespace tf_unique::benchmarks {
namespace {

using gpu::Tuning;

struct Threshold {
  template <typename T>
  Threshold(const char* name, T Tuning::* field, Call call,
            std::vector<int64_t> candidates, bool is_for_wide_keys = false)
      : name(name),
        call(call),
        is_for_wide_keys(is_for_wide_keys),
        today(Tuning().*field),
        with([field](int64_t value) {
          Tuning tuning;
          tuning.*field = value;
          return tuning;
        }) {
    candidates.push_back(today);
    for (const int64_t value : candidates) speedups[value] = {};
  }

  const char* name;
  Call call;  // The one that it acts on.
  bool is_for_wide_keys;
  int64_t today;
  std::function<Tuning(int64_t)> with;
  std::map<int64_t, std::vector<double>> speedups;  // One for each workload.
};

std::vector<Threshold> Thresholds() {
  // This stops compiling when Tuning gains a field, which belongs below too.
  [[maybe_unused]] auto [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, hash,
                         mask, paths] = Tuning();
  constexpr bool kWide = true;
  return {
      {"max_single_wait_keys",
       &Tuning::max_single_wait_keys,
       Call::kAuto,
       {0, 1 << 19, 1 << 25, 1 << 30}},
      {"max_direct_slots_per_key",
       &Tuning::max_direct_slots_per_key,
       Call::kAuto,
       {0, 1, 16}},
      {"free_direct_slots",
       &Tuning::free_direct_slots,
       Call::kAuto,
       {0, 1 << 20, 1 << 24}},
      {"front_slots",
       &Tuning::front_slots,
       Call::kAuto,
       {0, 1 << 16, 1 << 18, 1 << 22, 1 << 23}},
      {"front_probes", &Tuning::front_probes, Call::kAuto, {1, 2, 8}},
      {"min_sampled_keys",
       &Tuning::min_sampled_keys,
       Call::kAuto,
       {1 << 16, 1 << 21, 1 << 30}},
      {"min_sample_stride",
       &Tuning::min_sample_stride,
       Call::kAuto,
       {1 << 5, 1 << 9, 1 << 11}},
      {"max_samples",
       &Tuning::max_samples,
       Call::kAuto,
       {1 << 11, 1 << 13, 1 << 17}},
      {"max_sorted_bits", &Tuning::max_sorted_bits, Call::kSortScan, {24, 28}},
      {"min_lane_chunks",
       &Tuning::min_lane_chunks,
       Call::kAuto,
       {1, 2, 8, 16},
       kWide},
      {"min_key_threads",
       &Tuning::min_key_threads,
       Call::kAuto,
       {0, 1 << 20, 1 << 22},
       kWide},
      {"max_chunks_compared_alone",
       &Tuning::max_chunks_compared_alone,
       Call::kSorted,
       {8},
       kWide},
      {"max_count_tile_keys",
       &Tuning::max_count_tile_keys,
       Call::kCounts,
       {1 << 12, 1 << 16}},
      {"block_counters",
       &Tuning::block_counters,
       Call::kCounts,
       {1 << 8, 1 << 10}},
      {"tile_bits", &Tuning::tile_bits, Call::kSum, {2, 3, 5, 6}},
  };
}

// Returns today's seconds. The values take turns, so that noise hits them all.
double Race(Calls& calls, Threshold& threshold, double deadline) {
  constexpr size_t kMostRounds = 51;
  std::map<int64_t, std::vector<double>> samples;
  for (const auto& [value, _] : threshold.speedups) {
    calls.Seconds(threshold.call, threshold.with(value));
    calls.CheckIdx(threshold.call);
  }
  do {
    for (const auto& [value, _] : threshold.speedups) {
      samples[value].push_back(
          calls.Seconds(threshold.call, threshold.with(value)));
    }
  } while (samples[threshold.today].size() < kMostRounds && Now() < deadline);

  const auto median = [&](int64_t value) {
    std::vector<double>& seconds = samples[value];
    std::sort(seconds.begin(), seconds.end());
    return seconds[seconds.size() / 2];
  };
  for (auto& [value, speedups] : threshold.speedups) {
    speedups.push_back(median(threshold.today) / median(value));
  }
  return median(threshold.today);
}

double GeometricMean(const std::vector<double>& ratios) {
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  return std::exp(sum / ratios.size());
}

void PrintBest(const Threshold& threshold) {
  int64_t best = threshold.today;
  std::string all;
  for (const auto& [value, speedups] : threshold.speedups) {
    const double mean = GeometricMean(speedups);
    if (mean > GeometricMean(threshold.speedups.at(best))) best = value;
    all += (all.empty() ? "" : ", ") + std::to_string(value) + ": " +
           std::to_string(mean).substr(0, 5);
  }
  const std::vector<double>& speedups = threshold.speedups.at(best);
  const auto [least, most] =
      std::minmax_element(speedups.begin(), speedups.end());
  std::printf("| %s | %ld | %ld | %.3f | %.2f to %.2f | %s |\n", threshold.name,
              threshold.today, best, GeometricMean(speedups), *least, *most,
              all.c_str());
}

void Sweep(int64_t middle, double seconds) {
  const double end = Now() + seconds;
  std::vector<Threshold> thresholds = Thresholds();
  const std::vector<Workload> workloads = Workloads(middle);
  int64_t races_left = workloads.size() * thresholds.size();
  std::puts(
      "| Case | ms today | Sort-scan | With counts | With a sum |\n"
      "| --- | --- | --- | --- | --- |");
  for (const Workload& workload : workloads) {
    Calls calls(workload);
    const bool is_wide = workload.keys.parts_per_key() > 3;
    std::map<Call, double> ms;
    for (Threshold& threshold : thresholds) {
      const double deadline = Now() + (end - Now()) / races_left--;
      if (threshold.is_for_wide_keys && !is_wide) continue;
      ms[threshold.call] = 1e3 * Race(calls, threshold, deadline);
    }
    std::printf("| %s | %.3g | %.3g | %.3g | %.3g |\n", workload.name.c_str(),
                ms[Call::kAuto], ms[Call::kSortScan], ms[Call::kCounts],
                ms[Call::kSum]);
    std::fflush(stdout);
  }
  std::puts(
      "\n| Threshold | Today | Best | x today, in the mean | Case by case | "
      "All values |\n"
      "| --- | --- | --- | --- | --- | --- |");
  for (const Threshold& threshold : thresholds) PrintBest(threshold);
}

}  // namespace
}  // namespace tf_unique::benchmarks

int main(int argc, char** argv) {
  if (argc != 3 || std::atoll(argv[1]) < 10) {
    std::fputs("Usage: gpu_sweep MIDDLE_SIZE SECONDS, with a size from 10\n",
               stderr);
    return 2;
  }
  try {
    tf_unique::benchmarks::Sweep(std::atoll(argv[1]), std::atof(argv[2]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "The sweep failed: %s\n", error.what());
    return 1;
  }
}
