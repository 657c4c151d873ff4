#include "kernels/core/members.h"

#include <stdexcept>
#include <string>

namespace tf_unique {

void RefuseId(int64_t id, int64_t position, int64_t groups) {
  using std::to_string;
  throw std::invalid_argument("idx must be in [0, " + to_string(groups) +
                              "), but is " + to_string(id) + " at position " +
                              to_string(position));
}

void RefuseShapes() {
  throw std::invalid_argument(
      "Two lengths differ at run time. data must have the leading dimensions "
      "of idx, the columns of records must share their first dimension, and "
      "keys must have x's shape but for the axis");
}

}  // namespace tf_unique
