#include "tests/native/record_checks.h"

#include <cmath>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "kernels/cpu/key_table/find_records.h"
#include "kernels/cpu/key_table/key_table.h"
#include "kernels/cpu/records/digest.h"
#include "kernels/cpu/records/unique.h"
#include "tests/native/vocabulary_helpers.h"

namespace tf_unique::test {
namespace {

class Table {
 public:
  Table(Choices& choices, Memory& source, int64_t max_keys, bool shrink)
      : choices_(choices),
        cases_(MakeColumns(choices, max_keys, shrink)),
        count_(cases_[0].keys.count),
        memory_(source),
        context_{memory_, cases_[0].cpu_tuning, SharedPool(),
                 cases_[0].threads},
        models_(count_) {
    for (const Case& column : cases_) AddColumn(column, !choices.OneIn(3));
    std::map<Model, int64_t> firsts;
    for (int64_t i = 0; i < count_; ++i) {
      leaders_.push_back(firsts.emplace(models_[i], i).first->second);
    }
  }

  void Run() {
    Group();
    Find(choices_.Below(count_ + 1));
    Add();
    Hash();
    Expect(memory_.held_bytes() == 0, "the memory held");
  }

 private:
  // A record is known by the group of each value, and -1 after each column.
  using Model = std::vector<int64_t>;

  // A run is the front of a dense key.
  void AddColumn(const Case& dense, bool has_runs) {
    const int64_t value_parts =
        dense.keys.element_bytes() / dense.keys.part_bytes;
    const int64_t width = dense.keys.inner / value_parts;
    Case values = dense;
    values.parts.clear();
    std::vector<int64_t>& splits = wide_splits_.emplace_back(1, 0);
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t length =
          has_runs && choices_.OneIn(3) ? choices_.Below(width + 1) : width;
      const auto key = dense.parts.begin() + i * dense.keys.inner;
      values.parts.insert(values.parts.end(), key, key + length * value_parts);
      splits.push_back(splits.back() + length);
    }
    values.keys.inner = value_parts;
    values.keys.count = splits.back();
    const std::vector<int64_t> groups = ExpectedAnswer(values).idx;
    for (int64_t i = 0; i < count_; ++i) {
      models_[i].insert(models_[i].end(), groups.begin() + splits[i],
                        groups.begin() + splits[i + 1]);
      models_[i].push_back(-1);
    }
    cpu::Column& column = records_.emplace_back(
        values_.emplace_back(values.keys, values.parts, splits.back()).keys());
    column.count = count_;
    column.has_runs = has_runs;
    if (!has_runs) column.inner = dense.keys.inner;
    const auto& narrow =
        narrow_splits_.emplace_back(splits.begin(), splits.end());
    column.splits = choices_.OneIn(2) ? Segments{count_, splits.data(), true}
                                      : Segments{count_, narrow.data(), false};
  }

  void Expect(bool condition, const std::string& what) const {
    if (condition) return;
    Require(false, what + " is wrong for " + std::to_string(cases_.size()) +
                       " columns, the first of " + cases_[0].Describe());
  }

  void Group() {
    std::vector<int64_t> idx(count_), first;
    const auto is_repeat = std::make_unique<bool[]>(count_);
    cpu::UniqueRecords(context_, records_, {idx.data(), true}, is_repeat.get(),
                       [&](int64_t length) {
                         first.resize(length);
                         return cpu::RecordResults{{}, {first.data(), true}};
                       });
    for (int64_t i = 0; i < count_; ++i) {
      if (first[idx[i]] != leaders_[i]) Expect(false, "a group");
      if (is_repeat[i] != (leaders_[i] != i)) Expect(false, "is_repeat");
    }
  }

  // Looks the records from `known` on up among those before.
  void Find(int64_t known) {
    std::vector<int64_t> places(count_ - known);
    cpu::FindRecords(context_, cpu::Slice(records_, known, count_),
                     cpu::Slice(records_, 0, known), {places.data(), true});
    for (int64_t i = known; i < count_; ++i) {
      const int64_t expected = leaders_[i] < known ? leaders_[i] : -1;
      if (places[i - known] != expected) Expect(false, "a place");
    }
  }

