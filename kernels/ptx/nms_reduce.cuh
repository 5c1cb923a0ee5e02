// The stage of nms.cu that goes through a band in order, and keeps the survivors.
#pragma once

#include "nms.cuh"

// A Ballot has a bit from each thread of the block.
struct Ballot {
  static constexpr int parts = tile / Bits::count;
  Bits bits[parts];

  INLINE u32& word_at(int i) { return bits[i / Bits::words].of[i % Bits::words]; }

  // cast ends in a barrier. Another must come before the same Ballot is cast again.
  INLINE void cast(bool vote) {
    const u32 lanes = __ballot_sync(whole_warp, vote);
    if (lane_id() == 0) word_at(threadIdx.x / word) = lanes;
    __syncthreads();
  }

  // below returns the bits of the threads before one.
  static INLINE u32 below(int thread, int i) {
    const int count = thread - i * word;
    return count >= word ? ~0u : count > 0 ? (1u << count) - 1 : 0;
  }

  INLINE u32 count_below(int thread) {
    u32 count = 0;
#pragma unroll
    for (int i = 0; i < tile / word; i++) count += __popc(word_at(i) & below(thread, i));
    return count;
  }
};

// settle finds which of a tile's candidates survive each other. threats are those before the
// thread's own that would suppress it. Starting from all, it drops in each round those that the
// last round's survivors suppress. Round n gets the first n right, but usually a few settle all,
// and only the right answer can come twice in a row.
INLINE bool settle(Ballot& survivors, bool alive, Ballot& threats) {
  __shared__ Ballot rounds[2];
  survivors = {};
  bool survives = alive;
  for (int round = 0;; round ^= 1) {
    rounds[round].cast(survives);
    Ballot now = rounds[round];
    u32 changed = 0, suppressors = 0;
#pragma unroll
    for (int i = 0; i < tile / word; i++) {
      changed |= now.word_at(i) ^ survivors.word_at(i);
      suppressors |= now.word_at(i) & threats.word_at(i);
    }
    if (!changed) return survives;
    survivors = now, survives = alive && !suppressors;
  }
}

using Labels = i64[longest_band];  // of a band's survivors, if there is a quota

// reduce is the serial stage. One block takes an image's band a tile at a time, with a thread
// for each candidate. What it has decided is in shared memory, and no address in the mask depends
// on that, so a thread's loads are in flight together. It returns how many boxes are now kept.
//
// A box past its class's quota suppresses only boxes that are past it too, so that can come last.
template <class T>
INLINE u32 reduce(const Work<T>& w, Labels& labels, u32 start, u32 quota) {
  __shared__ Bits survived[longest_band / Bits::count];
  __shared__ Ballot within_quota;
  const u32 t = threadIdx.x, count = w.count, kept_before = w.kept;
  u32 kept = kept_before, labelled = 0;
  for (u32 first = 0; first < w.band && start + first < count && kept < w.most; first += tile) {
    const u32 row = first + t, i = start + row, own_part = first / Bits::count;
    const u32 rivals = i < count ? w.rivals[i] : gone;
    Ballot threats, winners;
#pragma unroll
    for (int part = 0; part < Ballot::parts; part++) threats.bits[part] = w.bits(row, own_part + part);
    u32 suppressors = 0;
    if (rivals < gone) {
#pragma unroll 8
      for (u32 part = 0; part < own_part; part++) suppressors |= Bits(w.bits(row, part)).common(survived[part]);
    }
#pragma unroll
    for (int k = 0; k < tile / word; k++) threats.word_at(k) &= Ballot::below(t, k);
    bool wins = settle(winners, rivals < gone && !suppressors, threats);
    if (t == 0) {
#pragma unroll
      for (int part = 0; part < Ballot::parts; part++) survived[own_part + part] = winners.bits[part];
    }
    if (quota > 0) {
      const u32 place = labelled + winners.count_below(t);
      const i64 label = wins ? w.labels[i] : 0;
      if (wins) labels[place] = label;
      labelled += winners.count_below(tile);
      __syncthreads();
      u32 ahead = rivals;
      for (u32 k = 0; wins && k < place && ahead < quota; k++) ahead += labels[k] == label;
      within_quota.cast(wins = wins && ahead < quota);
      winners = within_quota;
    }
    const u32 place = kept + winners.count_below(t);
    if (wins && place < w.most) w.winners[place] = i;
    kept = min(kept + winners.count_below(tile), w.most);
    __syncthreads();  // before the next tile reads what survived
  }
  if (t == 0 && kept > kept_before) w.kept = kept;
  return kept;
}
