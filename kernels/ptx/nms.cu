// Non-maximum suppression, with no word from the host between its launches.
//
//   filter    lists the candidates that count, in any order
//   sort      sorts runs of them in shared memory, and merge joins the runs
//   arrange   lays out their rectangles and labels, best first
//   then, for each band of candidates:
//     prune   drops those that a box kept from an earlier band suppresses
//     mask    compares the rest with each other, into tiles of bits
//     reduce  walks the bits in order, and keeps the survivors
//   gather    writes the results
//
// Only one band's mask exists at a time, so memory is linear in the candidates.
// The host launches for the most that there could be, and blocks with nothing to
// do leave at once. blockIdx.x is tile * batch + image.
#include "nms.cuh"

INLINE u32 lanes_before(u32 lanes) { return __popc(lanes & ((1u << lane_id()) - 1)); }

// best_class returns the entry of a box's greatest score, which is NaN only if all are.
template <class T>
INLINE Entry<T> best_class(const Input& in, u32 image, u32 box) {
  Entry<T> best = {in.scores.at<T>(image, box, 0), 0};
  for (u32 c = 1; c < in.class_count; c++) {
    const T score = in.scores.at<T>(image, box, c);
    if (score > best.score || isnan(best.score)) best = {score, c};
  }
  return {best.score, box * in.class_count + best.id};
}

