// Kernels with which the emulator's tests probe it. Several are wrong on purpose.
#include <cuda_fp16.h>

#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)

// Records the order in which threads run: out[0] counts, and the ids follow.
KERNEL(order, unsigned* out, long long) { out[1 + atomicAdd(out, 1u)] = blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(add_atomically, unsigned* out, long long) { atomicAdd(out, 1u); }
KERNEL(add_plainly, unsigned* out, long long) { *out += 1; }

// Each thread writes 5 words, on what it learns from its warp.
KERNEL(exchange, unsigned* out, long long) {
  unsigned id = threadIdx.x, *own = out + 5 * id;
  own[0] = __shfl_sync(~0u, id, 3);
  own[1] = __shfl_down_sync(~0u, id, 4);
  own[2] = __shfl_up_sync(~0u, id, 4);
  own[3] = __shfl_xor_sync(~0u, id, 1);
  own[4] = id % 2 ? __ballot_sync(0xaaaaaaaa, id < 8) : __ballot_sync(0x55555555, true);
}

KERNEL(reverse, unsigned* out, long long synchronise) {
  __shared__ unsigned ids[64];
  ids[threadIdx.x] = threadIdx.x;
  if (synchronise) __syncthreads();
  out[threadIdx.x] = ids[blockDim.x - 1 - threadIdx.x];
}

// Only block 0 fills its shared memory.
KERNEL(stale_shared, unsigned* out, long long) {
  __shared__ unsigned value;
  if (blockIdx.x == 0 && threadIdx.x == 0) value = *out;
  __syncthreads();
  out[1 + blockIdx.x] = value;
}

KERNEL(partial_barrier, unsigned* out, long long threads) {
  if (threadIdx.x < threads) __syncthreads();
}

KERNEL(partial_vote, unsigned* out, long long) {
  if (threadIdx.x > 0) __ballot_sync(~0u, true);
  __syncthreads();
}

KERNEL(read_at, unsigned* out, long long bytes) {
  *out = *reinterpret_cast<unsigned*>(reinterpret_cast<char*>(out) + bytes);
}
KERNEL(write_at, unsigned* out, long long i) { out[i] = 1; }

KERNEL(read_vector_at, unsigned* out, long long i) {
  const uint2 pair = *reinterpret_cast<uint2*>(out + i);
  *out = pair.x + pair.y;
}

KERNEL(overrun_shared, unsigned* out, long long i) {
  __shared__ volatile unsigned first[4], second[4];
  first[i] = second[i % 4] = 1;
}

KERNEL(overrun_local, unsigned* out, long long i) {
  volatile unsigned own[8];
  for (int k = 0; k < 8; k++) own[(k + *out) % 8] = k;
  *out = own[i];
}

KERNEL(two_barriers, unsigned* out, long long) {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 0; // one");
  } else {
    asm volatile("bar.sync 0; // another");
  }
}

KERNEL(stray_lane, unsigned* out, long long) { __ballot_sync(1, true); }

KERNEL(__launch_bounds__(32) one_warp, unsigned* out, long long) {}

KERNEL(unknown, unsigned* out, long long) { asm volatile("pmevent 1;"); }

// Block 0 writes what block 1 reads.
KERNEL(hand_over, unsigned* out, long long) { out[blockIdx.x] = blockIdx.x ? out[0] : 1; }

KERNEL(clear_and_add, unsigned* out, long long) {
  if (blockIdx.x == 0) *out = 0;
  __syncthreads();
  atomicAdd(out, 1u);
}

// Each block has a byte, unless the pitch is 0.
KERNEL(own_byte, unsigned char* out, long long pitch) { out[blockIdx.x * pitch] = 1; }

// The block that comes last sums what all have written.
KERNEL(last_sums, volatile unsigned* out, long long fence) {
  out[2 + blockIdx.x] = 5;
  if (fence) __threadfence();
  if (atomicAdd(const_cast<unsigned*>(out), 1u) == 1) out[1] = out[2] + out[3];
}

// Neighbouring lanes swap, as if a warp kept in step.
KERNEL(swap_in_warp, unsigned* out, long long synchronise) {
  __shared__ volatile unsigned ids[32];
  ids[threadIdx.x] = threadIdx.x;
  if (synchronise) __syncwarp();
  out[threadIdx.x] = ids[threadIdx.x ^ 1];
}

// Each thread spins until the one after it has had its turn.
KERNEL(take_turns, unsigned* out, long long) {
  while (atomicAdd(out, 0u) != blockDim.x - 1 - threadIdx.x) continue;
  atomicAdd(out, 1u);
}

KERNEL(count_at_barrier, unsigned* out, long long) {
  const unsigned odd = __syncthreads_count(threadIdx.x % 2), all = __syncthreads_and(threadIdx.x > 0);
  if (threadIdx.x == 0) out[0] = odd, out[1] = all;
}

KERNEL(add_subnormals, float* out, long long bits) {
  __shared__ float sum;
  const float term = __int_as_float(bits);
  sum = 0;
  atomicAdd(&sum, term), atomicAdd(out, term);
  out[1] = sum;
}

KERNEL(convert, unsigned* out, long long bits) {
  const float x = __int_as_float(bits);
  out[0] = __float2int_rz(x), out[1] = __float2uint_rn(x), out[2] = __float2ll_rd(x) >> 32;
  out[3] = __half_as_ushort(__float2half_rn(x)), out[4] = __float_as_uint(__saturatef(x));
}

KERNEL(integers, unsigned* out, long long n) {
  const unsigned a = n, b = n >> 32;
  unsigned field;
  asm("bfe.s32 %0, %1, 4, 8;" : "=r"(field) : "r"(a));
  const unsigned results[] = {__umulhi(a, b),
                              unsigned(__mulhi(a, b)),
                              unsigned(__umul64hi(n, n)),
                              __brev(a),
                              unsigned(__clz(b)),
                              __byte_perm(a, b, 0x4321),
                              __funnelshift_l(a, b, 4),
                              field,
                              unsigned(short(a) / short(b)),
                              __float_as_uint(__uint2float_rz(a))};
  for (unsigned result : results) *out++ = result;
}

__device__ __noinline__ float2 sine_and_cosine(float x) { return {sinf(x), cosf(x)}; }

// The maths library's routines bring their tables, local memory, carries and directed roundings.
KERNEL(functions, float* out, long long bits) {
  const float x = __int_as_float(bits);
  const float2 far = sine_and_cosine(x * 0x1p40f);
  const float results[] = {erff(x),
                           rsqrtf(x),
                           exp2f(x),
                           __log2f(x),
                           tanhf(x),
                           powf(x, x),
                           log1pf(x),
                           far.x,
                           far.y,
                           float(erf(double(x))),
                           float(rsqrt(double(x))),
                           float(sin(x * 0x1p40)),
                           float(pow(double(x), 0.3))};
  for (float result : results) *out++ = result;
}
