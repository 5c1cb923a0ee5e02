// What the lanes of a warp, and the threads at a barrier, tell each other. The first operand of
// a shuffle or a vote is its mask, and threads.cc has waited for all those lanes.
#include <algorithm>

#include "races.h"

namespace emulator {
namespace {

enum Shuffle { up, down, butterfly, indexed };

template <Shuffle mode>
void shuffle(Warp& warp, const Instruction& in) {
  auto masks = warp.read<u32>(in.operands[0]), b = warp.read<u32>(in.operands[4]), c = warp.read<u32>(in.operands[5]);
  auto values = warp.read<u32>(in.operands[3]);
  u32 taken[warp_size], in_range[warp_size], active = warp.active, garbage = random();
  for (int lane = 0; lane < int(warp_size); lane++) {
    int by = b[lane] % warp_size, segment = c[lane] >> 8 & 31;
    int first = lane & segment, bound = first | (c[lane] & 31 & ~segment);
    int from = mode == up          ? lane - by
               : mode == down      ? lane + by
               : mode == butterfly ? lane ^ by
                                   : first | (by & ~segment);
    in_range[lane] = mode == up ? from >= bound : from <= bound;
    from = in_range[lane] ? from : lane;
    u32 value = values[from];
    taken[lane] = (masks[lane] & active) >> from & 1 ? value : garbage;
  }
  warp.write(in.operands[1], [&](unsigned lane) { return taken[lane]; });
  warp.write(in.operands[2], [&](unsigned lane) { return in_range[lane]; });
}

u32 ayes(const Warp& warp, u32 place) {
  auto votes = warp.read<bool>(place);
  return warp.active & lanes_where([=](u32 lane) { return votes[lane]; });
}

template <class F>
void vote(Warp& warp, const Instruction& in) {
  auto masks = warp.read<u32>(in.operands[0]);
  u32 yes = ayes(warp, in.operands[3]), active = warp.active;
  warp.write(in.operands[1], [=](unsigned lane) { return F{}(yes & masks[lane], active & masks[lane]); });
}

template <class F>
void announce(Warp& warp, const Instruction& in) {
  warp.write(in.operands[0], [result = F{}(warp)](unsigned) { return result; });
}

}  // namespace

void define_exchanges(Operations& all) {
  all["shfl.sync.up.u32"] = {shuffle<up>, {}};
  all["shfl.sync.down.u32"] = {shuffle<down>, {}};
  all["shfl.sync.bfly.u32"] = {shuffle<butterfly>, {}};
  all["shfl.sync.idx.u32"] = {shuffle<indexed>, {}};
  all["bar.warp.sync"] = {[](Warp& warp, const Instruction&) { warp.phase = begin_warp_phase(); }, {}};

  auto define_vote = [&]<class F>(std::string name, F) { all["vote.sync." + name] = {vote<F>, {}}; };
  define_vote("ballot.u32", [](u32 yes, u32) { return yes; });
  define_vote("any.pred", [](u32 yes, u32) { return yes != 0; });
  define_vote("all.pred", [](u32 yes, u32 voters) { return yes == voters; });
  define_vote("uni.pred", [](u32 yes, u32 voters) { return yes == 0 || yes == voters; });

  auto define = [&]<class F>(const char* name, F) { all[name] = {announce<F>, {Operation::type<u32>}}; };
  define("activemask.u32", [](const Warp& warp) { return warp.active; });
  // A bar.red casts its votes, waits at a plain barrier, and reads the tally.
  all["cast"] = {[](Warp& warp, const Instruction& in) { running.votes += std::popcount(ayes(warp, in.operands[0])); },
                 {}};
  define("bar.red.popc.u32", [](const Warp&) { return running.tally; });
  define("bar.red.or.pred", [](const Warp&) { return running.tally > 0; });
  define("bar.red.and.pred", [](const Warp&) { return running.tally == running.threads; });
}

}  // namespace emulator
