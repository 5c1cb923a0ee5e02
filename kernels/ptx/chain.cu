// A chain of elementwise functions in one pass, and the softmax and ranks of lines.
#include "axes.cuh"
#include "formulas.cuh"

// The limits are those of Chain in package internal/cpu/array.
constexpr int most_operands = 8, most_steps = 16, most_rows = 16;

template <class T>
struct Program {
  struct {
    const T* data;  // null for a number
    double number;
    Axes axes;
  } operands[most_operands];
  u64 steps[most_steps];  // the function in the high word, and the rows to, a and b in the low bytes
};

// The program and the rows are in shared memory, as registers cannot be indexed.
template <class T>
INLINE void chain(i64 count, T* out, int operands, int steps, const Program<T>& given) {
  __shared__ Program<T> program;
  __shared__ T rows[most_rows][block_threads];
  if (threadIdx.x == 0) program = given;
  __syncthreads();
  for_each_index(count, [&](i64 i) {
#pragma unroll 1
    for (int k = 0; k < operands; k++) {
      const auto& operand = program.operands[k];
      rows[k][threadIdx.x] = operand.data ? operand.data[operand.axes.offset(i)] : T(operand.number);
    }
    T value = 0;
#pragma unroll 1
    for (int k = 0; k < steps; k++) {
      const u64 step = program.steps[k];
      value = apply(u32(step >> 32), rows[u8(step >> 8)][threadIdx.x], rows[u8(step)][threadIdx.x]);
      rows[u8(step >> 16)][threadIdx.x] = value;
    }
    out[i] = value;
  });
}

// So many neighbouring lanes share a line. Whole warps go round the loop together, for their exchanges.
template <class T>
INLINE void softmax(i64 lines, i64 length, i64 inner, int lanes, T* y, const T* x) {
  for_each_index((lines * lanes + warp_threads - 1) / warp_threads * warp_threads, [&](i64 thread) {
    const i64 line = thread / lanes, first = line / inner * length * inner + line % inner;
    const i64 start = first + thread % lanes * inner, end = line < lines ? first + length * inner : 0;
    T top = -INFINITY;
    for (i64 at = start; at < end; at += lanes * inner) top = fmax(top, x[at]);  // a NaN spoils the sum instead
    for (int gap = lanes / 2; gap > 0; gap /= 2) top = fmax(top, __shfl_xor_sync(whole_warp, top, gap));
    double sum = 0;
#pragma unroll 1
    for (i64 at = start; at < end; at += lanes * inner) sum += y[at] = exp(x[at] - top);
    for (int gap = lanes / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(whole_warp, sum, gap);
    const T factor = 1 / sum;
    for (i64 at = start; at < end; at += lanes * inner) y[at] *= factor;
  });
}

// Each element counts those of its row that come before it, until they are too many.
template <class T>
INLINE void rank(i64 count, i64 length, i64 kept, bool least, i64* indices, const T* x) {
  for_each_index(count, [&](i64 at) {
    const i64 row = at / length, own = at % length;
    const T value = x[at];
    i64 ahead = 0;
    for (i64 i = 0; i < length && ahead < kept; i++) {
      const T other = x[row * length + i], high = least ? value : other, low = least ? other : value;
      const bool equal = high == low || (high != high && low != low);
      ahead += equal ? i < own : high > low || high != high;
    }
    if (ahead < kept) indices[row * kept + ahead] = own;
  });
}

#define EIGHT(M, a, b) M(a##0, b), M(a##1, b), M(a##2, b), M(a##3, b), M(a##4, b), M(a##5, b), M(a##6, b), M(a##7, b)
#define OPERAND(a, T) const T *a, double a##_number, AXES(a##_axes)
#define OPERAND_OF(a, T) {a, a##_number, AXES_OF(a##_axes)}
#define STEP(a, T) u64 a
#define STEP_OF(a, T) a

#define CHAIN(T, F)                                                                                              \
  KERNEL(chain_##F, i64 count, T* out, i64 operands, i64 steps, EIGHT(OPERAND, o, T), EIGHT(STEP, s0, T),        \
         EIGHT(STEP, s1, T)) {                                                                                   \
    chain<T>(count, out, operands, steps,                                                                        \
             {{EIGHT(OPERAND_OF, o, T)}, {EIGHT(STEP_OF, s0, T), EIGHT(STEP_OF, s1, T)}});                       \
  }                                                                                                              \
  KERNEL(softmax_##F, i64 lines, i64 length, i64 inner, i64 lanes, T* y, const T* x) {                           \
    softmax(lines, length, inner, lanes, y, x);                                                                  \
  }                                                                                                              \
  KERNEL(rank_##F, i64 count, i64 length, i64 kept, i64 least, i64* indices, const T* x) {                       \
    rank(count, length, kept, least, indices, x);                                                                \
  }
CHAIN(float, f32)
CHAIN(double, f64)
