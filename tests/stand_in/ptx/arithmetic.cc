#include "tests/stand_in/ptx/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <type_traits>

#include "kernels/core/portability.h"
#include "tests/stand_in/ptx/fault.h"

namespace stand_in {
namespace {

using Word = uint64_t;  // Unsigned, so that sums and products wrap.

template <typename Function, size_t... kIndices>
Arithmetic ApplyToLanes(Function function, std::index_sequence<kIndices...>) {
  return [function](LaneMask lanes, Register* const* operands) {
    const Register* const inputs[] = {operands[1 + kIndices]...};
    Register& result = *operands[0];
    const auto compute = [&](int lane) {
      result[lane] = function((*inputs[kIndices])[lane]...);
    };
    if (lanes != UINT32_MAX) return ForEachLane(lanes, compute);
    for (int lane = 0; lane < kLanes; ++lane) compute(lane);
  };
}

// The function's parameter types cut the operands down to size.
template <typename Function, typename Result, typename... Parameters>
Arithmetic LanewiseLike(Function function,
                        Result (Function::*)(Parameters...) const) {
  return ApplyToLanes(function, std::index_sequence_for<Parameters...>());
}

template <typename Function>
Arithmetic Lanewise(Function function) {
  return LanewiseLike(function, &Function::operator());
}

Word Ones(uint32_t count) {
  return count >= 64 ? ~Word{0} : (Word{1} << count) - 1;
}

Word ShiftLeft(Word value, uint32_t by) { return by >= 64 ? 0 : value << by; }

// PTX leaves the result open, and so does C++ in the source.
template <typename T>
__int128 Divisor(T value) {
  if (value == 0) throw Fault("division by zero");
  return value;
}

uint32_t Permute(uint32_t low, uint32_t high, uint32_t selectors) {
  const Word bytes = Word{high} << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const uint8_t byte = bytes >> 8 * (selectors & 7);
    const uint8_t sign = byte & 0x80 ? 0xFF : 0;
    result |= uint32_t{selectors & 8 ? sign : byte} << 8 * i;
  }
  return result;
}

Arithmetic FindLogic(const std::string& name) {
  if (name == "mov") return Lanewise([](bool a) { return a; });
  if (name == "not") return Lanewise([](bool a) { return !a; });
  if (name == "and") return Lanewise([](bool a, bool b) { return a && b; });
  if (name == "or") return Lanewise([](bool a, bool b) { return a || b; });
  if (name == "xor") return Lanewise([](bool a, bool b) { return a != b; });
  return nullptr;
}

// Those whose low bits are the same for every type.
Arithmetic FindUntyped(const std::string& name) {
  if (name == "mov" || name == "cvta.to.global" || name == "cvta.global") {
    return Lanewise([](Word a) { return a; });
  }
  if (name == "not") return Lanewise([](Word a) { return ~a; });
  if (name == "neg") return Lanewise([](Word a) { return -a; });
  if (name == "add") return Lanewise([](Word a, Word b) { return a + b; });
  if (name == "sub") return Lanewise([](Word a, Word b) { return a - b; });
  if (name == "mul.lo") return Lanewise([](Word a, Word b) { return a * b; });
  if (name == "and") return Lanewise([](Word a, Word b) { return a & b; });
  if (name == "or") return Lanewise([](Word a, Word b) { return a | b; });
  if (name == "xor") return Lanewise([](Word a, Word b) { return a ^ b; });
  if (name == "shl") {
    return Lanewise([](Word a, uint32_t by) { return ShiftLeft(a, by); });
  }
  if (name == "mad.lo") {
    return Lanewise([](Word a, Word b, Word c) { return a * b + c; });
  }
  if (name == "selp") {
    return Lanewise([](Word a, Word b, bool first) { return first ? a : b; });
  }
  if (name == "bfi") {
    return Lanewise([](Word field, Word into, uint8_t start, uint8_t length) {
      const Word mask = ShiftLeft(Ones(length), start);
      return (into & ~mask) | (ShiftLeft(field, start) & mask);
    });
  }
  if (name == "bmsk.clamp") {
    return Lanewise([](uint32_t start, uint32_t length) {
      return ShiftLeft(Ones(length), start);
    });
  }
  if (name == "prmt") {
    return Lanewise([](Word a, Word b, Word c) { return Permute(a, b, c); });
  }
  if (name == "shf.l.wrap") {
    return Lanewise([](uint32_t low, Word high, Word by) {
      return (high << 32 | low) << by % 32 >> 32;
    });
  }
  if (name == "shf.r.wrap") {
    return Lanewise([](uint32_t low, Word high, Word by) {
      return (high << 32 | low) >> by % 32;
    });
  }
  return nullptr;
}

template <typename T>
Arithmetic FindBitCounting(const std::string& name) {
  constexpr int kBits = 8 * sizeof(T);
  const auto leading_zeros = [](T a) {
    return a == 0 ? kBits : __builtin_clzll(a) - (64 - kBits);
  };
  if (name == "popc")
    return Lanewise([](T a) { return __builtin_popcountll(a); });
  if (name == "clz") return Lanewise(leading_zeros);
  if (name == "bfind") {
    return Lanewise([=](T a) { return kBits - 1 - leading_zeros(a); });
  }
  if (name == "bfind.shiftamt") {
    return Lanewise([=](T a) { return a == 0 ? -1 : leading_zeros(a); });
  }
  if (name == "brev") {
    return Lanewise([](T a) {
      T reversed = 0;
      for (int i = 0; i < kBits; ++i, a >>= 1)
        reversed = reversed << 1 | (a & 1);
      return reversed;
    });
  }
  if (name == "bfe") {
    return Lanewise([](T a, uint8_t start, uint8_t length) {
      return start >= kBits ? 0 : a >> start & Ones(length);
    });
  }
  return nullptr;
}

template <typename T>
Arithmetic FindTyped(const std::string& name) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, __uint128_t>;
  constexpr uint32_t kBits = 8 * sizeof(T);
  if (name == "setp.eq") return Lanewise([](T a, T b) { return a == b; });
  if (name == "setp.ne") return Lanewise([](T a, T b) { return a != b; });
  if (name == "setp.lt") return Lanewise([](T a, T b) { return a < b; });
  if (name == "setp.le") return Lanewise([](T a, T b) { return a <= b; });
  if (name == "setp.gt") return Lanewise([](T a, T b) { return a > b; });
  if (name == "setp.ge") return Lanewise([](T a, T b) { return a >= b; });
  if (name == "min") return Lanewise([](T a, T b) { return std::min(a, b); });
  if (name == "max") return Lanewise([](T a, T b) { return std::max(a, b); });
  if (name == "div") return Lanewise([](T a, T b) { return a / Divisor(b); });
  if (name == "rem") return Lanewise([](T a, T b) { return a % Divisor(b); });
  if (name == "mul.wide") return Lanewise([](T a, T b) { return Wide{a} * b; });
  if (name == "mad.wide") {
    return Lanewise([](T a, T b, Word c) { return Word(Wide{a} * b) + c; });
  }
  if (name == "mul.hi") {
    return Lanewise([](T a, T b) { return Wide{a} * b >> kBits; });
  }
  if (name == "shr") {
    return Lanewise([](T a, uint32_t by) {
      return by < kBits ? a >> by : a >> (kBits - 1) >> 1;
    });
  }
  if constexpr (std::is_unsigned_v<T>) return FindBitCounting<T>(name);
  return nullptr;
}

