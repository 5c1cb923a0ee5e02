// Device memory is one reserved range of addresses, handed out in chunks with a
// gap around every allocation, so that a stray access lands in none.
#include <string.h>
#include <sys/mman.h>

#include <algorithm>

#include "races.h"

namespace emulator {
namespace {

constexpr size_t most_bytes = size_t(16) << 30, chunk_size = 1 << 16, chunk_count = 4 * most_bytes / chunk_size;

uintptr_t base;
Span owners[chunk_count];         // each allocation owns one chunk more at either end
History* histories[chunk_count];  // by an allocation's first chunk
size_t next_chunk, bytes_in_use;

size_t chunks_for(size_t size) { return (size + chunk_size - 1) / chunk_size + 2; }

// Addresses are reused as late as can be, which exposes a use after free.
size_t find_chunks(size_t count) {
  size_t free = 0;
  for (size_t tried = 0; tried < 2 * chunk_count; tried++, next_chunk++) {
    if (next_chunk == chunk_count) next_chunk = free = 0;
    free = owners[next_chunk].size ? 0 : free + 1;
    if (free == count) return ++next_chunk - count;
  }
  throw make_fault(CUDA_ERROR_OUT_OF_MEMORY, "no room for %zu chunks", count);
}

}  // namespace

uintptr_t map(uintptr_t at, size_t size, int protection) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  void* start = mmap(reinterpret_cast<void*>(at), size, protection, flags, -1, 0);
  if (start == MAP_FAILED) throw make_fault(CUDA_ERROR_OUT_OF_MEMORY, "the host cannot map %zu bytes", size);
  return reinterpret_cast<uintptr_t>(start);
}

size_t device_capacity() { return std::min<size_t>(setting("MEMORY", most_bytes), most_bytes); }

uintptr_t allocate(size_t size) {
  if (size == 0) throw make_fault(CUDA_ERROR_INVALID_VALUE, "an allocation of 0 bytes");
  if (size > most_bytes || size + bytes_in_use > device_capacity()) {
    throw make_fault(CUDA_ERROR_OUT_OF_MEMORY, "no room for %zu bytes", size);
  }
  if (!base) base = map(0, chunk_count * chunk_size, PROT_NONE);
  size_t first = find_chunks(chunks_for(size));
  Span span{map(base + (first + 1) * chunk_size, size, PROT_READ | PROT_WRITE), size};
  madvise(reinterpret_cast<void*>(span.start), size, MADV_HUGEPAGE);  // only to fill it faster
  std::fill_n(owners + first, chunks_for(size), span);
  histories[first + 1] = new History(size, Space::global);
  bytes_in_use += size;

  // Huge as floats of either width and as integers, so that it cannot pass for a result.
  auto* words = reinterpret_cast<uint64_t*>(span.start);
  for (uint64_t i = 0, step = random(); i < (size + 7) / 8; i++) words[i] = (i + 1) * step | 0x7e0000007e000000;
  return span.start;
}

void release(uintptr_t start) {
  Span span = allocation_near(start);
  map(span.start, span.size, PROT_NONE);
  std::fill_n(owners + (start - base) / chunk_size - 1, chunks_for(span.size), Span{});
  delete &history_of(start);
  bytes_in_use -= span.size;
}

Span allocation_near(uintptr_t address) {
  size_t chunk = (address - base) / chunk_size;
  return chunk < chunk_count ? owners[chunk] : Span{};
}

void require_device(uintptr_t address, size_t size) {
  Span span = allocation_near(address);
  if (span.size == 0) throw make_fault(CUDA_ERROR_INVALID_VALUE, "%#zx is not device memory", address);
  if (!span.holds(address, size)) {
    throw make_fault(CUDA_ERROR_INVALID_VALUE, "%zu bytes at offset %zd are outside an allocation of %zu", size,
                     address - span.start, span.size);
  }
}

size_t allocated_bytes() { return bytes_in_use; }

History& history_of(uintptr_t start) { return *histories[(start - base) / chunk_size]; }

}  // namespace emulator
