// Loads, stores and atomics. Each must be aligned to its size, and lie within one allocation or variable.
#include <string.h>

#include "races.h"

namespace emulator {
namespace {

// The running kernel's variables.
struct Storage {
  std::vector<u8> values;
  History history;
};
std::vector<Storage> variables;

// A Region is the allocation or variable that is nearest to an address.
struct Region {
  Span span;
  const void* data = nullptr;
  History* history = nullptr;
  u64 lane_pitch = 0;
  const char* name = "an allocation";
};

Region region_near(const Warp& warp, u64 address, Access access) {
  Space space = Space(address >> space_shift);
  if (space == Space::global) {
    Span span = allocation_near(address);
    return {span, reinterpret_cast<void*>(span.start), span.size ? &history_of(span.start) : nullptr};
  }
  u64 frame = running.kernel->local_bytes, number = (address - window(space)) >> Variable::shift;
  if (space == Space::local) return {{window(space), frame}, warp.local, nullptr, frame, "local memory"};
  if (number >= variables.size() || (space == Space::constant && access != load)) return {};
  const Variable& variable = running.kernel->variables[number];
  Storage& storage = variables[number];
  return {variable.span, storage.values.data(), space == Space::shared ? &storage.history : nullptr, 0,
          variable.name.c_str()};
}

Fault refusal(const Region& near, u64 address, unsigned bytes, Access access) {
  if (near.span.size == 0) {
    return make_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s of %u bytes at %#zx, which is not device memory", verbs[access],
                      bytes, address);
  }
  if (address % bytes)
    return make_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned %s of %u bytes", verbs[access], bytes);
  return make_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s of %u bytes at offset %zd, outside %.200s of %zu", verbs[access],
                    bytes, address - near.span.start, near.name, near.span.size);
}

// Places are where an instruction's lanes point in the host's memory. The idle ones point at a spare place.
struct Places {
  alignas(64) uintptr_t of[warp_size];
  u32 in_global = 0;

  Places(const Warp& warp, const Instruction& in, unsigned element_bytes, Access access);

  template <class T>
  T get(unsigned lane, unsigned element = 0) const {
    T value;
    memcpy(&value, reinterpret_cast<T*>(of[lane]) + element, sizeof value);
    return value;
  }

  template <class T>
  void set(unsigned lane, unsigned element, T value) const {
    memcpy(reinterpret_cast<T*>(of[lane]) + element, &value, sizeof value);
  }
};

Places::Places(const Warp& warp, const Instruction& in, unsigned element_bytes, Access access) {
  static u64 spare[4];
  const u64 bytes = element_bytes * in.elements;
  const u64 base = in.space == Space::constant ? 0 : window(in.space);  // a constant's address is always generic
  alignas(64) u64 addresses[warp_size], offsets[warp_size];
  auto narrow = warp.read<u32>(in.operands[0]);
  auto wide = warp.read<u64>(in.operands[0]);
  for (unsigned lane = 0; lane < warp_size; lane++) {
    addresses[lane] = base + (in.short_address ? u32(narrow[lane] + in.number) : wide[lane] + in.number);
    of[lane] = reinterpret_cast<uintptr_t>(spare);
  }
  // Nearly always one region serves all the lanes.
  for (u32 left = warp.active, inside; left; left &= ~inside) {
    unsigned first = std::countr_zero(left);
    Space space = Space(addresses[first] >> space_shift);
    bool in_its_space = in.space == Space::generic || in.space == space || space == Space::constant;
    const Region region = in_its_space ? region_near(warp, addresses[first], access) : Region{};
    const u64 starts = region.span.size < bytes ? 0 : region.span.size - bytes + 1;
    for (unsigned lane = 0; lane < warp_size; lane++) offsets[lane] = addresses[lane] - region.span.start;
    inside = left & lanes_where([&](u32 lane) { return (offsets[lane] < starts) & !(addresses[lane] & (bytes - 1)); });
    if (!(inside >> first & 1)) fail(warp, first, refusal(region, addresses[first], bytes, access));
    for (u64 lane = 0; lane < warp_size; lane++) {
      uintptr_t place = reinterpret_cast<uintptr_t>(region.data) + lane * region.lane_pitch + offsets[lane];
      of[lane] = u64(inside) >> lane & 1 ? place : of[lane];
    }
    if (space == Space::global) in_global |= inside;
    if (region.history) region.history->note(warp, inside, offsets, bytes, access);
  }
}

