// Checks each device against the reference. The one optional argument scales
// the number of cases, in percent. TF_UNIQUE_TEST_SEED chooses other cases.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/native/device.h"

namespace tf_unique::test {
namespace {

void RequireAnswer(const Device& device, const Case& test,
                   const Answer& expected) {
  WatchedMemory memory(device.memory);
  const char* wrong = FirstDifference(RunCase(device, test, memory), expected);
  Require(!wrong, wrong ? wrong + (" is wrong for " + test.Describe()) : "");
  Require(memory.held_bytes() == 0, "memory leaks for " + test.Describe());
}

// A bit for each path that the device under test has taken on small inputs.
std::atomic<uint64_t> paths_taken;

void RequireAnswer(const Device& device, const MemberCase& test) {
  WatchedMemory memory(device.memory);
  Require(IsRight(test, RunCase(device, test, memory)),
          "wrong for " + test.Describe());
  Require(memory.held_bytes() == 0, "memory leaks for " + test.Describe());
}

void WatchPaths(const Device& device, Case& test) {
  test.cpu_tuning.paths.taken = device.is_gpu ? nullptr : &paths_taken;
  test.gpu_tuning.paths.taken = &paths_taken;
}

void CheckRandomMembers(const Device& device, int seed, int64_t max_keys,
                        bool shrink) {
  Choices choices(seed);
  MemberCase test = MakeMemberCase(choices, max_keys, shrink);
  WatchPaths(device, test.base);
  if (device.Takes(test.base)) RequireAnswer(device, test);
}

void CheckRandomCase(const Device& device, int seed, int64_t max_keys,
                     bool shrink) {
  Choices choices(seed);
  Case test = MakeCase(choices, max_keys, shrink);
  WatchPaths(device, test);
  if (device.Takes(test)) RequireAnswer(device, test, ExpectedAnswer(test));
}

Case Int64Case(const std::vector<int64_t>& keys) {
  Case test;
  test.keys = {nullptr, Kind::kSigned, 8, 1, static_cast<int64_t>(keys.size())};
  for (const int64_t& key : keys) {
    test.parts.emplace_back(reinterpret_cast<const char*>(&key), sizeof(key));
  }
  return test;
}

// Anchors the reference too.
void GivesAKnownAnswer(const Device& device, int) {
  Case test = Int64Case({2, -1, -1, 3});
  test.sorted = true;
  const Answer known{
      Int64Case({-1, 2, 3}).parts, {1, 0, 0, 2}, {1, 0, 3}, {2, 1, 1}, {}};
  RequireAnswer(device, test, known);
  Require(!FirstDifference(ExpectedAnswer(test), known), "wrong reference");
}

void MatchesOnSmallCases(const Device& device, int seed) {
  CheckRandomCase(device, seed, seed % 10 == 0 ? 2000 : 300, /*shrink=*/true);
}

void MatchesOnSmallReductions(const Device& device, int seed) {
  CheckRandomMembers(device, seed, seed % 10 == 0 ? 2000 : 300,
                     /*shrink=*/true);
}

void MatchesOnIndexOf(const Device& device, int seed) {
  Choices choices(seed);
  const bool is_large = seed % 100 == 99;
  IndexOfCase test =
      MakeIndexOfCase(choices, is_large ? 100'000 : 600, !is_large);
  WatchPaths(device, test.base);
  WatchedMemory memory(device.memory);
  Require(RunCase(device, test, memory) == test.ExpectedPlaces(),
          "wrong places");
  Require(memory.held_bytes() == 0, "memory leaks after index_of");
}

void ReducesAlikeOnAnyThreads(const Device& device, int seed) {
  Choices choices(seed);
  MemberCase test = MakeMemberCase(choices, 2000, /*shrink=*/true);
  if (!device.Takes(test.base)) return;
  const MemberAnswer first = RunCase(device, test, device.memory);
  test.base.threads = test.base.threads == 1 ? 3 : 1;
  Require(RunCase(device, test, device.memory).reduced == first.reduced,
          "the bits differ for " + test.Describe());
}

// A wrong id is refused if ids are checked. A wrong count does no harm.
void SurvivesWrongIdsAndCounts(const Device& device, int seed) {
  Choices choices(seed);
  MemberCase test = MakeMemberCase(choices, 200, /*shrink=*/true);
  if (!device.Takes(test.base)) return;
  Corrupt(choices, test);
  const auto is_wrong = [&](int64_t id) {
    return static_cast<uint64_t>(test.base.indices_are_int64
                                     ? id
                                     : int32_t(id)) >= test.count.size();
  };
  WatchedMemory memory(device.memory);
  std::string error;
  try {
    RunCase(device, test, memory);
  } catch (const std::invalid_argument& refusal) {
    error = refusal.what();
  }
  Require((error.rfind("idx must", 0) == 0) ==
              (test.checks_idx &&
               std::any_of(test.idx.begin(), test.idx.end(), is_wrong)),
          "the error is '" + error + "' for " + test.Describe());
  Require(memory.held_bytes() == 0, "memory leaks after a refusal");
}

// Draws cases until each path has run, and matched.
void MatchesOnEveryPath(const Device& device, int seed) {
  constexpr int kMaxCases = 10'000;
  const uint64_t all =
      device.is_gpu ? PathLog<gpu::Path>::kAll : PathLog<cpu::Path>::kAll;
  paths_taken = 0;
  for (int i = 0; i < kMaxCases && paths_taken != all; ++i) {
    MatchesOnSmallCases(device, seed + i);
    MatchesOnSmallReductions(device, seed + i);
    MatchesOnIndexOf(device, seed + i);
  }
  const int missed = __builtin_ffsll(all & ~paths_taken) - 1;
  Require(missed < 0,
          "no case took Path " + std::to_string(missed) + " of tuning.h");
}

// CUB has other kernels for more than one tile of input.
void MatchesOnManyTiles(const Device& device, int seed) {
  Choices choices(seed);
  for (const uint64_t mask : {uint64_t{0xFFFF}, UINT64_MAX}) {
    std::vector<int64_t> keys(20'000);
    for (int64_t& key : keys) key = choices.Below(keys.size()) * kMixer & mask;
    Case test = Int64Case(keys);
    test.sorted = true;
    test.gpu_tuning.max_single_wait_keys = 0;
    for (const Algorithm algorithm : {Algorithm::kAuto, Algorithm::kSort}) {
      test.algorithm = algorithm;
      RequireAnswer(device, test, ExpectedAnswer(test));
    }
  }
}

void RefusesWrongRowSplits(const Device& device, int seed) {
  Choices choices(seed);
  Case test = MakeCase(choices, 200, /*shrink=*/true);
  while (test.scope != Scope::kRows || test.has_even_rows ||
         !device.Takes(test)) {
    test = MakeCase(choices, 200, /*shrink=*/true);
  }
  test.splits[choices.Below(test.splits.size())] =
      choices.OneOf<int64_t>({-1, test.keys.count + 1, INT32_MIN, INT32_MAX});
  WatchedMemory memory(device.memory);
  std::string error;
  try {
    RunCase(device, test, memory);
  } catch (const std::invalid_argument& refusal) {
    error = refusal.what();
  }
  Require(error.rfind("row_splits must", 0) == 0, "wrong splits were taken");
  Require(memory.held_bytes() == 0, "memory leaks after a refusal");
}

void MatchesWithRealThresholds(const Device& device, int seed) {
  CheckRandomCase(device, seed, 200'000, /*shrink=*/false);
  if (seed % 2 == 0)
    CheckRandomMembers(device, seed, 200'000, /*shrink=*/false);
}

void MatchesInConcurrentCalls(const Device& device, int seed) {
  std::vector<std::future<void>> calls;
  for (int i = 0; i < 6; ++i) {
    calls.push_back(std::async(std::launch::async, CheckRandomCase, device,
                               6 * seed + i, 1000, /*shrink=*/true));
  }
  for (auto& call : calls) call.get();
}

template <typename AnyCase>
void FailEachAllocation(const Device& device, const AnyCase& test) {
  for (int64_t failing = 0;; ++failing) {
    WatchedMemory memory(device.memory, failing);
    bool threw = false;
    try {
      RunCase(device, test, memory);
    } catch (const std::bad_alloc&) {
      threw = true;
    }
    Require(threw == memory.has_failed(), "a failure went unreported");
    Require(memory.held_bytes() == 0, "memory leaks after a failure");
    if (!threw) break;
  }
}

void SurvivesEachFailedAllocation(const Device& device, int seed) {
  Choices choices(seed);
  const Case test = MakeCase(choices, 200, /*shrink=*/true);
  const MemberCase members = MakeMemberCase(choices, 200, /*shrink=*/true);
  if (device.Takes(test)) {
    FailEachAllocation(device, test);
    RequireAnswer(device, test, ExpectedAnswer(test));
  }
  FailEachAllocation(device, MakeIndexOfCase(choices, 200, /*shrink=*/true));
  if (device.Takes(members.base)) {
    FailEachAllocation(device, members);
    RequireAnswer(device, members);
  }
}

void KeepsScratchOfReductionsSmall(const Device& device, int seed) {
  constexpr size_t kFixedBytes = 1 << 16;
  Choices choices(seed);
  const MemberCase test = MakeMemberCase(choices, 50'000, /*shrink=*/false);
  if (!device.Takes(test.base)) return;
  const Keys& data = test.base.keys;
  const size_t row_bytes = test.reduction ? data.inner * data.part_bytes : 8;
  WatchedMemory memory(device.memory);
  RunCase(device, test, memory);
  Require(
      memory.peak_bytes() <=
          kFixedBytes + 32 * data.count + 2 * test.count.size() * row_bytes,
      std::to_string(memory.peak_bytes()) + " bytes for " + test.Describe());
}

void KeepsScratchWithin32BytesAKey(const Device& device, int seed) {
  constexpr int64_t kKeys = 300'000;
  Choices choices(seed);
  std::vector<int64_t> keys(kKeys);
  for (int64_t& key : keys)
    key = seed % 2 ? choices.Word() : choices.Below(kKeys);
  Case test = Int64Case(keys);
  test.algorithm = static_cast<Algorithm>(seed % 3);
  test.threads = 2;
  test.gpu_tuning.max_single_wait_keys = 0;
  // With size 0 the results take nothing. With none, they count as scratch.
  for (const int64_t size : {0, -1}) {
    test.size = size;
    test.wants_indices = test.wants_count = size == 0;
    WatchedMemory memory(device.memory);
    RunCase(device, test, memory);
    Require(memory.peak_bytes() <= 32 * kKeys,
            std::to_string(memory.peak_bytes() / kKeys) + " bytes a key");
  }
}

#ifndef NDEBUG
// With these, the CPU's code would overrun the stack or corrupt its marks.
void AssertsThatItsTuningIsValid(const Device& device, int seed) {
  Case test = Int64Case({1});
  (seed % 2 ? test.cpu_tuning.task_keys : test.cpu_tuning.max_tile_keys) =
      seed % 2 ? 48 : 2 * cpu::kMaxTileKeys;
  const pid_t child = fork();
  if (child == 0) {
    close(STDERR_FILENO);
    RunCase(device, test, device.memory);
    _exit(0);
  }
  int status;
  waitpid(child, &status, 0);
  Require(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT,
          "no assertion failed");
}
#endif

constexpr Test kTests[] = {
    {"gives a known answer", GivesAKnownAnswer, 1},
    {"matches on small cases", MatchesOnSmallCases, 10'000},
    {"matches on small reductions", MatchesOnSmallReductions, 4000},
    {"matches on index_of", MatchesOnIndexOf, 1000},
    {"reduces alike on any threads", ReducesAlikeOnAnyThreads, 500},
    {"survives wrong ids and counts", SurvivesWrongIdsAndCounts, 1000},
    {"keeps the scratch of reductions small", KeepsScratchOfReductionsSmall,
     40},
    {"matches on every path", MatchesOnEveryPath, 1},
    {"matches on many tiles", MatchesOnManyTiles, 1},
    {"refuses wrong row splits", RefusesWrongRowSplits, 500},
    {"matches with real thresholds", MatchesWithRealThresholds, 40},
    {"matches in concurrent calls", MatchesInConcurrentCalls, 100},
    {"survives each failed allocation", SurvivesEachFailedAllocation, 500},
    {"keeps scratch within 32 bytes a key", KeepsScratchWithin32BytesAKey, 6,
     6},
#ifndef NDEBUG
    {"asserts that its tuning is valid", AssertsThatItsTuningIsValid, 2, 2,
     true},
#endif
};

int FirstSeed() {
  const char* chosen = std::getenv("TF_UNIQUE_TEST_SEED");
  return chosen ? std::strtoull(chosen, nullptr, 10) % (1 << 28) : 0;
}

bool Passes(const Test& test, const Device& device, int percent) {
  std::cout << device.name << ": " << test.name << std::flush;
  const int seeds = std::max<int64_t>(
      DivideUp(int64_t{test.seeds} * percent, 100), test.min_seeds);
  const int first = FirstSeed();
  for (int seed = first; seed < first + seeds; ++seed) {
    try {
      test.check(device, seed);
    } catch (const std::exception& error) {
      std::cout << " FAILED at seed " << seed << ": " << error.what() << "\n";
      return false;
    }
  }
  std::cout << " (" << seeds << " seeds)\n";
  return true;
}

}  // namespace
}  // namespace tf_unique::test

int main(int argc, char** argv) {
  namespace test = tf_unique::test;
  const int percent = argc > 1 ? std::max(std::atoi(argv[1]), 1) : 100;
  std::cout << "To repeat this run, set TF_UNIQUE_TEST_SEED="
            << test::FirstSeed() << ".\n";
  int passed = 0, failed = 0;
  for (const test::Device& device : test::Devices()) {
    for (const test::Test& each : test::kTests) {
      if (each.is_for_cpu_alone && device.is_gpu) continue;
      ++(test::Passes(each, device, percent) ? passed : failed);
    }
    for (const test::Test& each : device.own_tests) {
      ++(test::Passes(each, device, percent) ? passed : failed);
    }
    if (device.finish == nullptr) continue;
    const test::Test last{
        "launches every kernel",
        [](const test::Device& device, int) { device.finish(); }, 1};
    ++(test::Passes(last, device, 1) ? passed : failed);
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed > 0 || passed == 0;
}
