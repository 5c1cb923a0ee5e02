#include "races.h"

#include <sys/mman.h>

#include <algorithm>

namespace emulator {
namespace {

// A stamp is a phase and who acted in it: a thread, several lanes of one warp, or several warps.
constexpr u32 who_bits = 11, several_lanes = most_threads, several_warps = (1 << who_bits) - 1;
constexpr u32 most_phases = 1 << (32 - who_bits), is_split = ~0u;
constexpr u32 stamp(u32 phase, u32 who) { return phase << who_bits | who; }

struct {
  u64 launches = 0;
  u32 era = 1;  // grows when the phases start again, which voids all stamps
  u32 now = 0;
  u32 launch = 0, block = 0, barrier = 0;  // the phases with which these began
  bool has_fenced = false, has_updated = false;
  std::vector<bool> published = std::vector<bool>(most_phases);
} clock;

}  // namespace

void begin_launch() { clock.launches++, clock.launch = clock.now + 1; }

void begin_block() {
  for (u32 phase = clock.block; phase <= clock.now; phase++) clock.published[phase] = clock.has_fenced;
  clock.has_fenced = clock.has_updated = false;
  if (clock.now > most_phases / 2) clock.era++, clock.now = 0, clock.launch = 1;
  clock.block = clock.now + 1;
}

u32 begin_block_phase() { return clock.barrier = begin_warp_phase(); }

u32 begin_warp_phase() {
  if (clock.now + 2 == most_phases) throw make_fault(CUDA_ERROR_NOT_SUPPORTED, "a block meets a million barriers");
  return ++clock.now;
}

void note_fence() { clock.has_fenced = true; }

// A Visit is one instruction's accesses.
struct History::Visit {
  const Warp& warp;
  Access access;
  bool shared;
  u32 oldest = stamp(shared ? clock.block : clock.launch, 0);  // of the stamps that matter
  u32 block = stamp(clock.block, 0), barrier = stamp(clock.barrier, 0);
  u32 by_this_warp = stamp(warp.phase, several_lanes + warp.index), by_several_warps = barrier | several_warps;

  bool is_of_this_warp(u32 earlier) const {
    u32 who = earlier & several_warps;
    return (who < several_lanes ? who / warp_size : who - several_lanes) == warp.index;
  }

  bool follows(u32 earlier, unsigned thread) const {
    if (earlier < oldest) return true;
    if (earlier < block) return clock.has_updated && clock.published[earlier >> who_bits];
    if (earlier < barrier || (earlier & several_warps) == thread) return true;
    return is_of_this_warp(earlier) && earlier < stamp(warp.phase, 0);
  }

  [[noreturn]] void report(unsigned lane, Access other, u32 earlier) const {
    const char* form = earlier < block ? "race between blocks in %s memory: this %s and another block's %s"
                                       : "race in %s memory: no __syncthreads between this %s and another thread's %s";
    fail(warp, lane,
         make_fault(CUDA_ERROR_LAUNCH_FAILED, form, shared ? "shared" : "global", verbs[access], verbs[other]));
  }

  // Where several have read, one more read can find nothing new.
  bool is_settled(u32 last_read) const { return (last_read == by_several_warps) | (last_read == by_this_warp); }

  // touch says whether the cell has been written.
  [[gnu::always_inline]] bool touch(Cell& cell, unsigned lane) const {
    unsigned thread = warp.index * warp_size + lane;
    for (Access other : {load, store, atomic}) {
      if ((access == store || other != access) && !follows(cell.last[other], thread))
        report(lane, other, cell.last[other]);
    }
    u32& last = cell.last[access];
    if (follows(last, thread)) {
      last = stamp(warp.phase, thread);
    } else if (last >= block) {
      last = is_of_this_warp(last) ? by_this_warp : by_several_warps;
    }
    return cell.last[store] >= oldest;
  }
};

// Of many cells, the host backs only the pages that are touched.
History::Cells History::blank_cells(size_t count) {
  size_t bytes = count * sizeof(Cell);
  if (bytes < 1 << 20) return Cells(new Cell[count](), {0});
  return Cells(reinterpret_cast<Cell*>(map(0, bytes, PROT_READ | PROT_WRITE)), {bytes});
}

void History::Free::operator()(Cell* cells) const { mapped_bytes ? void(munmap(cells, mapped_bytes)) : delete[] cells; }

// Most reads are of inputs, which the launch never writes. So once an allocation has been read
// many times, its reads are watched only from its first write on.
bool History::is_watched(Access access) {
  constexpr u64 many = 512;
  if (launch != clock.launches) launch = clock.launches, reads = 0, written = false;
  written |= access != load;
  return written || ++reads <= many;
}

History::Cell* History::split(size_t word) {
  if (!single_bytes) single_bytes = blank_cells(size + 3);
  Cell* cells = &single_bytes[4 * word];
  if (words[word].last[store] != is_split) std::fill_n(cells, 4, words[word]);
  words[word] = {{0, is_split, 0}};
  return cells;
}

// settled finds at once the lanes that need no check, as do most that read shared memory.
u32 History::settled(const Visit& visit, u32 lanes, const u64* offsets, unsigned bytes) const {
  const u32* stamps = words[0].last;
  int first[warp_size];
  for (u32 lane = 0; lane < warp_size; lane++) first[lane] = u32(offsets[lane]) / 4 * 3 & -(lanes >> lane & 1);
  for (int i = 0; 4 * i < int(bytes) && lanes; i++) {
    lanes &= lanes_where([&](u32 lane) { return visit.is_settled(stamps[first[lane] + 3 * i + load]); });
  }
  return lanes;
}

void History::note(const Warp& warp, u32 lanes, const u64* offsets, unsigned bytes, Access access) {
  if (space == Space::global && !is_watched(access)) return;
  if (era != clock.era) {
    era = clock.era, single_bytes = nullptr;
    words = blank_cells(size / 4 + 1);
  }
  const Visit visit{warp, access, space == Space::shared};
  if (access == load && visit.shared) lanes &= ~settled(visit, lanes, offsets, bytes);
  for (; lanes; lanes &= lanes - 1) {
    unsigned lane = std::countr_zero(lanes);
    size_t offset = offsets[lane];
    bool any_written = false;  // the rest may be a struct's padding
    for (size_t word = offset / 4; 4 * word < offset + bytes; word++) {
      if (access == load && visit.is_settled(words[word].last[load])) {
        any_written = true;
      } else if (bytes >= 4 && words[word].last[store] != is_split) {
        any_written |= visit.touch(words[word], lane);
      } else {
        Cell* cells = split(word) + offset % 4;
        for (unsigned i = 0; i < std::min(bytes, 4u); i++) any_written |= visit.touch(cells[i], lane);
      }
    }
    if (visit.shared && !any_written) {
      fail(warp, lane,
           make_fault(CUDA_ERROR_LAUNCH_FAILED, "race in shared memory: %s of a word that this block has not written",
                      verbs[access]));
    }
  }
  clock.has_updated |= access == atomic && space == Space::global;
}

}  // namespace emulator
