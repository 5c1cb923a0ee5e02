// Two accesses to one place race unless both read it, both are atomic, or something orders them.
// That holds in whichever order they ran here, and between the lanes of a warp too.
//
// Time is counted in phases. A new one begins with each block and each barrier, and for one
// warp with each __syncwarp. Blocks run one at a time, so a phase also tells its block.
#pragma once

#include <memory>

#include "ptx.h"

namespace emulator {

enum Access { load, store, atomic };
constexpr const char* verbs[] = {"read", "write", "atomic update"};

void begin_launch();
void begin_block();
u32 begin_block_phase();
u32 begin_warp_phase();
// After a fence, all that a block does comes before what later blocks do after an atomic.
void note_fence();

// A History is the latest accesses to an allocation, or to a variable in shared memory.
class History {
 public:
  History(size_t size, Space space) : size(size), space(space) {}

  // note fails the launch if the access of one of the lanes races.
  void note(const Warp&, u32 lanes, const u64* offsets, unsigned bytes, Access);

 private:
  // A Cell has a stamp for each kind of access. It covers a word, or one byte of a word that is split.
  struct Cell {
    u32 last[3];
  };
  struct Free {
    size_t mapped_bytes;
    void operator()(Cell*) const;
  };
  using Cells = std::unique_ptr<Cell[], Free>;
  struct Visit;

  static Cells blank_cells(size_t count);
  bool is_watched(Access);
  u32 settled(const Visit&, u32 lanes, const u64* offsets, unsigned bytes) const;
  Cell* split(size_t word);

  size_t size;
  Space space;
  Cells words, single_bytes;
  u32 era = 0;
  u64 launch = 0, reads = 0;  // in that launch
  bool written = false;
};

}  // namespace emulator
