#include "tests/native/vocabulary_checks.h"

#include <algorithm>
#include <future>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kernels/cpu/records/unique.h"
#include "kernels/cpu/vocabulary/vocabulary.h"
#include "tests/native/vocabulary_helpers.h"

namespace tf_unique::test {
namespace {

// A stream of records, which goes to a vocabulary and to a plain model of one.
class Series {
 public:
  Series(Choices& choices, Memory& source, int64_t max_keys, bool shrink)
      : choices_(choices),
        cases_(MakeColumns(choices, max_keys, shrink)),
        count_(cases_[0].keys.count),
        max_size_(choices.OneIn(4) ? choices.Below(count_ + 1) : -1),
        memory_(source),
        context_{memory_, cases_[0].cpu_tuning, SharedPool(),
                 cases_[0].threads},
        groups_(count_) {
    for (const Case& column : cases_) {
      columns_.emplace_back(column.keys, column.parts, count_);
      const std::vector<int64_t> idx = ExpectedAnswer(column).idx;
      for (int64_t i = 0; i < count_; ++i) groups_[i].push_back(idx[i]);
    }
  }

  void Run() {
    vocabulary_ = std::make_unique<cpu::Vocabulary>(memory_, context_.tuning,
                                                    Batch(0, 0), max_size_);
    const int64_t longest = 1 + count_ / choices_.OneOf({1, 3, 12});
    for (int64_t start = 0, end; start < count_; start = end) {
      end = std::min<int64_t>(count_, start + choices_.Below(longest + 1));
      if (choices_.OneIn(3)) LookUp(start, count_);
      if (choices_.OneIn(6)) Restore();
      Add(start, end);
    }
    RequireState();
    if (max_size_ < 0) RequireOneCall();
    vocabulary_ = nullptr;
    Expect(memory_.held_bytes() == 0, "the memory held");
  }

 private:
  void Expect(bool condition, const std::string& what) const {
    if (condition) return;
    Require(false, what + " is wrong for " + std::to_string(cases_.size()) +
                       " columns, the first of " + cases_[0].Describe());
  }

  cpu::Records Batch(int64_t start, int64_t end) {
    return cpu::Slice(RecordsOf(columns_), start, end);
  }

  int64_t IdOf(int64_t position) const {
    const auto found = ids_.find(groups_[position]);
    return found == ids_.end() ? -1 : found->second;
  }

  // At times it first fails each allocation of `call` in turn.
  template <typename Call>
  void Make(const Call& call) {
    for (int64_t failing = choices_.OneIn(4) ? 0 : -1;;
         failing += 1 + failing / 8) {
      memory_.FailAfter(failing);
      const bool has_failed = Throws<std::bad_alloc>(call);
      memory_.FailAfter(-1);
      if (!has_failed) return;
      Expect(failing >= 0, "a lack of memory");
      RequireState();
    }
  }

  void Add(int64_t start, int64_t end) {
    std::vector<int64_t> weights(end - start, 1), idx(end - start);
    const bool has_weights = choices_.OneIn(3);
    for (int64_t& weight : weights)
      weight = has_weights ? choices_.Below(4) : 1;
    const auto is_first = std::make_unique<bool[]>(end - start);
    Make([&] {
      vocabulary_->Add(context_, Batch(start, end),
                       has_weights ? weights.data() : nullptr, idx.data(),
                       is_first.get());
    });
    for (int64_t i = start; i < end; ++i) {
      const int64_t size = first_.size();
      const bool is_new = IdOf(i) < 0 && size != max_size_;
      if (is_new) {
        ids_[groups_[i]] = size;
        first_.push_back(i);
        counts_.push_back(0);
      }
      if (IdOf(i) >= 0) counts_[IdOf(i)] += weights[i - start];
      if (idx[i - start] != IdOf(i)) Expect(false, "idx");
      if (is_first[i - start] != is_new) Expect(false, "is_first");
    }
  }

  // Only for records that have not been added, as a NaN is not its own equal.
  void LookUp(int64_t start, int64_t end) {
    std::vector<int64_t> idx(end - start);
    vocabulary_->IndexOf(context_, Batch(start, end), idx.data());
    for (int64_t i = start; i < end; ++i) {
      if (idx[i - start] != IdOf(i)) Expect(false, "a looked up id");
    }
  }

