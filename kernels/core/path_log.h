// Lets a test see which paths its calls took.

#ifndef KERNELS_CORE_PATH_LOG_H_
#define KERNELS_CORE_PATH_LOG_H_

#include <atomic>
#include <cstdint>

namespace tf_unique {

// `Path` is an enum that ends with kCount.
template <typename Path>
struct PathLog {
  static constexpr uint64_t kAll =
      (uint64_t{1} << static_cast<int>(Path::kCount)) - 1;

  std::atomic<uint64_t>* taken = nullptr;  // A bit for each path.

  void Note(Path path) const {
    if (taken != nullptr) *taken |= uint64_t{1} << static_cast<int>(path);
  }
};

}  // namespace tf_unique

#endif  // KERNELS_CORE_PATH_LOG_H_