  // In batches and alone, and some records are not chosen.
  void Add() {
    cpu::KeyTable table(context_, records_, /*max_size=*/-1);
    std::set<int64_t> seen;
    std::vector<int64_t> expected, added;
    for (int64_t start = 0, end; start < count_; start = end) {
      const bool is_alone = choices_.OneIn(3);
      end = start + (is_alone ? 1 : choices_.Below(count_ - start + 1));
      const auto chosen = std::make_unique<bool[]>(end - start);
      for (int64_t i = start; i < end; ++i) {
        chosen[i - start] = is_alone || !choices_.OneIn(5);
        if (chosen[i - start] && seen.insert(leaders_[i]).second) {
          expected.push_back(i);
        }
      }
      const cpu::Records batch = cpu::Slice(records_, start, end);
      if (const int64_t next_id = table.size(); is_alone) {
        if (table.AddOne(batch) == next_id) added.push_back(start);
        continue;
      }
      const auto fresh = table.FindNew(context_, batch, chosen.get(), nullptr);
      table.Append(context_, batch, fresh);
      for (int64_t i = 0; i < fresh.groups.count; ++i) {
        added.push_back(start + fresh.groups.first[i]);
      }
    }
    Expect(added == expected, "what is new");
    const cpu::Records held = table.records();
    for (size_t id = 0; id < added.size(); ++id) {
      if (BytesOf(held, id) != BytesOf(records_, added[id])) {
        Expect(false, "a held key");
      }
    }
  }

  static std::vector<std::string> BytesOf(const cpu::Records& records,
                                          int64_t key) {
    std::vector<std::string> columns;
    for (const cpu::Column& column : records) {
      cpu::AppendKey(column, key, columns.emplace_back());
    }
    return columns;
  }

  void Hash() {
    std::vector<cpu::Digest> digests(count_);
    std::vector<float> nans(count_);
    cpu::DigestRecords(context_, records_, digests.data(), nans.data());
    std::map<cpu::Digest, int64_t> firsts;
    for (int64_t i = 0; i < count_; ++i) {
      const bool is_alone = std::isnan(nans[i]) && !records_[0].equal_nan;
      const int64_t leader =
          is_alone ? i : firsts.emplace(digests[i], i).first->second;
      if (leader != leaders_[i]) Expect(false, "a digest");
    }
  }

  Choices& choices_;
  const std::vector<Case> cases_;
  const int64_t count_;
  WatchedMemory memory_;
  const cpu::Context context_;
  std::deque<Column> values_;
  std::deque<std::vector<int64_t>> wide_splits_;
  std::deque<std::vector<int32_t>> narrow_splits_;
  cpu::Records records_;
  std::vector<Model> models_;
  std::vector<int64_t> leaders_;
};

template <int64_t kMaxKeys, bool kShrinks>
void OnRandom(const Device& device, int seed) {
  Choices choices(seed);
  CheckRecords(choices, device.memory, kMaxKeys, kShrinks);
}

// The values are those of the mmh3 package.
void HashesAsPublished(const Device&, int) {
  const std::string text = "The quick brown fox jumps over the lazy dog";
  Require(cpu::MurmurHash3("") == cpu::Digest{0, 0} &&
              cpu::MurmurHash3(text) ==
                  cpu::Digest{0xE34BBC7BBC071B6C, 0x7A433CA9C49A9347},
          "MurmurHash3 differs");
}

}  // namespace

void CheckRecords(Choices& choices, Memory& memory, int64_t max_keys,
                  bool shrink) {
  Table(choices, memory, max_keys, shrink).Run();
}

std::vector<Test> RecordTests() {
  return {{"groups, finds, adds and hashes runs", OnRandom<500, true>, 3000},
          {"does so with real thresholds", OnRandom<50'000, false>, 10},
          {"hashes as MurmurHash3 does", HashesAsPublished, 1}};
}

}  // namespace tf_unique::test
