// Blocks run one at a time, and a block's warps take turns, both in a random order.
//
// The lanes of a warp that a branch has parted go on as separate paths. The hindmost runs first, so
// that they meet again as soon as they can. But none waits for another unless the PTX says so.
#include <algorithm>
#include <numeric>
#include <utility>

#include "races.h"

namespace emulator {

Running running;
emulator_profile* profile;

namespace {

constexpr int loops_in_a_turn = 1 << 12;

struct alignas(64) Line {
  char bytes[64];
};

Dim unflatten(u64 i, Dim size) {
  return {unsigned(i % size.x), unsigned(i / size.x % size.y), unsigned(i / size.x / size.y)};
}

template <class T>
T take_any(std::vector<T>& items) {
  std::swap(items[random() % items.size()], items.back());
  T item = items.back();
  items.pop_back();
  return item;
}

// add keeps the paths in order, with the hindmost last.
void add(std::vector<Path>& paths, Path path) {
  auto place = paths.end();
  while (place != paths.begin() && place[-1].at < path.at) place--;
  if (place != paths.begin() && place[-1].at == path.at) {
    place[-1].lanes |= path.lanes;
  } else {
    paths.insert(place, path);
  }
}

void activate(Warp& warp, u32 lanes) {
  if (lanes == warp.active) return;
  warp.active = lanes;
  for (u32 lane = 0; lane < warp_size; lane++) warp.narrow_enabled[lane] = -(lanes >> lane & 1);
  for (u32 lane = 0; lane < warp_size; lane++) warp.wide_enabled[lane] = int32_t(warp.narrow_enabled[lane]);
}

void set_special(Warp& warp, int first, unsigned lane, Dim d) {
  for (unsigned value : {d.x, d.y, d.z}) warp.words<u32>(first++ * wide_bytes)[lane] = value;
}

class Launch {
 public:
  Launch(const Kernel&, Dim grid, Dim block);
  void run_block(Dim index);
  u32 line() const { return current->line; }

 private:
  u32 lanes_of(const Warp& warp) const {
    return ~0u >> (warp_size - std::min(warp_size, running.threads - warp.index * warp_size));
  }
  void start_all(u32 at);
  void take_turn(Warp&);
  void advance(Warp&, Path, u32 limit);
  bool gather(Warp&, const Instruction&, u32 at);
  void arrive(Warp&, u32 at);
  void leave(Warp&);

