#include "kernels/ops/strings.h"

#include <cstdlib>
#include <new>
#include <string_view>

#include "tensorflow/core/platform/tstring.h"

namespace tf_unique::ops {
namespace {

static_assert(sizeof(tensorflow::tstring) == sizeof(TF_TString));
static_assert(TF_TSTR_SMALL == 0);

std::string_view View(const void* string) {
  const auto& text = *static_cast<const tensorflow::tstring*>(string);
  return {text.data(), text.size()};
}

void ViewMany(const void* strings, int count, std::string_view* views) {
  const auto* text = static_cast<const TF_TString*>(strings);
  for (int i = 0; i < count; ++i, ++text) {
    const TF_TString_Type type = TF_TString_GetType(text);
    if (type > TF_TSTR_LARGE) {
      views[i] = View(text);
      continue;
    }
    // Lengths vary from string to string, so this is written without a branch.
    const uintptr_t is_large = -static_cast<uintptr_t>(type);
    const auto choose = [=](auto large, auto small) {
      return ((uintptr_t)large & is_large) | ((uintptr_t)small & ~is_large);
    };
    views[i] = {reinterpret_cast<const char*>(
                    choose(text->u.large.ptr, text->u.smll.str)),
                choose(text->u.large.size, text->u.smll.size) >> 2};
  }
}

char* AllocateBytes(size_t count) {
  // Volatile, or the compiler may remove a malloc that is only freed.
  void* volatile bytes = std::malloc(count);
  if (bytes == nullptr) throw std::bad_alloc();
  return static_cast<char*>(bytes);
}

void Assign(void* string, std::string_view value) {
  const size_t size = value.size();
  auto* text = static_cast<TF_TString*>(string);
  if (size <= TF_TString_SmallCapacity) {
    return TF_TString_Copy(text, value.data(), size);
  }
  char* bytes = AllocateBytes(size + 1);
  bytes[value.copy(bytes, size)] = '\0';
  text->u.large = {TF_TString_ToInternalSizeT(size, TF_TSTR_LARGE), size,
                   bytes};
}

}  // namespace

const StringAccess kTensorStrings = {View, ViewMany, Assign, TF_TSTR_TYPE_MASK};

void RequireRoomForCopies(const void* string, int64_t copies) {
  const size_t size = View(string).size();
  if (copies <= 0 || size <= TF_TString_SmallCapacity) return;
  size_t bytes;
  if (__builtin_mul_overflow(size, copies, &bytes)) throw std::bad_alloc();
  std::free(AllocateBytes(bytes));
}

}  // namespace tf_unique::ops
