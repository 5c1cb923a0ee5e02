// The instructions that work on each lane's registers alone, as the PTX ISA defines them.
// To add one, write its formula: the lambda's types are those of its operands.
// An approximate instruction gives the host's best answer.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ptx.h"

namespace emulator {
namespace {

template <class F, class... Source>
[[gnu::flatten]] void on_each_lane(Warp& warp, const Instruction& in) {
  [&]<size_t... I>(std::index_sequence<I...>) {
    auto apply = [&](auto... sources) {
      warp.write(in.operands[0], [=](unsigned lane) { return F{}(sources[lane]...); });
    };
    apply(warp.read<Source>(in.operands[1 + I])...);
  }(std::index_sequence_for<Source...>());
}

template <class F, class Result, class... Source>
Operation operation_of(Result (F::*)(Source...) const) {
  return {on_each_lane<F, Source...>, {Operation::type<Result>, Operation::type<Source>...}};
}

// A Table defines the operations whose opcodes end in one type.
struct Table {
  Operations& all;
  std::string type;

  template <class F>
  void operator()(const char* name, F) const {
    add(name, operation_of(&F::operator()));
  }
  [[gnu::noinline]] void add(const char* name, Operation operation) const { all[name + type] = operation; }
};

template <class T>
constexpr u32 width = 8 * sizeof(T);

template <class T>
void define_numbers(Table define) {
  define("add", [](T a, T b) -> T { return a + b; });
  define("sub", [](T a, T b) -> T { return a - b; });
  define("neg", [](T a) -> T { return -a; });
  define("mov", [](T a) { return a; });
  define("selp", [](T a, T b, u32 first) { return first ? a : b; });
  define("setp.eq", [](T a, T b) { return a == b; });
  define("setp.ne", [](T a, T b) -> bool { return (a < b) | (a > b); });
  define("setp.lt", [](T a, T b) { return a < b; });
  define("setp.le", [](T a, T b) { return a <= b; });
  define("setp.gt", [](T a, T b) { return a > b; });
  define("setp.ge", [](T a, T b) { return a >= b; });
}

template <class T>
void define_logic(Table define) {
  define("and", [](T a, T b) -> T { return a & b; });
  define("or", [](T a, T b) -> T { return a | b; });
  define("xor", [](T a, T b) -> T { return a ^ b; });
  define("not", [](T a) -> T { return std::is_same_v<T, bool> ? !a : a ^ T(-1); });
}

template <class T>
T shift_left(T a, u32 by) {
  return by < width<T> ? a << by : 0;
}

template <class T>
T shift_right(T a, u32 by) {
  return by < width<T> ? a >> by : a < 0 ? -1 : 0;
}

template <class T>
T low_bits(u32 count) {
  return ~shift_left<T>(-1, count);
}

// highest_bit is the place of the first that is not a sign, or -1.
template <class T>
u32 highest_bit(T a) {
  return std::bit_width(std::make_unsigned_t<T>(a < 0 ? ~a : a)) - 1;
}

template <class T, class Wide>
void define_integers(Operations& all) {
  Table define{all, suffix<T>()};
  define_numbers<T>(define);
  define("mul.lo", [](T a, T b) -> T { return a * b; });
  define("mul.hi", [](T a, T b) -> T { return Wide(a) * b >> width<T>; });
  define("mad.lo", [](T a, T b, T c) -> T { return a * b + c; });
  define("mad.hi", [](T a, T b, T c) -> T { return (Wide(a) * b >> width<T>)+c; });
  if constexpr (sizeof(T) < 8) {
    define("mul.wide", [](T a, T b) -> Wide { return Wide(a) * b; });
    define("mad.wide", [](T a, T b, Wide c) -> Wide { return Wide(a) * b + c; });
  }
  // Neither traps. What a division by 0 gives is unspecified.
  define("div", [](T a, T b) -> T { return b == 0 ? -1 : std::is_signed_v<T> && b == T(-1) ? -a : a / b; });
  define("rem", [](T a, T b) -> T { return b == 0 ? -1 : std::is_signed_v<T> && b == T(-1) ? 0 : a % b; });
  define("min", [](T a, T b) { return a < b ? a : b; });
  define("max", [](T a, T b) { return a > b ? a : b; });
  define("abs", [](T a) -> T { return a < 0 ? -a : a; });
  define("shr", [](T a, u32 by) { return shift_right(a, by); });
  define("bfind", [](T a) { return highest_bit(a); });
  define("bfind.shiftamt", [](T a) { return highest_bit(a) == ~0u ? ~0u : width<T> - 1 - highest_bit(a); });
  define("bfe", [](T a, u32 start, u32 length) -> T {
    T field = shift_right(a, start & 255), mask = low_bits<T>(length &= 255);
    bool negative = std::is_signed_v<T> && length > 0 && shift_right(field, length - 1) & 1;
    return negative ? field | ~mask : field & mask;
  });
}

// The untyped bits of .b32 and the like count as unsigned.
template <class T>
void define_bits(Operations& all) {
  Table define{all, suffix<T>()};
  define_logic<T>(define);
  define("shl", [](T a, u32 by) { return shift_left(a, by); });
  define("popc", [](T a) -> u32 { return std::popcount(a); });
  define("clz", [](T a) -> u32 { return std::countl_zero(a); });
  define("brev", [](T a) {
    T reversed = 0;
    for (u32 i = 0; i < width<T>; i++) reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  });
  define("bfi", [](T field, T base, u32 start, u32 length) -> T {
    T mask = shift_left(low_bits<T>(length & 255), start & 255);
    return (base & ~mask) | (shift_left(field, start & 255) & mask);
  });
}

u64 join(u32 low, u32 high) { return u64(high) << 32 | low; }

void define_words(Operations& all) {
  Table define{all, ".u32"}, define_wide{all, ".u64"};
  define("shf.l.wrap", [](u32 a, u32 b, u32 by) -> u32 { return join(a, b) << by % 32 >> 32; });
  define("shf.r.wrap", [](u32 a, u32 b, u32 by) -> u32 { return join(a, b) >> by % 32; });
  define("shf.l.clamp", [](u32 a, u32 b, u32 by) -> u32 { return join(a, b) << std::min(by, 32u) >> 32; });
  define("shf.r.clamp", [](u32 a, u32 b, u32 by) -> u32 { return join(a, b) >> std::min(by, 32u); });
  define("prmt", [](u32 a, u32 b, u32 choices) {
    u32 result = 0;
    for (int i = 0; i < 4; i++, choices >>= 4) {
      int8_t byte = join(a, b) >> 8 * (choices & 7);
      result |= u32(u8(choices & 8 ? byte >> 7 : byte)) << 8 * i;
    }
    return result;
  });

  // The parts of a mov with braces.
  define("pack", [](u16 low, u16 high) { return u32(high) << 16 | low; });
  define("low", [](u32 a) { return u16(a); });
  define("high", [](u32 a) { return u16(a >> 16); });
  define_wide("pack", [](u32 low, u32 high) { return join(low, high); });
  define_wide("low", [](u64 a) { return u32(a); });
  define_wide("high", [](u64 a) { return u32(a >> 32); });

  // These take a carry, and give one in their high half.
  define("carrying.add", [](u32 a, u32 b, u32 carry) { return u64(a) + b + carry; });
  define("carrying.sub", [](u32 a, u32 b, u32 borrow) { return (u64(a) - b - borrow) & low_bits<u64>(33); });
  define("carrying.mad.lo", [](u32 a, u32 b, u32 c, u32 carry) { return u64(a * b) + c + carry; });
  define("carrying.mad.hi", [](u32 a, u32 b, u32 c, u32 carry) { return (u64(a) * b >> 32) + c + carry; });
}

// The least and the greatest pass over a NaN, and put -0 below +0.
template <class T>
T least(T a, T b) {
  T of_equals = std::bit_cast<T>(std::bit_cast<Word<T>>(a) | std::bit_cast<Word<T>>(b));
  return a == b ? of_equals : (a < b) | (b != b) ? a : b;
}

template <class T>
void define_reals(Operations& all) {
  Table define{all, suffix<T>()};
  define_numbers<T>(define);
  define("mul", [](T a, T b) { return a * b; });
  define("fma", [](T a, T b, T c) { return std::fma(a, b, c); });
  all["mad" + define.type] = all["fma" + define.type];
  define("div", [](T a, T b) { return a / b; });
  define("rcp", [](T a) { return 1 / a; });
  define("sqrt", [](T a) { return std::sqrt(a); });
  define("rsqrt", [](T a) -> T { return 1 / std::sqrt(double(a)); });
  define("ex2", [](T a) { return std::exp2(a); });
  define("lg2", [](T a) { return std::log2(a); });
  define("sin", [](T a) { return std::sin(a); });
  define("cos", [](T a) { return std::cos(a); });
  define("abs", [](T a) { return std::abs(a); });
  define("copysign", [](T sign, T a) { return std::copysign(a, sign); });
  define("min", [](T a, T b) { return least(a, b); });
  define("max", [](T a, T b) { return -least(-a, -b); });
  define("setp.equ", [](T a, T b) { return !((a < b) | (a > b)); });
  define("setp.neu", [](T a, T b) { return a != b; });
  define("setp.ltu", [](T a, T b) { return !(a >= b); });
  define("setp.leu", [](T a, T b) { return !(a > b); });
  define("setp.gtu", [](T a, T b) { return !(a <= b); });
  define("setp.geu", [](T a, T b) { return !(a < b); });
  define("setp.num", [](T a, T b) { return !std::isunordered(a, b); });
  define("setp.nan", [](T a, T b) { return std::isunordered(a, b); });
  define("testp.finite", [](T a) { return std::isfinite(a); });
  define("testp.infinite", [](T a) { return std::isinf(a); });

  // Modifiers, which are steps of their own before or after an instruction.
  define("rni", [](T a) { return std::nearbyint(a); });
  define("rzi", [](T a) { return std::trunc(a); });
  define("rmi", [](T a) { return std::floor(a); });
  define("rpi", [](T a) { return std::ceil(a); });
  define("ftz", [](T a) { return flushed(a); });
  define("sat", [](T a) -> T { return a > 1 ? 1 : a > 0 ? a : 0; });
}

// A real saturates as an integer. NaN becomes 0, or the top bit alone if either type has 64 bits.
template <class To, class From>
To convert(From a) {
  if constexpr (std::is_integral_v<To> && std::is_same_v<From, f16>) {
    return convert<To>(float(a));
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    constexpr To lowest = std::numeric_limits<To>::min(), highest = std::numeric_limits<To>::max();
    constexpr To of_nan = sizeof(To) == 8 || sizeof(From) == 8 ? To(u64(1) << (width<To> - 1)) : 0;
    return a != a ? of_nan : a <= From(lowest) ? lowest : a >= From(highest) ? highest : To(a);
  } else {
    return To(a);
  }
}

template <class To, class... From>
void define_conversions_to(Operations& all) {
  (Table{all, suffix<To>() + suffix<From>()}("cvt", [](From a) { return convert<To>(a); }), ...);
}

template <class... T>
void define_conversions(Operations& all) {
  (define_conversions_to<T, T...>(all), ...);
}

}  // namespace

void define_arithmetic(Operations& all) {
  define_integers<int16_t, int32_t>(all), define_integers<int32_t, int64_t>(all),
      define_integers<int64_t, __int128>(all);
  define_integers<u16, u32>(all), define_integers<u32, u64>(all), define_integers<u64, unsigned __int128>(all);
  define_bits<u16>(all), define_bits<u32>(all), define_bits<u64>(all);
  define_words(all);
  define_reals<float>(all), define_reals<double>(all);
  define_conversions<int8_t, int16_t, int32_t, int64_t, u8, u16, u32, u64, f16, float, double>(all);
  Table predicates{all, ".pred"};
  define_logic<bool>(predicates);
  predicates("mov", [](bool a) { return a; });
}

}  // namespace emulator