  const Instruction *code, *current = code;
  std::vector<Warp> warps;
  std::vector<Warp*> ready;
  unsigned arrived = 0;  // threads, at the barrier
  u32 barrier = 0;
  int loops_left = 0;
  u64 multiply_adds = 0, barriers = 0;
};

Launch::Launch(const Kernel& kernel, Dim grid, Dim block)
    : code(kernel.code.data()), warps((running.threads + warp_size - 1) / warp_size) {
  static std::vector<Line> memory;
  size_t lines = (kernel.register_bytes + warp_size * kernel.local_bytes) / sizeof(Line) + 1;
  if (memory.size() < lines * warps.size()) memory.resize(lines * warps.size());
  for (unsigned i = 0; i < warps.size(); i++) {
    Warp& warp = warps[i];
    warp.index = i, warp.registers = memory[i * lines].bytes, warp.local = warp.registers + kernel.register_bytes;
    std::fill_n(warp.local, warp_size * kernel.local_bytes, 0x7e);  // huge as any type, like fresh device memory
    for (auto [place, wide, value] : kernel.constants) {
      wide ? void(std::fill_n(warp.words<u64>(place), warp_size, value))
           : void(std::fill_n(warp.words<u32>(place), warp_size, value));
    }
    for (unsigned lane = 0; lane < warp_size; lane++) {
      set_special(warp, tid, lane, unflatten(i * warp_size + lane, block));
      set_special(warp, ntid, lane, block);
      set_special(warp, nctaid, lane, grid);
      warp.words<u32>(laneid * wide_bytes)[lane] = lane;
    }
  }
}

void Launch::start_all(u32 at) {
  u32 phase = begin_block_phase();
  arrived = 0, running.tally = std::exchange(running.votes, 0);
  for (Warp& warp : warps) {
    warp.phase = phase, warp.alive = lanes_of(warp);
    warp.ready.push_back({at, warp.alive});
    ready.push_back(&warp);
  }
}

void Launch::run_block(Dim index) {
  begin_block();
  for (Warp& warp : warps) {
    for (unsigned lane = 0; lane < warp_size; lane++) set_special(warp, ctaid, lane, index);
  }
  for (start_all(0); !ready.empty();) {
    take_turn(*take_any(ready));
    if (arrived == running.threads) barriers++, start_all(barrier + 1);
  }
  for (Warp& warp : warps) {
    if (warp.waiting.empty()) continue;
    current = code + warp.waiting[0].at;
    fail(warp, std::countr_zero(warp.waiting[0].lanes),
         {CUDA_ERROR_LAUNCH_FAILED, "deadlock at a warp exchange that not all threads reach"});
  }
  for (Warp& warp : warps) {
    if (!warp.alive) continue;
    current = code + barrier;
    fail(warp, std::countr_zero(warp.alive),
         {CUDA_ERROR_LAUNCH_FAILED, "deadlock at a __syncthreads that not all threads reach"});
  }
  if (!profile) return;
  profile->blocks++;
  profile->multiply_adds += std::exchange(multiply_adds, 0), profile->barriers += std::exchange(barriers, 0);
  for (Warp& warp : warps) {
    profile->longest_warp = std::max<long>(profile->longest_warp, warp.executed);
    profile->instructions += std::exchange(warp.executed, 0);
  }
}

// A turn begins with any path, and is cut short in a long loop, so a thread may spin until another acts.
void Launch::take_turn(Warp& warp) {
  loops_left = loops_in_a_turn;
  for (size_t i = random() % warp.ready.size(); !warp.ready.empty() && loops_left > 0; i = warp.ready.size() - 1) {
    Path path = warp.ready[i];
    warp.ready.erase(warp.ready.begin() + i);
    advance(warp, path, i > 0 ? warp.ready[i - 1].at : ~0u);
  }
  if (!warp.ready.empty()) ready.push_back(&warp);
}

// advance runs a path until it parts, waits, ends, or reaches the limit, where the next path is.
void Launch::advance(Warp& warp, Path path, u32 limit) {
  activate(warp, path.lanes);
  u32 at = path.at;
  while (at < limit) {
    const Instruction& in = *(current = code + at);
    warp.executed += in.counted, multiply_adds += in.multiplies_and_adds;
    if (in.flow == Flow::next) [[likely]] {
      in.action(warp, in), at++;
      continue;
    }
    if (in.flow == Flow::barrier) return arrive(warp, at);
    if (in.flow == Flow::exit) return leave(warp);
    if (in.flow == Flow::exchange) {
      if (!gather(warp, in, at)) return;
      in.action(warp, in), at++;
      continue;
    }
    u32 jumping = warp.active;
    if (in.flow != Flow::jump) {
      auto condition = warp.read<bool>(in.operands[0]);
      u32 holds = lanes_where([=](u32 lane) { return condition[lane]; });
      jumping &= in.flow == Flow::jump_if ? holds : ~holds;
    }
    if (jumping == 0) {
      at++;
      continue;
    }
    loops_left -= in.number <= at;
    if (jumping != warp.active) {
      add(warp.ready, {u32(in.number), jumping});
      return add(warp.ready, {at + 1, warp.active & ~jumping});
    }
    at = in.number;
    if (loops_left <= 0) break;
  }
  add(warp.ready, {at, warp.active});
}

// gather activates the lanes that wait at an exchange too, and says whether all that it needs are there.
// Before sm_70 they must meet at one and the same instruction.
bool Launch::gather(Warp& warp, const Instruction& in, u32 at) {
  auto earlier = std::find_if(warp.waiting.begin(), warp.waiting.end(), [=](Path path) { return path.at == at; });
  if (earlier != warp.waiting.end()) activate(warp, warp.active | earlier->lanes), warp.waiting.erase(earlier);
  auto masks = warp.read<u32>(in.operands[0]);
  if (u32 strays = warp.active & ~lanes_where([=](u32 lane) { return masks[lane] >> lane & 1; })) {
    unsigned lane = std::countr_zero(strays);
    fail(warp, lane, make_fault(CUDA_ERROR_LAUNCH_FAILED, "the mask %#x leaves out the calling lane", masks[lane]));
  }
  u32 absent = warp.alive & ~warp.active;
  if (!absent) return true;
  u32 held = warp.active & lanes_where([=](u32 lane) { return (masks[lane] & absent) != 0; });
  if (held) warp.waiting.push_back({at, held});
  activate(warp, warp.active & ~held);
  return warp.active != 0;
}

void Launch::arrive(Warp& warp, u32 at) {
  if (arrived && at != barrier) {
    fail(warp, std::countr_zero(warp.active),
         make_fault(CUDA_ERROR_LAUNCH_FAILED, "others wait at the __syncthreads of line %u", code[barrier].line));
  }
  barrier = at, arrived += std::popcount(warp.active);
}

// An exchange does not wait for lanes that have ended.
void Launch::leave(Warp& warp) {
  warp.alive &= ~warp.active;
  for (Path path : warp.waiting) add(warp.ready, path);
  warp.waiting.clear();
}

std::vector<u64> blocks_to_run(Dim grid) {
  u64 all = u64(grid.x) * grid.y * grid.z;
  std::vector<u64> blocks(profile ? std::min<u64>(all, profile->most_blocks) : all);
  for (u64 i = 0; i < blocks.size(); i++) blocks[i] = (2 * i + 1) * all / (2 * blocks.size());
  return blocks;
}

}  // namespace

void run(const Kernel& kernel, Dim grid, Dim block, const uint64_t* arguments) {
  running = {&kernel, arguments, block.x * block.y * block.z, 0, 0};
  load_variables(kernel);
  begin_launch();
  Launch launch(kernel, grid, block);
  for (auto blocks = blocks_to_run(grid); !blocks.empty();) {
    Dim index = unflatten(take_any(blocks), grid);
    try {
      launch.run_block(index);
    } catch (const ThreadFault& failed) {
      throw make_fault(failed.fault.code, "%s, line %u of its PTX, block (%u,%u,%u), thread %u: %s",
                       kernel.name.c_str(), launch.line(), index.x, index.y, index.z, failed.thread,
                       failed.fault.message.c_str());
    }
  }
}

}  // namespace emulator