template <class T>
void read(Warp& warp, const Instruction& in) {
  Places places(warp, in, sizeof(T), load);
  for (unsigned i = 0; i < in.elements; i++) {
    warp.write(in.operands[1 + i], [&](unsigned lane) { return places.get<T>(lane, i); });
  }
}

template <class T>
void read_argument(Warp& warp, const Instruction& in) {
  for (unsigned i = 0; i < in.elements; i++) {
    T value;
    memcpy(&value, reinterpret_cast<const char*>(running.arguments) + in.number + i * sizeof value, sizeof value);
    warp.write(in.operands[1 + i], [=](unsigned) { return value; });
  }
}

template <class T>
void write(Warp& warp, const Instruction& in) {
  Places places(warp, in, sizeof(T), store);
  for (unsigned i = 0; i < in.elements; i++) {
    auto values = warp.read<T>(in.operands[1 + i]);
    for (unsigned lane = 0; lane < warp_size; lane++) places.set(lane, i, values[lane]);
  }
}

// The lanes take their turns in no fixed order.
template <class T, class F>
void update(Warp& warp, const Instruction& in) {
  Places places(warp, in, sizeof(T), atomic);
  auto b = warp.read<T>(in.operands[2]), c = warp.read<T>(in.operands[3]);
  T old[warp_size];
  for (unsigned turn = 0, order = random() % warp_size; turn < warp_size; turn++) {
    unsigned lane = turn ^ order;
    T a = old[lane] = places.get<T>(lane), updated = F{}(a, b[lane], c[lane]);
    if constexpr (std::is_same_v<T, float>) {
      // atom.add.f32 flushes subnormals in global memory, and keeps them in shared memory.
      if (places.in_global >> lane & 1) updated = flushed(flushed(a) + flushed(b[lane]));
    }
    places.set(lane, 0, updated);
  }
  warp.write(in.operands[1], [&](unsigned lane) { return old[lane]; });
}

template <class T>
void define_for(Operations& all) {
  constexpr auto type = Operation::type<T>;
  using Moved = std::conditional_t<std::is_integral_v<T>, T, Bits<T>>;
  all["ld" + suffix<T>()] = {read<Moved>, {type}};
  all["argument" + suffix<T>()] = {read_argument<Moved>, {type}};
  all["st" + suffix<T>()] = {write<std::make_unsigned_t<Moved>>, {type}};
  if constexpr (sizeof(T) >= 4) {
    auto define = [&]<class F>(std::string name, F) { all["atom." + name + suffix<T>()] = {update<T, F>, {type}}; };
    define("add", [](T a, T b, T) { return a + b; });
    if constexpr (std::is_integral_v<T>) {
      define("min", [](T a, T b, T) { return a < b ? a : b; });
      define("max", [](T a, T b, T) { return a > b ? a : b; });
    }
    if constexpr (std::is_unsigned_v<T>) {
      define("and", [](T a, T b, T) { return a & b; });
      define("or", [](T a, T b, T) { return a | b; });
      define("xor", [](T a, T b, T) { return a ^ b; });
      define("exch", [](T, T b, T) { return b; });
      define("cas", [](T a, T b, T c) { return a == b ? c : a; });
      define("inc", [](T a, T b, T) { return a >= b ? 0 : a + 1; });
      define("dec", [](T a, T b, T) { return a == 0 || a > b ? b : a - 1; });
    }
  }
}

template <class... T>
void define_for_each(Operations& all) {
  (define_for<T>(all), ...);
}

}  // namespace

void load_variables(const Kernel& kernel) {
  variables.clear();
  for (const Variable& variable : kernel.variables) {
    variables.push_back({variable.values, History(variable.span.size, Space::shared)});
  }
}

void define_accesses(Operations& all) {
  define_for_each<int8_t, int16_t, int32_t, int64_t, u8, u16, u32, u64, float, double>(all);
  all["membar.gl"] = all["membar.sys"] = {[](Warp&, const Instruction&) { note_fence(); }, {}};
  all["membar.cta"] = {[](Warp&, const Instruction&) {}, {}};
}

}  // namespace emulator