// `from` is the type of the operands.
template <typename Float, typename Bits>
Arithmetic FindFloat(const std::string& name, Type from) {
  using tf_unique::BitCast;
  const auto on_floats = [](auto operation) {
    return Lanewise([=](Bits a, Bits b) {
      const Float result = operation(BitCast<Float>(a), BitCast<Float>(b));
      // The host's NaN would depend on how its compiler orders the operands.
      return std::isnan(result) ? ~Bits{0} >> 1 : BitCast<Bits>(result);
    });
  };
  if (name == "mov" || name == "selp") return FindUntyped(name);
  if (name == "add") return on_floats(std::plus<>());
  if (name == "div.rn") return on_floats(std::divides<>());
  if (name == "cvt.rn" && !from.is_float && from.bits < 64) {
    return Lanewise([=](Word a) {
      return BitCast<Bits>(
          static_cast<Float>(static_cast<int64_t>(Extend(a, from))));
    });
  }
  return nullptr;
}

template <typename Signed>
Arithmetic FindOfWidth(const std::string& name, bool is_signed) {
  return is_signed ? FindTyped<Signed>(name)
                   : FindTyped<std::make_unsigned_t<Signed>>(name);
}

}  // namespace

Arithmetic FindArithmetic(const std::string& name,
                          const std::vector<Type>& types) {
  if (std::any_of(types.begin(), types.end(), std::mem_fn(&Type::is_float))) {
    if (!types[0].is_float || types[0].bits < 32) return nullptr;
    return types[0].bits == 32
               ? FindFloat<float, uint32_t>(name, types.back())
               : FindFloat<double, uint64_t>(name, types.back());
  }
  if (name == "cvt" && types.size() == 2) {
    return Lanewise([to = types[0], from = types[1]](Word a) {
      return Extend(Extend(a, from), to);
    });
  }
  if (types.size() != 1) return nullptr;
  const Type type = types[0];
  if (type.bits == 1) return FindLogic(name);
  if (Arithmetic untyped = FindUntyped(name)) return untyped;
  return type.bits == 16   ? FindOfWidth<int16_t>(name, type.is_signed)
         : type.bits == 32 ? FindOfWidth<int32_t>(name, type.is_signed)
         : type.bits == 64 ? FindOfWidth<int64_t>(name, type.is_signed)
                           : nullptr;
}

Arithmetic JoinHalves(int bits) {
  return Lanewise([half = bits / 2](Word low, Word high) {
    return (low & Ones(half)) | high << half;
  });
}

Arithmetic SplitHalves(int bits) {
  return [half = bits / 2](LaneMask lanes, Register* const* operands) {
    ForEachLane(lanes, [&](int lane) {
      const Word whole = (*operands[2])[lane];
      (*operands[0])[lane] = whole;
      (*operands[1])[lane] = whole >> half;
    });
  };
}

}  // namespace stand_in
