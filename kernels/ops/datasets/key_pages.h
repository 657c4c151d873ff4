// A table's keys in the checkpoint of an iterator.
//
// tf.data writes all entries of a prefix as one protocol buffer, of up to 2
// GiB. So the keys go in pages, each with a prefix of its own. The first has
// that of the iterator, and `pages`, their number, which is 1 if it is missing.
//
// A page has `keys_0` and so on, a tensor for each column. A run is a string of
// what AppendKey() writes. Without `equal_nan`, the number after it is unused.

#ifndef KERNELS_OPS_DATASETS_KEY_PAGES_H_
#define KERNELS_OPS_DATASETS_KEY_PAGES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cpu/key_table/key_table.h"
#include "kernels/ops/errors.h"
#include "tensorflow/core/framework/dataset.h"

namespace tf_unique::ops {

struct TableLayout {
  // Adds a column whose keys have so many elements.
  void Add(tensorflow::DataType dtype, int64_t elements, bool equal_nan);
  std::unique_ptr<cpu::KeyTable> NewTable() const;

  std::vector<tensorflow::DataType> dtypes;
  cpu::Records columns;
};

void SavePages(const cpu::Context& cpu, const TableLayout& layout,
               const cpu::KeyTable& table, const std::string& prefix,
               tensorflow::data::IteratorStateWriter& writer);

std::unique_ptr<cpu::KeyTable> RestorePages(
    const cpu::Context& cpu, const TableLayout& layout,
    const std::string& prefix, tensorflow::data::IteratorStateReader& reader);

// For a scalar that the checkpoints of earlier formats lack.
template <typename T>
T ReadOr(tensorflow::data::IteratorStateReader& reader,
         const std::string& prefix, const std::string& name, T value) {
  if (reader.Contains(prefix, name)) {
    ThrowIfError(reader.ReadScalar(prefix, name, &value));
  }
  return value;
}

}  // namespace tf_unique::ops

#endif  // KERNELS_OPS_DATASETS_KEY_PAGES_H_
