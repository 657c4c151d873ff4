// Holds columns for the vocabulary's checks, and reads its state back.

#ifndef TESTS_NATIVE_VOCABULARY_HELPERS_H_
#define TESTS_NATIVE_VOCABULARY_HELPERS_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cpu/vocabulary/vocabulary.h"
#include "tests/native/device.h"
#include "tests/native/thread_pool.h"

namespace tf_unique::test {

// The parts of a column, as the kernels take them.
class Column {
 public:
  Column(const Keys& layout, std::vector<Part> parts, int64_t count)
      : keys_(layout), strings_(std::move(parts)) {
    keys_.count = count;
    keys_.strings = kStdStrings;
    if (is_text()) return;
    numbers_.resize(keys_.total_parts() * keys_.part_bytes);
    auto next = numbers_.begin();
    for (const Part& part : strings_) {
      next = std::copy(part.begin(), part.end(), next);
    }
  }

  void* data() { return is_text() ? (void*)strings_.data() : numbers_.data(); }
  Keys keys() {
    keys_.data = data();
    return keys_;
  }
  Part operator[](int64_t i) const {
    const int bytes = keys_.part_bytes;
    return is_text() ? strings_[i] : Part(&numbers_[i * bytes], bytes);
  }

 private:
  bool is_text() const { return keys_.kind == Kind::kString; }

  Keys keys_;
  std::vector<Part> strings_;
  std::vector<char> numbers_;
};

inline cpu::Records RecordsOf(std::vector<Column>& columns) {
  cpu::Records records;
  for (Column& column : columns) records.push_back(column.keys());
  return records;
}

struct State {
  std::vector<Column> columns;
  std::vector<int64_t> counts;
};

inline State Export(const cpu::Vocabulary& vocabulary,
                    const cpu::Context& context) {
  State state;
  vocabulary.Export(context, [&](int64_t size) {
    cpu::Vocabulary::Copies copies;
    for (const Keys& layout : vocabulary.layout()) {
      state.columns.emplace_back(layout, std::vector<Part>(size * layout.inner),
                                 size);
    }
    for (Column& column : state.columns) copies.keys.push_back(column.data());
    state.counts.resize(size);
    copies.counts = state.counts.data();
    return copies;
  });
  return state;
}

inline const cpu::Pool* SharedPool() {
  static ThreadPool threads(3);
  static const cpu::Pool pool = [](auto work) { threads.Schedule(work); };
  return &pool;
}

template <typename Error, typename Call>
bool Throws(const Call& call) {
  try {
    call();
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace tf_unique::test

#endif  // TESTS_NATIVE_VOCABULARY_HELPERS_H_
