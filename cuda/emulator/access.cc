// Every load and store of a kernel comes here first, through the calls that
// -fsanitize=thread inserts.
#include "emulator.h"

namespace emulator {
namespace {

enum Access { load, store, atomic };
const char* const verbs[] = {"read", "write", "atomic update"};

// A Touch is the latest access of one kind to a word of shared memory.
struct Touch {
  uint64_t phase;
  unsigned thread;
};
constexpr unsigned several = ~0u;

struct Word {
  Touch last[3];
};
std::vector<Word> shared_words;

// Two threads race if no barrier parts their accesses to a word, unless both
// only read it or both use atomics. That holds in whichever order they ran.
void check_shared(uintptr_t offset, size_t size, Access access) {
  size_t end = (offset + size + 3) / 4;
  if (shared_words.size() < end) shared_words.resize(end);
  for (size_t i = offset / 4; i < end; i++) {
    Touch* last = shared_words[i].last;
    for (Access other : {load, store, atomic}) {
      bool conflict = access == store || other != access;
      if (conflict && last[other].phase == running.phase && last[other].thread != running.thread) {
        fail(make_fault(CUDA_ERROR_LAUNCH_FAILED,
                        "race in shared memory: no __syncthreads between this %s and another thread's %s",
                        verbs[access], verbs[other]));
      }
    }
    // The later words of a struct may be padding.
    if (i == offset / 4 && access != store && last[store].phase < running.first_phase) {
      fail(make_fault(CUDA_ERROR_LAUNCH_FAILED, "race in shared memory: %s of a word that this block has not written",
                      verbs[access]));
    }
    bool joins = last[access].phase == running.phase && last[access].thread != running.thread;
    last[access] = {running.phase, joins ? several : running.thread};
  }
}

// only_read says that several threads have read each of some words since the last barrier. None
// can have written them without a fault, so one more read needs no check.
[[gnu::always_inline]] inline bool only_read(size_t word, size_t count) {
  if (word + count > shared_words.size()) return false;
  for (size_t i = word; i < word + count; i++) {
    const Touch& last = shared_words[i].last[load];
    if (last.phase != running.phase || last.thread != several) return false;
  }
  return true;
}

[[noreturn]] void refuse(uintptr_t address, size_t size, Access access) {
  Span near = allocation_near(address);
  if (near.size == 0) {
    fail(make_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s of %zu bytes at %#zx, which is not device memory", verbs[access],
                    size, address));
  }
  fail(make_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s of %zu bytes at offset %zd, outside an allocation of %zu",
                  verbs[access], size, address - near.start, near.size));
}

[[gnu::always_inline]] inline void check(const void* pointer, size_t size, size_t alignment, Access access) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  if (running.stack.holds(address, size) || !running.kernel) return;
  if (address % alignment) {
    fail(make_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned %s of %zu bytes", verbs[access], size));
  }
  const Kernel& kernel = *running.kernel;
  if (kernel.shared.holds(address, size)) {
    uintptr_t offset = address - (kernel.shared.start & ~uintptr_t(3));
    if (access != load || size % 4 != 0 || !only_read(offset / 4, size / 4)) check_shared(offset, size, access);
  } else if (allocation_near(address).holds(address, size)) {
    // Others may come between a load and a store, so that a missing atomic loses updates.
    if (access == store && random() % 8 == 0) yield();
  } else if (access != load || !kernel.constants.holds(address, size)) {
    refuse(address, size, access);
  }
}

}  // namespace

void check_atomic(const void* address, size_t size) { check(address, size, size, atomic); }

// Structs are copied in wider pieces than their members, which alone are aligned.
#define HOOKS(size)                                                                         \
  extern "C" void __tsan_read##size(void* p) { check(p, size, size < 4 ? size : 4, load); } \
  extern "C" void __tsan_write##size(void* p) { check(p, size, size < 4 ? size : 4, store); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
extern "C" void __tsan_read_range(void* p, size_t size) { check(p, size, 1, load); }
extern "C" void __tsan_write_range(void* p, size_t size) { check(p, size, 1, store); }
extern "C" void __tsan_init() {}

}  // namespace emulator