  void Restore() {
    State state = Export(*vocabulary_, context_);
    Make([&] {
      vocabulary_->Import(context_, RecordsOf(state.columns),
                          state.counts.data());
    });
  }

  void RequireState() {
    const State state = Export(*vocabulary_, context_);
    std::vector<int64_t> ids(first_.size()), counts(ids.size());
    std::iota(ids.rbegin(), ids.rend(), 0);
    vocabulary_->Gather(context_, ids.data(), ids.size(), {{}, counts.data()});
    Expect(std::equal(counts.rbegin(), counts.rend(), counts_.begin()),
           "a gathered count");
    Expect(state.counts == counts_, "counts");
    Expect(vocabulary_->size() == static_cast<int64_t>(first_.size()), "size");
    for (size_t c = 0; c < cases_.size(); ++c) {
      const int64_t width = cases_[c].keys.inner;
      int64_t next = 0;
      for (const int64_t position : first_) {
        for (int64_t j = 0; j < width; ++j) {
          if (state.columns[c][next++] !=
              cases_[c].parts[position * width + j]) {
            Expect(false, "a key");
          }
        }
      }
    }
  }

  void RequireOneCall() {
    std::vector<int64_t> idx(count_), first;
    const auto is_repeat = std::make_unique<bool[]>(count_);
    cpu::UniqueRecords(context_, Batch(0, count_), {idx.data(), true},
                       is_repeat.get(), [&](int64_t length) {
                         first.resize(length);
                         return cpu::RecordResults{{}, {first.data(), true}};
                       });
    Expect(first == first_, "the indices of one call");
    for (int64_t i = 0; i < count_; ++i) {
      if (idx[i] != IdOf(i) || is_repeat[i] != (first_[idx[i]] != i)) {
        Expect(false, "the idx of one call");
      }
    }
  }

  Choices& choices_;
  const std::vector<Case> cases_;
  const int64_t count_;
  const int64_t max_size_;
  WatchedMemory memory_;
  const cpu::Context context_;
  std::vector<Column> columns_;
  std::unique_ptr<cpu::Vocabulary> vocabulary_;

  // The model. A record is known by its group in each column.
  std::vector<std::vector<int64_t>> groups_;
  std::map<std::vector<int64_t>, int64_t> ids_;
  std::vector<int64_t> first_, counts_;
};

// A vocabulary of int64, or of strings.
struct Plain {
  Plain(Memory& source, Keys layout = {nullptr, Kind::kSigned, 8})
      : memory(source),
        context{source, tuning, SharedPool(), 2},
        vocabulary(memory, tuning, {layout}, -1) {}

  template <typename Key>
  cpu::Records Batch(const std::vector<Key>& keys) const {
    cpu::Records batch = vocabulary.layout();
    batch[0].data = keys.data();
    batch[0].count = keys.size();
    return batch;
  }

  template <typename Key = int64_t>
  std::vector<int64_t> Add(const std::vector<Key>& keys,
                           const std::vector<int64_t>& weights = {}) {
    std::vector<int64_t> idx(keys.size());
    vocabulary.Add(context, Batch(keys),
                   weights.empty() ? nullptr : &weights[0], idx.data(),
                   std::make_unique<bool[]>(keys.size()).get());
    return idx;
  }

