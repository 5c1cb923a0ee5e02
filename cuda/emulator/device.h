// The part of the CUDA language that our kernels use, for the host's compiler.
// The build puts this file in front of each .cu source.
//
// A kernel becomes a function that the emulator calls once for each thread.
// Shared memory becomes static memory, since blocks run one at a time. The
// sources are compiled with -fsanitize=thread but linked without its run time,
// so that every load and store calls a hook in access.cc.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>
#include <utility>

#include "hooks.h"

#define __device__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __shared__ static

#define threadIdx (emulator::thread_index())
#define blockIdx (emulator::block_index())
#define blockDim (emulator::block_size())
#define gridDim (emulator::grid_size())
#define __syncthreads() emulator::barrier(__LINE__)

#define KERNEL(name, ...)                                                                             \
  static void name(__VA_ARGS__);                                                                      \
  __attribute__((constructor)) static void declare_##name() { emulator::declare<name>(#name, name); } \
  static void name(__VA_ARGS__)

#define UNWATCHED __attribute__((no_sanitize_thread))

namespace emulator {

template <class To, class From>
To bits_as(From from) {
  To to{};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <class T>
constexpr Parameter parameter_of() {
  static_assert(std::is_scalar_v<T> && sizeof(T) == 8, "cu passes exactly 8 bytes for each parameter");
  return std::is_pointer_v<T> ? Parameter::pointer : std::is_integral_v<T> ? Parameter::integer : Parameter::real;
}

template <class... P, size_t... I>
UNWATCHED void call(void (*kernel)(P...), const uint64_t* words, std::index_sequence<I...>) {
  kernel(__builtin_bit_cast(P, words[I])...);
}

template <auto kernel, class... P>
void declare(const char* name, void (*)(P...)) {
  static constexpr Parameter parameters[] = {parameter_of<P>()...};
  add_kernel(name, parameters, sizeof...(P),
             [](const uint64_t* words) { call(kernel, words, std::index_sequence_for<P...>()); });
}

// No other thread runs between the load and the store.
template <class T, class F>
UNWATCHED T update(T* address, T value, F combine) {
  check_atomic(address, sizeof(T));
  T old = *address;
  *address = combine(old, value);
  return old;
}

// The host's compiler fuses multiply-adds, as nvcc does, but not through this.
template <class T>
T rounded(T x) {
  asm("" : "+x"(x));
  return x;
}

}  // namespace emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  return emulator::bits_as<T>(emulator::shuffle(mask, emulator::bits_as<uint64_t>(value), lane % 32));
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta) {
  unsigned lane = emulator::lane();
  return __shfl_sync(mask, value, lane + delta < 32 ? lane + delta : lane);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta) {
  unsigned lane = emulator::lane();
  return __shfl_sync(mask, value, lane >= delta ? lane - delta : lane);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, emulator::lane() ^ flip);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) { return emulator::ballot(mask, vote); }

template <class T>
T atomicAdd(T* address, T value) {
  return emulator::update(address, value, [](T a, T b) { return a + b; });
}

inline unsigned atomicOr(unsigned* address, unsigned value) {
  return emulator::update(address, value, [](unsigned a, unsigned b) { return a | b; });
}

inline unsigned atomicMax(unsigned* address, unsigned value) {
  return emulator::update(address, value, [](unsigned a, unsigned b) { return a > b ? a : b; });
}

inline long long __double_as_longlong(double x) { return emulator::bits_as<long long>(x); }

inline int __float_as_int(float x) { return emulator::bits_as<int>(x); }
inline float __int_as_float(int x) { return emulator::bits_as<float>(x); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) >> (shift < 32 ? shift : 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned word = 0;
  for (int i = 0; i < 4; i++) word |= ((uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return word;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }

inline float __fadd_rn(float a, float b) { return emulator::rounded(a) + emulator::rounded(b); }
inline double __dadd_rn(double a, double b) { return emulator::rounded(a) + emulator::rounded(b); }
inline float __fmul_rn(float a, float b) { return emulator::rounded(a * b); }
inline double __dmul_rn(double a, double b) { return emulator::rounded(a * b); }

inline void sincospi(double x, double* sine, double* cosine) {
  long double turn = fmod(x, 2.0) * M_PIl;
  bool right_angle = 2 * x == rint(2 * x);  // CUDA's is exact there
  *sine = right_angle ? rintl(sinl(turn)) : sinl(turn);
  *cosine = right_angle ? rintl(cosl(turn)) : cosl(turn);
}

template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
T max(T a, T b) {
  return a > b ? a : b;
}
