// The launches of nms.cu that put the candidates in order.
#pragma once

#include "nms.cuh"

// best_class returns the entry of a box's greatest score, which is NaN only if all are.
template <class T>
INLINE Entry<T> best_class(const Input& in, u32 image, u32 box) {
  const T* scores = &in.scores.at<T>(image, box, 0);
  Entry<T> best = {*scores, 0};
#pragma unroll 8  // so that the loads are in flight together
  for (u32 c = 1; c < in.class_count; c++) {
    const T score = *(scores += in.scores.step[0]);
    if (score > best.score || isnan(best.score)) best = {score, c};
  }
  return {best.score, box * in.class_count + best.id};
}

// A Filter picks the scores that count. A candidate is a score, or with only_best a box.
template <class T>
struct Filter {
  T min_score;
  bool only_best;

  // entry has the score NaN if candidate i does not count.
  INLINE Entry<T> entry(const Input& in, u32 image, u32 i) const {
    const u32 box = only_best ? i : in.box(i);
    if (box >= in.box_count) return {T(NAN), 0};
    const Entry<T> e =
        only_best ? best_class<T>(in, image, box) : Entry<T>{in.scores.at<T>(image, box, in.class_of(i)), i};
    return {passes(e.score, min_score) ? e.score : T(NAN), e.id};
  }
};

// reserve gives each lane that wants one a place in a list, with one atomic for the warp.
INLINE u32 reserve(u32* length, bool wants) {
  u32 lanes = __ballot_sync(whole_warp, wants), first = 0;
  if (lanes == 0) return 0;
  if (lane_id() == 0) first = atomicAdd(length, u32(__popc(lanes)));
  return __shfl_sync(whole_warp, first, 0) + lanes_before(lanes);
}

// lay_out readies the candidate with that id, which is number i in the order.
template <class T>
INLINE void lay_out(const Work<T>& w, const Input& in, u32 i, u32 id) {
  if (numbers_of(in.format) == 4) w.rectangles[i].load(in.boxes, w.image, in.box(id), in.format);
  w.labels[i] = in.label(w.image, id);
  w.rivals[i] = is_finite_box<T>(in.boxes, w.image, in.box(id), in.format) ? 0 : gone;
}

// rank does the work of all the launches below, for an image of one band. A candidate's place
// is the number that come before it. Each block finds that for `share` of them, and lists all the
// image's scores for itself, a run at a time. Its threads share out the comparisons.
template <class T>
INLINE void rank(const Work<T>& w, const Input& in, const Filter<T>& filter, u32 share) {
  __shared__ Entry<T> run[run_length];
  __shared__ u32 places[tile], listed, wanted;
  const u32 t = threadIdx.x, own = t % share, turns = tile / share;
  const Entry<T> entry = filter.entry(in, w.image, w.first / turns + own);
  places[t] = 0;
  if (t == 0) listed = 0, wanted = w.first == 0;  // the first block reports the count
  __syncthreads();
  if (t < share && !isnan(entry.score)) atomicOr(&wanted, 1);
  __syncthreads();
  if (!wanted) return;
  u32 before = 0, count = 0;
  for (u32 start = 0; start < w.band; start += run_length) {
#pragma unroll 1
    for (u32 i = start + t; i < min(start + run_length, w.band); i += tile) {
      const Entry<T> other = filter.entry(in, w.image, i);
      if (!isnan(other.score)) run[atomicAdd(&listed, 1u) - count] = other;
    }
    __syncthreads();
    const u32 length = listed - count;
#pragma unroll 4
    for (u32 k = t / share; k < length; k += turns) before += Entry<T>(run[k]).before(entry);
    count += length;
    __syncthreads();
  }
  atomicAdd(&places[own], before);
  __syncthreads();
  if (t == 0 && w.first == 0) w.count = count, w.kept = 0;
  if (t >= share || isnan(entry.score)) return;
  w.entries[places[t]] = entry;
  lay_out(w, in, places[t], entry.id);
}

template <class T>
INLINE void list(const Work<T>& w, const Input& in, const Filter<T>& filter) {
  const Entry<T> entry = filter.entry(in, w.image, w.first + threadIdx.x);
  const u32 place = reserve(&w.count, !isnan(entry.score));
  if (!isnan(entry.score)) w.entries[place] = entry;
}

// merge_one moves entry i of two neighbouring sorted runs to its place in both.
template <class T>
INLINE void merge_one(Entry<T>* to, const Entry<T>* from, u32 i, u32 length, u32 count) {
  const Entry<T> entry = from[i];
  u32 other = min((i ^ length) & ~(length - 1), count), low = other, high = min(other + length, count);
  while (low < high) {
    u32 middle = (low + high) / 2;
    from[middle].before(entry) ? low = middle + 1 : high = middle;
  }
  to[(i & ~length) + low - other] = entry;
}

template <class T>
INLINE void sort(const Work<T>& w) {
  __shared__ Entry<T> runs[2][run_length];
  const u32 start = w.first * (run_length / tile);
  if (start >= w.count) return;
  const u32 count = min(w.count - start, u32(run_length));
  int side = 0;
  for (u32 i = threadIdx.x; i < count; i += tile) runs[side][i] = w.entries[start + i];
  __syncthreads();
  for (u32 length = 1; length < count; length *= 2, side ^= 1) {
    for (u32 i = threadIdx.x; i < count; i += tile) merge_one(runs[side ^ 1], runs[side], i, length, count);
    __syncthreads();  // before the next pass reads these runs
  }
  for (u32 i = threadIdx.x; i < count; i += tile) w.entries[start + i] = runs[side][i];
}

// The host swaps entries and spare after each merge.
template <class T>
INLINE void merge(const Work<T>& w, u32 length) {
  u32 i = w.first + threadIdx.x;
  if (i < w.count) merge_one(w.spare, w.entries, i, length, w.count);
}

template <class T>
INLINE void arrange(const Work<T>& w, const Input& in) {
  const u32 i = w.first + threadIdx.x;
  if (i < w.count) lay_out(w, in, i, w.entries[i].id);
}