  WatchedMemory memory;
  cpu::Tuning tuning;
  cpu::Context context;
  cpu::Vocabulary vocabulary;
};

void RefusesAndStaysAsItWas(const Device& device, int) {
  Plain plain(device.memory);
  plain.tuning.max_vocabulary_size = 4;
  const std::vector<int64_t> counts = {INT64_MAX, INT64_MAX - 1};
  plain.Add({7, 5}, counts);
  const auto import = [&](std::vector<int64_t> keys,
                          std::vector<int64_t> counts) {
    plain.vocabulary.Import(plain.context, plain.Batch(keys), counts.data());
  };
  const std::function<void()> refused[] = {[&] { plain.Add({1, 2, 3}); },
                                           [&] { plain.Add({1, 2}, {1, -1}); },
                                           [&] { plain.Add({1, 5, 5}); },
                                           [&] { plain.Add({1, 7}); },
                                           [&] { import({1, 2, 1}, {1, 1, 1}); },
                                           [&] { import({1}, {-1}); }};
  for (const auto& call : refused) {
    Require(Throws<std::invalid_argument>(call), "a call was not refused");
    Require(Export(plain.vocabulary, plain.context).counts == counts,
            "a refused call changed it");
  }
  Require(plain.Add({1, 5, 2}) == std::vector<int64_t>{2, 1, 3},
          "a call up to the limits went wrong");
}

// Each call adds the key 0 and one new key, which every state must show.
void ActsAsIfInSomeOrder(const Device& device, int) {
  constexpr int kThreads = 4, kCalls = 200;
  Plain plain(device.memory);
  std::vector<std::future<void>> threads;
  for (int64_t thread = 0; thread < kThreads; ++thread) {
    threads.push_back(std::async(std::launch::async, [&plain, thread] {
      for (int64_t call = 1; call <= kCalls; ++call) {
        const std::vector<int64_t> keys = {0, thread * kCalls + call};
        std::vector<int64_t> added = plain.Add(keys), found(2);
        plain.vocabulary.IndexOf(plain.context, plain.Batch(keys), &found[0]);
        Require(found == added, "an id changed");
        const State state = Export(plain.vocabulary, plain.context);
        Require(
            state.counts[0] + 1 == static_cast<int64_t>(state.counts.size()),
            "a state is torn");
      }
    }));
  }
  for (auto& thread : threads) thread.get();
  Require(plain.vocabulary.size() == kThreads * kCalls + 1, "a key is lost");
}

// Each reader waits, under the lock, for the other to get there too.
void LetsReadersRunSideBySide(const Device& device, int) {
  const Plain plain(device.memory);
  std::promise<void> arrived[2];
  const auto read = [&](int me) {
    plain.vocabulary.Export(plain.context, [&](int64_t) {
      arrived[me].set_value();
      Require(arrived[1 - me].get_future().wait_for(std::chrono::minutes(1)) ==
                  std::future_status::ready,
              "one reader kept the other out");
      return cpu::Vocabulary::Copies{};
    });
  };
  auto other = std::async(std::launch::async, read, 1);
  read(0);
  other.get();
}

void KeepsToItsMemory(const Device& device, int seed) {
  constexpr int64_t kFixedBytes = 1024;
  Choices choices(seed);
  Plain ids(device.memory);
  Plain words(device.memory, {nullptr, Kind::kString, sizeof(std::string), 1, 0,
                              1, false, kStdStrings});
  const int64_t longest = choices.OneOf({2, 50, 5000});
  const int64_t filler = choices.OneOf({0, 20, 200});
  for (int64_t size = 0, text = 0; size < 30'000;) {
    std::vector<int64_t> numbers(1 + choices.Below(longest));
    std::iota(numbers.begin(), numbers.end(), size);
    std::vector<std::string> strings;
    for (const int64_t number : numbers) {
      strings.push_back(std::string(filler, 'p') + std::to_string(number));
      text += strings.back().size();
    }
    size += numbers.size();
    ids.Add(numbers);
    words.Add(strings);
    for (const auto& [plain, most] :
         {std::pair{&ids, 64 * size}, std::pair{&words, 80 * size + text}}) {
      const size_t bound = kFixedBytes + most;
      Require(plain->memory.held_bytes() <= bound &&
                  plain->memory.peak_bytes() <= 2 * bound,
              "too many bytes are held");
    }
  }
}

}  // namespace

void CheckVocabulary(Choices& choices, Memory& memory, int64_t max_keys,
                     bool shrink) {
  Series(choices, memory, max_keys, shrink).Run();
}

std::vector<Test> VocabularyTests() {
  return {
      {"adds as one unique would",
       [](const Device& device, int seed) {
         Choices choices(seed);
         CheckVocabulary(choices, device.memory, 700, /*shrink=*/true);
       },
       4000},
      {"adds so with real thresholds",
       [](const Device& device, int seed) {
         Choices choices(seed);
         CheckVocabulary(choices, device.memory, 100'000, /*shrink=*/false);
       },
       20},
      {"refuses a wrong add, and stays as it was", RefusesAndStaysAsItWas, 1},
      {"adds from many threads as if in some order", ActsAsIfInSomeOrder, 1},
      {"lets a vocabulary's readers run side by side", LetsReadersRunSideBySide,
       1},
      {"keeps a vocabulary within its bytes a key", KeepsToItsMemory, 30}};
}

}  // namespace tf_unique::test
