// Blocks run one at a time, and the threads of a block are fibres. A thread
// runs until it ends, waits or yields, and the next is drawn at random. A thread
// holds a stack only from its start to its end, so most kernels need few.
#include <stdarg.h>
#include <stdio.h>

#include <numeric>
#include <utility>

#include "emulator.h"

#if !defined(__x86_64__)
#error "the emulator switches stacks in x86-64 assembly"
#endif

// switch_stack saves the caller's place in *from, and resumes at to.
extern "C" void switch_stack(void** from, void* to);
asm(R"(
  .text
  .type switch_stack, @function
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace emulator {

Running running;

namespace {

constexpr size_t stack_size = (32 << 10) + 64;  // an odd pitch spares the cache

struct Thread {
  Dim index;
  char* stack;  // null until it starts
  void* resume;
  // Its part in a warp's exchange: mask is 0 when it is in none.
  unsigned mask, from;
  uint64_t value, result;
};
constexpr unsigned everyone = ~0u;  // the from of a ballot

struct Launch {
  Dim grid, block_size, block;
  const uint64_t* words;
  unsigned count;  // of threads in a block
  Thread threads[most_threads];
  std::vector<unsigned> ready, at_barrier;
  int barrier_line;
  unsigned alive[most_threads / warp_size], waiting[most_threads / warp_size];  // lanes, by warp
  void* scheduler;
  Fault fault;
} launch;

std::vector<char*> spare_stacks;
uint64_t random_state = 1;

Dim unflatten(uint64_t i, Dim size) {
  return {unsigned(i % size.x), unsigned(i / size.x % size.y), unsigned(i / size.x / size.y)};
}

Thread& self() { return launch.threads[running.thread]; }

void suspend() { switch_stack(&self().resume, launch.scheduler); }

// Ends the exchange among the lanes of mask, if all that are alive have come.
void try_exchange(unsigned warp, unsigned mask) {
  unsigned present = mask & launch.alive[warp], votes = 0;
  if (present & ~launch.waiting[warp]) return;
  Thread* lanes = launch.threads + warp * warp_size;
  for (unsigned i = 0; i < warp_size; i++) {
    if (!(present >> i & 1)) continue;
    if (lanes[i].mask != mask) return;
    votes |= unsigned(lanes[i].value != 0) << i;
  }
  for (unsigned i = 0; i < warp_size; i++) {
    if (!(present >> i & 1)) continue;
    Thread& t = lanes[i];
    t.result = t.from == everyone ? votes : present >> t.from & 1 ? lanes[t.from].value : random();
    t.mask = 0;
    launch.ready.push_back(warp * warp_size + i);
  }
  launch.waiting[warp] &= ~present;
}

uint64_t exchange(unsigned mask, uint64_t value, unsigned from) {
  if (!(mask >> lane() & 1))
    fail(make_fault(CUDA_ERROR_LAUNCH_FAILED, "the mask %#x leaves out the calling lane", mask));
  Thread& t = self();
  t.mask = mask, t.value = value, t.from = from;
  launch.waiting[running.thread / warp_size] |= 1u << lane();
  try_exchange(running.thread / warp_size, mask);
  suspend();
  return t.result;
}

void thread_main() {
  running.kernel->body(launch.words);
  unsigned warp = running.thread / warp_size;
  launch.alive[warp] &= ~(1u << lane());
  for (unsigned i = 0; launch.waiting[warp] && i < warp_size; i++) {
    if (unsigned mask = launch.threads[warp * warp_size + i].mask) try_exchange(warp, mask);
  }
  spare_stacks.push_back(std::exchange(self().stack, nullptr));
  suspend();
}

// Lays out a stack as if thread_main's caller had called switch_stack.
void start(Thread& t) {
  if (spare_stacks.empty()) spare_stacks.push_back(new char[stack_size]);
  t.stack = spare_stacks.back();
  spare_stacks.pop_back();
  auto* top = reinterpret_cast<void**>(t.stack + stack_size);
  top[-2] = reinterpret_cast<void*>(thread_main);
  t.resume = top - 8;
}

void run_block() {
  running.first_phase = ++running.phase;
  launch.ready.resize(launch.count);
  std::iota(launch.ready.begin(), launch.ready.end(), 0);
  for (unsigned first = 0; first < launch.count; first += warp_size) {
    unsigned lanes = launch.count - first;
    launch.alive[first / warp_size] = lanes < warp_size ? (1u << lanes) - 1 : ~0u;
    launch.waiting[first / warp_size] = 0;
  }
  while (!launch.ready.empty() && !launch.fault.code) {
    std::swap(launch.ready[(random() >> 32) * launch.ready.size() >> 32], launch.ready.back());
    running.thread = launch.ready.back();
    launch.ready.pop_back();
    Thread& t = self();
    if (!t.stack) start(t);
    running.stack = {reinterpret_cast<uintptr_t>(t.stack), stack_size};
    switch_stack(&launch.scheduler, t.resume);
  }
  for (unsigned warp = 0; warp * warp_size < launch.count && !launch.fault.code; warp++) {
    if (!launch.alive[warp]) continue;
    running.thread = warp * warp_size + __builtin_ctz(launch.alive[warp]);
    launch.fault = make_fault(CUDA_ERROR_LAUNCH_FAILED, "deadlock at a %s that not all threads reach",
                              self().mask ? "warp exchange" : "__syncthreads");
  }
}

}  // namespace

// The generator is SplitMix64.
uint64_t random() {
  uint64_t z = random_state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

void seed(uint64_t value) { random_state = value; }

Fault make_fault(CUresult code, const char* format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return {code, message};
}

void run(const Kernel& kernel, Dim grid, Dim block, const uint64_t* words) {
  launch.grid = grid, launch.block_size = block, launch.words = words;
  launch.count = block.x * block.y * block.z;
  launch.at_barrier.clear();
  for (unsigned i = 0; i < launch.count; i++) launch.threads[i] = {unflatten(i, block), nullptr, nullptr, 0, 0, 0, 0};

  std::vector<uint64_t> order(uint64_t(grid.x) * grid.y * grid.z);
  std::iota(order.begin(), order.end(), 0);
  running.kernel = &kernel;
  for (; !order.empty() && !launch.fault.code; order.pop_back()) {
    std::swap(order[random() % order.size()], order.back());
    launch.block = unflatten(order.back(), grid);
    run_block();
  }
  running.kernel = nullptr;
  if (!launch.fault.code) return;

  for (unsigned i = 0; i < launch.count; i++) {
    if (launch.threads[i].stack) spare_stacks.push_back(launch.threads[i].stack);
  }
  Fault fault = std::exchange(launch.fault, {});
  throw make_fault(fault.code, "%s, block (%u,%u,%u), thread %u: %s", kernel.name.c_str(), launch.block.x,
                   launch.block.y, launch.block.z, running.thread, fault.message.c_str());
}

void yield() {
  launch.ready.push_back(running.thread);
  suspend();
}

void fail(Fault fault) {
  launch.fault = std::move(fault);
  suspend();
  __builtin_unreachable();
}

Dim thread_index() { return self().index; }
Dim block_index() { return launch.block; }
Dim block_size() { return launch.block_size; }
Dim grid_size() { return launch.grid; }
unsigned lane() { return running.thread % warp_size; }

void barrier(int line) {
  if (!launch.at_barrier.empty() && line != launch.barrier_line) {
    fail(make_fault(CUDA_ERROR_LAUNCH_FAILED, "threads wait at the __syncthreads of lines %d and %d",
                    launch.barrier_line, line));
  }
  launch.barrier_line = line;
  launch.at_barrier.push_back(running.thread);
  if (launch.at_barrier.size() == launch.count) {
    running.phase++;
    launch.ready.swap(launch.at_barrier);
  }
  suspend();
}

uint64_t shuffle(unsigned mask, uint64_t value, unsigned from) { return exchange(mask, value, from); }
unsigned ballot(unsigned mask, bool vote) { return exchange(mask, vote, everyone); }

}  // namespace emulator