// A thread takes a score, or with only_best a box. Each warp reserves its places with one atomic.
template <class T>
INLINE void filter(const Work<T>& w, const Input& in, T min_score, bool only_best) {
  Entry<T> entry = {0, w.first + threadIdx.x};
  const u32 box = only_best ? entry.id : in.box(entry.id);
  bool counts = box < in.box_count;
  if (counts) {
    if (only_best) {
      entry = best_class<T>(in, w.image, box);
    } else {
      entry.score = in.scores.at<T>(w.image, box, entry.id % in.class_count);
    }
    counts = passes(entry.score, min_score) && is_finite_box<T>(in.boxes, w.image, box, in.format);
  }
  u32 lanes = __ballot_sync(whole_warp, counts), place = 0;
  if (lanes == 0) return;
  if (lane_id() == 0) place = atomicAdd(&w.count, u32(__popc(lanes)));
  place = __shfl_sync(whole_warp, place, 0);
  if (counts) w.entries[place + lanes_before(lanes)] = entry;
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

// The places after the last candidate count as dropped.
template <class T>
INLINE void arrange(const Work<T>& w, const Input& in) {
  u32 i = w.first + threadIdx.x, unused = __ballot_sync(whole_warp, i >= w.count);
  if (lane_id() == 0) w.dropped[i / word] = unused;
  if (i >= w.count) return;
  u32 id = w.entries[i].id;
  if (numbers_of(in.format) == 4) w.rectangles[i].load(in.boxes, w.image, in.box(id), in.format);
  w.labels[i] = in.label(w.image, id);
  w.rivals[i] = 0;
}

template <class T>
INLINE bool is_dropped(const Work<T>& w, u32 i) {
  return i >= w.count || (w.dropped[i / word] >> i % word & 1);
}

// A Tile is boxes in shared memory, for each thread to compare its own with.
template <class Shape>
struct Tile {
  Shape shapes[tile];
  i64 labels[tile];

  template <class T>
  INLINE void put(const Work<T>& w, const Input& in, u32 i) {
    shapes[threadIdx.x] = shape_of<Shape>(w, in, i, w.entries[i].id), labels[threadIdx.x] = w.labels[i];
  }
};

// The blocks along y share out the kept boxes.
template <class Shape, class T>
INLINE void prune(const Work<T>& w, const Input& in, u32 start, T threshold, bool count_rivals) {
  __shared__ Tile<Shape> winners;
  if (w.finished(start + w.first) || blockIdx.y * tile >= w.kept) return;
  const u32 i = start + w.first + threadIdx.x, own = min(i, w.count - 1);
  const Shape shape = shape_of<Shape>(w, in, own, w.entries[own].id);
  const i64 label = w.labels[own];
  bool dropped = i >= w.count;
  u32 rivals = 0;
  for (u32 first = blockIdx.y * tile; first < w.kept; first += gridDim.y * tile) {
    const u32 count = min(w.kept - first, u32(tile));
    if (threadIdx.x < count) winners.put(w, in, w.winners[first + threadIdx.x]);
    __syncthreads();
    for (u32 k = 0; k < count && !dropped; k++) {
      if (winners.labels[k] != label) continue;
      rivals++;
      dropped = shape.iou(winners.shapes[k]) > threshold;
    }
    __syncthreads();
  }
  u32 lanes = __ballot_sync(whole_warp, dropped);
  if (lanes && lane_id() == 0) atomicOr(&w.dropped[i / word], lanes);
  if (count_rivals && rivals && !dropped) atomicAdd(&w.rivals[i], rivals);
}

// Bit j of row i says that candidate i of the band would suppress the later j.
// Rows of dropped candidates, and tiles below the diagonal, are never read.
template <class Shape, class T>
INLINE void compare(const Work<T>& w, const Input& in, u32 start, T threshold) {
  __shared__ Tile<Shape> later;
  const u32 row = w.first + threadIdx.x, column = blockIdx.y * tile;
  if (column < w.first || w.finished(start + column)) return;
  if (!is_dropped(w, start + column + threadIdx.x)) later.put(w, in, start + column + threadIdx.x);
  __syncthreads();
  if (is_dropped(w, start + row)) return;
  const Shape shape = shape_of<Shape>(w, in, start + row, w.entries[start + row].id);
  const i64 label = w.labels[start + row];
  for (u32 first = 0; first < tile; first += word) {
    u32 bits = 0;
    for (u32 left = ~w.dropped[(start + column + first) / word]; left; left &= left - 1) {
      u32 bit = __ffs(left) - 1, k = first + bit;
      if (column + k > row && later.labels[k] == label && shape.iou(later.shapes[k]) > threshold) bits |= 1u << bit;
    }
    w.mask[(row * w.band + column + first) / word] = bits;
  }
}

// within_quota says whether the class of a survivor has room for it. A box past
// the quota suppresses only boxes that are past it too, so this can come last.
template <class T>
INLINE bool within_quota(const Work<T>& w, u32 i, u32 survivors, u32 kept_before, u32 kept, u32 quota) {
  const i64 label = w.labels[i];
  u32 rivals = w.rivals[i];
  for (u32 k = kept_before; k < kept && rivals < quota; k++) rivals += w.labels[w.winners[k]] == label;
  for (u32 lane = 0; lane < i % word; lane++)
    rivals += (survivors >> lane & 1) && w.labels[i - i % word + lane] == label;
  return rivals < quota;
}

// One block an image takes the band a word at a time. Thread t holds the
// dropped bits of word t, and the first warp records the survivors.
template <class T>
INLINE void reduce(const Work<T>& w, u32 start, u32 quota) {
  static_assert(longest_band / word <= block_threads);
  __shared__ u32 diagonal[word], alive, kept;
  if (w.finished(start)) return;
  const u32 t = threadIdx.x, pitch = w.band / word, kept_before = w.kept;
  const u32 words = min(pitch, (w.count - start + word - 1) / word);
  u32 dropped = t < words ? w.dropped[start / word + t] : ~0u;
  if (t == 0) kept = kept_before;

  for (u32 at = 0; at < words; at++) {
    const u32 row = at * word + t;
    if (t < word) diagonal[t] = is_dropped(w, start + row) ? 0 : w.mask[row * pitch + at];
    if (t == at) alive = ~dropped;
    __syncthreads();
    const u32 so_far = kept;
    if (so_far >= w.most) break;
    u32 survivors = 0;
    for (u32 left = t < word || t < words ? alive : 0; left; left &= left - 1) {
      u32 bit = __ffs(left) - 1;
      survivors |= 1u << bit;
      left &= ~diagonal[bit];
    }
    if (survivors && t > at && t < words) {
#pragma unroll  // so that the loads are in flight together
      for (int bit = 0; bit < word; bit++) dropped |= survivors >> bit & 1 ? w.mask[(at * word + bit) * pitch + t] : 0;
    }
    __syncthreads();
    if (t < word && survivors) {
      bool wins =
          (survivors >> t & 1) && (quota == 0 || within_quota(w, start + row, survivors, kept_before, so_far, quota));
      u32 lanes = __ballot_sync(whole_warp, wins), place = so_far + lanes_before(lanes);
      if (wins && place < w.most) w.winners[place] = start + row;
      if (t == 0) kept = min(so_far + __popc(lanes), w.most);
    }
  }
  if (t == 0) w.kept = kept;
}

// Each is (B,K,1), but boxes is (B,K,numbers) and count is (B,1,1). Any may be null.
struct Output {
  Array boxes, scores, indices, classes, places, count;
  u32 rows;
  i64 first_place, box_step, class_step;  // of a score, for places
};

#define OUTPUT                                                                                                       \
  ARRAY(kept_boxes), ARRAY(kept_scores), ARRAY(indices), ARRAY(kept_classes), ARRAY(places), ARRAY(count), i64 rows, \
      i64 first_place, i64 box_step, i64 class_step
#define OUTPUT_OF                                                                                             \
  Output {                                                                                                    \
    ARRAY_OF(kept_boxes), ARRAY_OF(kept_scores), ARRAY_OF(indices), ARRAY_OF(kept_classes), ARRAY_OF(places), \
        ARRAY_OF(count), u32(rows), first_place, box_step, class_step                                         \
  }

template <class T>
INLINE void gather_kept(const Work<T>& w, const Input& in, const Output& out) {
  const u32 k = w.first + threadIdx.x;
  if (k == 0 && out.count.data) out.count.at<i64>(w.image, 0, 0) = w.kept;
  if (k >= out.rows) return;
  const bool used = k < w.kept;
  const Entry<T> entry = used ? w.entries[w.winners[k]] : Entry<T>{};
  auto put = [&](const Array& a, i64 value) {
    if (a.data) a.at<i64>(w.image, k, 0) = used ? value : -1;
  };
  put(out.indices, in.box(entry.id));
  put(out.classes, used ? in.label(w.image, entry.id) : 0);
  put(out.places, out.first_place + in.box(entry.id) * out.box_step + entry.id % in.class_count * out.class_step);
  if (out.scores.data) out.scores.at<T>(w.image, k, 0) = entry.score;
  for (int x = 0; x < numbers_of(in.format) && out.boxes.data; x++) {
    out.boxes.at<T>(w.image, k, x) = used ? in.boxes.at<T>(w.image, in.box(entry.id), x) : 0;
  }
}

#define NMS(T, F)                                                                          \
  KERNEL(nms_filter_##F, WORK(T), INPUT, double min_score, i64 only_best) {                \
    filter(WORK_OF, INPUT_OF, T(min_score), only_best);                                    \
  }                                                                                        \
  KERNEL(nms_sort_##F, WORK(T)) { sort(WORK_OF); }                                         \
  KERNEL(nms_merge_##F, WORK(T), i64 length) { merge(WORK_OF, length); }                   \
  KERNEL(nms_arrange_##F, WORK(T), INPUT) { arrange(WORK_OF, INPUT_OF); }                  \
  KERNEL(nms_reduce_##F, WORK(T), i64 start, i64 quota) { reduce(WORK_OF, start, quota); } \
  KERNEL(nms_gather_##F, WORK(T), INPUT, OUTPUT) { gather_kept(WORK_OF, INPUT_OF, OUTPUT_OF); }
NMS(float, f32)
NMS(double, f64)

#define COMPARISONS(Shape, T, F)                                            \
  KERNEL(nms_prune_##F, WORK(T), INPUT, i64 start, double iou, i64 quota) { \
    prune<Shape>(WORK_OF, INPUT_OF, start, T(iou), quota > 0);              \
  }                                                                         \
  KERNEL(nms_mask_##F, WORK(T), INPUT, i64 start, double iou) { compare<Shape>(WORK_OF, INPUT_OF, start, T(iou)); }
EACH_SHAPE(COMPARISONS)
