// Kernels with which the emulator's tests probe it. Several are wrong on purpose.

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
  *out = value;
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
