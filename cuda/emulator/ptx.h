// A kernel as the emulator runs it: a list of instructions, each of which acts on
// the 32 lanes of a warp at once.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "emulator.h"

namespace emulator {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using f16 = _Float16;

struct Warp;
struct Instruction;
using Action = void (*)(Warp&, const Instruction&);

// How a warp goes on from an instruction. An exchange waits for the lanes of its mask, and then acts.
enum class Flow : u8 { next, jump, jump_if, jump_unless, exchange, barrier, exit };

// A generic address has its space in the top bits. One of global memory is the host's own.
enum class Space : u8 { global, shared, local, constant, generic };
constexpr int space_shift = 60;
constexpr u64 window(Space space) { return space == Space::generic ? 0 : u64(space) << space_shift; }

struct Instruction {
  Action action = nullptr;
  Action rounded = nullptr;  // what action runs, under another rounding mode
  int64_t number = 0;        // an address's offset, a jump's target, or that mode
  // Places in a warp's registers. First comes the address, mask or condition if there is one, and then the results.
  u32 operands[6] = {};
  u32 line = 0;
  Flow flow = Flow::next;
  Space space = Space::generic;
  u8 elements = 1;             // of a vector in memory
  bool short_address = false;  // has 32 bits
  bool counted = false;        // is the first of those that stand for one of the PTX
  bool multiplies_and_adds = false;
};

// A Variable is in shared or constant memory. Each has a wide gap around it.
struct Variable {
  static constexpr int shift = 24;  // of its number, in an address
  std::string name;
  Span span;
  std::vector<u8> values;
};

struct Constant {
  u32 place;
  bool wide;
  u64 value;
};

// The first registers of every kernel. The sink takes the results that are not wanted.
enum Special { sink, tid, ntid = tid + 3, ctaid = ntid + 3, nctaid = ctaid + 3, laneid = nctaid + 3, carry, specials };
constexpr u32 narrow_bytes = 4 * warp_size, wide_bytes = 8 * warp_size;  // of a register

struct Kernel {
  std::string name;
  std::vector<bool> is_pointer;  // for each parameter
  u64 most_threads = emulator::most_threads;
  std::vector<Instruction> code;
  std::vector<Constant> constants;
  std::vector<Variable> variables;
  u32 register_bytes = 0;  // of a warp
  u32 local_bytes = 0;     // of a thread
};

// module.cc

struct Token : std::string_view {
  u32 line;
};

struct Module {
  std::vector<Token> tokens;
  std::unordered_map<std::string_view, const Token*> definitions;  // from .entry, .func, .global and so on
  std::map<std::string, Kernel> decoded;
};

// decode.cc

Kernel decode(const Token* entry, const Module&);

// A register holds a Word in each lane. A narrower integer is extended to fill it, and a predicate is 0 or 1.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, u16, Word<T>>;

template <class T>
struct Lanes {
  const Word<T>*words, *enabled;

  T operator[](unsigned lane) const {
    if constexpr (std::is_integral_v<T>) return T(words[lane]);
    // An idle lane may hold what looks like a subnormal, on which the host is slow.
    else
      return std::bit_cast<T>(Bits<T>(words[lane] & enabled[lane]));
  }
};

template <class F>
[[gnu::always_inline]] inline u32 lanes_where(F holds) {
  u32 lanes = 0;
  for (u32 lane = 0; lane < warp_size; lane++) lanes |= u32(holds(lane)) << lane;
  return lanes;
}

// flushed takes a subnormal to the zero of its sign.
template <class T>
T flushed(T a) {
  return std::abs(a) < std::numeric_limits<T>::min() ? std::copysign(T(0), a) : a;
}

// A Path is the lanes of a warp that are at one instruction.
struct Path {
  u32 at, lanes;
};

struct Warp {
  alignas(64) u32 narrow_enabled[warp_size];  // all ones in the active lanes
  alignas(64) u64 wide_enabled[warp_size];
  u32 active = 0, alive = 0;
  unsigned index = 0;
  u32 phase = 0;  // see races.h
  char *registers = nullptr, *local = nullptr;
  std::vector<Path> ready, waiting;  // for an exchange
  u64 executed = 0;

  template <class T>
  const Word<T>* enabled() const {
    if constexpr (sizeof(T) == 8)
      return wide_enabled;
    else
      return narrow_enabled;
  }

  template <class T>
  Word<T>* words(u32 place) const {
    return reinterpret_cast<Word<T>*>(registers + place);
  }

  template <class T>
  Lanes<T> read(u32 place) const {
    return {words<T>(place), enabled<T>()};
  }

  // write sets the active lanes. It asks for the value of every lane, so that the host can use its own vectors.
  template <class F>
  [[gnu::always_inline]] void write(u32 place, F value_of) {
    using T = decltype(value_of(0));
    Word<T>* to = words<T>(place);
    const Word<T>* on = enabled<T>();
#pragma GCC ivdep
    for (unsigned lane = 0; lane < warp_size; lane++) {
      Word<T> word;
      if constexpr (std::is_integral_v<T>)
        word = value_of(lane);
      else
        word = std::bit_cast<Bits<T>>(value_of(lane));
      to[lane] = (word & on[lane]) | (to[lane] & ~on[lane]);
    }
  }
};

// An Operation is an action, with the sizes in bytes of its result and its sources.
struct Operation {
  struct Type {
    u8 bytes;
    bool real, is_signed;
  };
  template <class T>
  static constexpr Type type{sizeof(T), !std::is_integral_v<T>, std::is_signed_v<T>};

  Action action;
  std::vector<Type> types;
};
// The keys are opcodes without the modifiers that decode.cc deals with.
using Operations = std::unordered_map<std::string, Operation>;

template <class T>
std::string suffix() {
  if (std::is_same_v<T, bool>) return ".pred";
  return (!std::is_integral_v<T> ? ".f" : std::is_signed_v<T> ? ".s" : ".u") + std::to_string(8 * sizeof(T));
}

void define_arithmetic(Operations&);  // arithmetic.cc
void define_accesses(Operations&);    // access.cc
void define_exchanges(Operations&);   // exchanges.cc

// threads.cc

// What the actions know of the launch.
struct Running {
  const Kernel* kernel;
  const u64* arguments;
  unsigned threads;       // in a block
  unsigned votes, tally;  // for the next barrier, and at the last
};
extern Running running;

// A ThreadFault ends the launch.
struct ThreadFault {
  unsigned thread;
  Fault fault;
};

[[noreturn]] inline void fail(const Warp& warp, unsigned lane, Fault fault) {
  throw ThreadFault{warp.index * warp_size + lane, std::move(fault)};
}

// access.cc

void load_variables(const Kernel&);

}  // namespace emulator
