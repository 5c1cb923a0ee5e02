// Soft NMS, which comes between the launches arrange, or rank, and gather of nms.cu.
//
// Each box that is taken changes which is next, so one block takes an image from start
// to end. A thread keeps to its own candidates: in one pass it lowers their scores and
// finds the best that is left.
#include "nms.cuh"

// A Choice is a candidate and its place, or has the place gone.
template <class T>
struct Choice {
  T score;
  u32 id, place;

  INLINE void consider(const Choice& o) {
    if (o.place != gone && (place == gone || Entry<T>{o.score, o.id}.before({score, id}))) *this = o;
  }
};

// best_of_block gives every thread the best of all their choices.
template <class T>
INLINE Choice<T> best_of_block(Choice<T> best) {
  __shared__ Choice<T> of_warp[block_threads / warp_threads];
#pragma unroll
  for (int gap = warp_threads / 2; gap > 0; gap /= 2) {
    best.consider({__shfl_down_sync(whole_warp, best.score, gap), __shfl_down_sync(whole_warp, best.id, gap),
                   __shfl_down_sync(whole_warp, best.place, gap)});
  }
  if (lane_id() == 0) of_warp[threadIdx.x / warp_threads] = best;
  __syncthreads();
  for (const Choice<T>& choice : of_warp) best.consider(choice);
  __syncthreads();
  return best;
}

template <class T>
struct Decay {
  double sigma;
  T threshold, min_score;  // the latter is NaN for no limit
  u32 quota;               // 0 for no limit

  INLINE T weight(T iou) const {
    if (sigma > 0) return iou > 0 ? T(unfused::gaussian(double(iou), sigma)) : 1;
    return iou > threshold ? plus(T(1), -iou) : 1;
  }
};

template <class Shape, class T>
INLINE void take_in_turn(const Work<T>& w, const Input& in, const Decay<T>& decay) {
  const u32 count = w.count;
  Choice<T> best = {0, 0, gone};
  Choice<T> rising = best;  // a negative score, which decay would raise
  for (u32 i = threadIdx.x; i < count; i += tile) {
    if (w.rivals[i] == gone) continue;
    const Choice<T> own = {w.entries[i].score, w.entries[i].id, i};
    best.consider(own);
    if (own.score < 0 && isfinite(own.score)) rising = own;
  }
  if (best_of_block(rising).place != gone) {
    if (threadIdx.x == 0) w.kept = refused;
    return;
  }
  u32 kept = 0;
  for (; kept < w.most; kept++) {
    const Choice<T> taken = best_of_block(best);
    if (taken.place == gone) break;
    if (threadIdx.x == 0) w.winners[kept] = taken.place;
    const Shape shape = shape_of<Shape>(w, in, taken.place, taken.id);
    const i64 label = w.labels[taken.place];
    best.place = gone;
    for (u32 i = threadIdx.x; i < count; i += tile) {
      // All of a candidate is loaded at once, and stored only if it changes.
      const u32 rivals = w.rivals[i];
      Entry<T> entry = w.entries[i];
      const bool is_rival = w.labels[i] == label;
      if (rivals == gone) continue;
      if (is_rival) {
        bool stays = i != taken.place && rivals + 1 != decay.quota;
        const T weight = stays ? decay.weight(shape.iou(shape_of<Shape>(w, in, i, entry.id))) : 1;
        if (weight != 1) w.entries[i].score = entry.score = product(entry.score, weight);
        stays = stays && passes(entry.score, decay.min_score);
        if (!stays || decay.quota > 0) w.rivals[i] = stays ? rivals + 1 : gone;
        if (!stays) continue;
      }
      best.consider({entry.score, entry.id, i});
    }
  }
  if (threadIdx.x == 0) w.kept = kept;
}

#define SOFT(Shape, T, F)                                                                       \
  KERNEL(nms_soft_##F, WORK(T), INPUT, double sigma, double iou, double min_score, i64 quota) { \
    take_in_turn<Shape>(WORK_OF, INPUT_OF, Decay<T>{sigma, T(iou), T(min_score), u32(quota)});  \
  }
EACH_SHAPE(SOFT)
