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
#include "boxes.cuh"

// internal/device/nmsplan.go has these sizes too.
constexpr int tile = block_threads, run_length = 4 * tile, longest_band = 16 * tile;
constexpr int word = 32;  // bits

// Work is the part of the scratch memory that belongs to this block's image.
template <class T>
struct Work {
  u32 image, first;   // the block's tile starts at candidate first
  u32 band, most;     // candidates in a band; boxes to keep
  u32 &count, &kept;  // candidates that passed the filter; boxes kept so far
  Entry<T>*entries, *spare;
  Rectangle<T>* rectangles;
  i64* labels;
  u32* rivals;   // boxes of the candidate's class that were kept from earlier bands
  u32* dropped;  // one bit a candidate
  u32* winners;  // the places of the kept boxes in the sorted order
  u32* mask;     // band rows of band bits

  INLINE bool finished(u32 start) const { return start >= count || kept >= most; }
};

// room is the candidates of an image, rounded up to whole tiles.
#define WORK(T)                                                                                                    \
  i64 batch, i64 room, i64 band, i64 most, u32 *counts, Entry<T>*entries, Entry<T>*spare, Rectangle<T>*rectangles, \
      i64 *labels, u32 *rivals, u32 *dropped, u32 *winners, u32 *mask

template <class T>
INLINE Work<T> work_of(WORK(T)) {
  u32 image = blockIdx.x % u32(batch);
  i64 at = image * room;
  return {image,
          blockIdx.x / u32(batch) * tile,
          u32(band),
          u32(most),
          counts[2 * i64(image)],
          counts[2 * i64(image) + 1],
          entries + at,
          spare + at,
          rectangles + at,
          labels + at,
          rivals + at,
          dropped + at / word,
          winners + at,
          mask + image * band * (band / word)};
}
#define WORK_OF \
  work_of(batch, room, band, most, counts, entries, spare, rectangles, labels, rivals, dropped, winners, mask)

// boxes is (B,N,4), scores is (B,N,C), and classes is (B,N,1) or null.
struct Input {
  Array boxes, scores, classes;
  u32 box_count, class_count;
  BoxFormat format;

  INLINE u32 box(u32 id) const { return id / class_count; }
  INLINE i64 label(u32 image, u32 id) const { return classes.data ? classes.at<i64>(image, id, 0) : id % class_count; }
};

#define INPUT ARRAY(boxes), ARRAY(scores), ARRAY(classes), i64 box_count, i64 class_count, i64 format
#define INPUT_OF \
  Input { ARRAY_OF(boxes), ARRAY_OF(scores), ARRAY_OF(classes), u32(box_count), u32(class_count), BoxFormat(format) }

INLINE u32 lanes_before(u32 lanes) { return __popc(lanes & ((1u << lane_id()) - 1)); }

// min_score is NaN for no limit. Each warp reserves its places with one atomic.
template <class T>
INLINE void filter(const Work<T>& w, const Input& in, T min_score) {
  Entry<T> entry = {0, w.first + threadIdx.x};
  bool passes = in.box(entry.id) < in.box_count;
  if (passes) {
    Rectangle<T> unused;
    entry.score = in.scores.at<T>(w.image, in.box(entry.id), entry.id % in.class_count);
    passes = !isnan(entry.score) && !(entry.score <= min_score) &&
             read_box(unused, in.boxes, w.image, in.box(entry.id), in.format);
  }
  u32 lanes = __ballot_sync(whole_warp, passes), place = 0;
  if (lanes == 0) return;
  if (lane_id() == 0) place = atomicAdd(&w.count, u32(__popc(lanes)));
  place = __shfl_sync(whole_warp, place, 0);
  if (passes) w.entries[place + lanes_before(lanes)] = entry;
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
  read_box(w.rectangles[i], in.boxes, w.image, in.box(id), in.format);
  w.labels[i] = in.label(w.image, id);
  w.rivals[i] = 0;
}

template <class T>
INLINE bool is_dropped(const Work<T>& w, u32 i) {
  return i >= w.count || (w.dropped[i / word] >> i % word & 1);
}

// A Tile is boxes in shared memory, for each thread to compare its own with.
template <class T>
struct Tile {
  Rectangle<T> rectangles[tile];
  i64 labels[tile];

  INLINE void put(const Work<T>& w, u32 i) {
    rectangles[threadIdx.x] = w.rectangles[i], labels[threadIdx.x] = w.labels[i];
  }
};

// The blocks along y share out the kept boxes.
template <class T>
INLINE void prune(const Work<T>& w, u32 start, T threshold, bool count_rivals) {
  __shared__ Tile<T> winners;
  if (w.finished(start + w.first) || blockIdx.y * tile >= w.kept) return;
  const u32 i = start + w.first + threadIdx.x, own = min(i, w.count - 1);
  const Rectangle<T> rectangle = w.rectangles[own];
  const i64 label = w.labels[own];
  bool dropped = i >= w.count;
  u32 rivals = 0;
  for (u32 first = blockIdx.y * tile; first < w.kept; first += gridDim.y * tile) {
    const u32 count = min(w.kept - first, u32(tile));
    if (threadIdx.x < count) winners.put(w, w.winners[first + threadIdx.x]);
    __syncthreads();
    for (u32 k = 0; k < count && !dropped; k++) {
      if (winners.labels[k] != label) continue;
      rivals++;
      dropped = rectangle.overlaps(winners.rectangles[k], threshold);
    }
    __syncthreads();
  }
  u32 lanes = __ballot_sync(whole_warp, dropped);
  if (lanes && lane_id() == 0) atomicOr(&w.dropped[i / word], lanes);
  if (count_rivals && rivals && !dropped) atomicAdd(&w.rivals[i], rivals);
}

// Bit j of row i says that candidate i of the band would suppress the later j.
// Rows of dropped candidates, and tiles below the diagonal, are never read.
template <class T>
INLINE void compare(const Work<T>& w, u32 start, T threshold) {
  __shared__ Tile<T> later;
  const u32 row = w.first + threadIdx.x, column = blockIdx.y * tile;
  if (column < w.first || w.finished(start + column)) return;
  if (!is_dropped(w, start + column + threadIdx.x)) later.put(w, start + column + threadIdx.x);
  __syncthreads();
  if (is_dropped(w, start + row)) return;
  const Rectangle<T> rectangle = w.rectangles[start + row];
  const i64 label = w.labels[start + row];
  for (u32 first = 0; first < tile; first += word) {
    u32 bits = 0;
    for (u32 left = ~w.dropped[(start + column + first) / word]; left; left &= left - 1) {
      u32 bit = __ffs(left) - 1, k = first + bit;
      if (column + k > row && later.labels[k] == label && rectangle.overlaps(later.rectangles[k], threshold))
        bits |= 1u << bit;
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

// Each is (B,K,1), but boxes is (B,K,4) and count is (B,1,1). Any may be null.
struct Output {
  Array boxes, scores, indices, classes, places, count;
  u32 rows;
};

#define OUTPUT \
  ARRAY(kept_boxes), ARRAY(kept_scores), ARRAY(indices), ARRAY(kept_classes), ARRAY(places), ARRAY(count), i64 rows
#define OUTPUT_OF                                                                                             \
  Output {                                                                                                    \
    ARRAY_OF(kept_boxes), ARRAY_OF(kept_scores), ARRAY_OF(indices), ARRAY_OF(kept_classes), ARRAY_OF(places), \
        ARRAY_OF(count), u32(rows)                                                                            \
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
  put(out.places, entry.id);
  if (out.scores.data) out.scores.at<T>(w.image, k, 0) = entry.score;
  for (int x = 0; x < 4 && out.boxes.data; x++) {
    out.boxes.at<T>(w.image, k, x) = used ? in.boxes.at<T>(w.image, in.box(entry.id), x) : 0;
  }
}

#define NMS(T, F)                                                                                                \
  KERNEL(nms_filter_##F, WORK(T), INPUT, double min_score) { filter(WORK_OF, INPUT_OF, T(min_score)); }          \
  KERNEL(nms_sort_##F, WORK(T)) { sort(WORK_OF); }                                                               \
  KERNEL(nms_merge_##F, WORK(T), i64 length) { merge(WORK_OF, length); }                                         \
  KERNEL(nms_arrange_##F, WORK(T), INPUT) { arrange(WORK_OF, INPUT_OF); }                                        \
  KERNEL(nms_prune_##F, WORK(T), i64 start, double iou, i64 quota) { prune(WORK_OF, start, T(iou), quota > 0); } \
  KERNEL(nms_mask_##F, WORK(T), i64 start, double iou) { compare(WORK_OF, start, T(iou)); }                      \
  KERNEL(nms_reduce_##F, WORK(T), i64 start, i64 quota) { reduce(WORK_OF, start, quota); }                       \
  KERNEL(nms_gather_##F, WORK(T), INPUT, OUTPUT) { gather_kept(WORK_OF, INPUT_OF, OUTPUT_OF); }
NMS(float, f32)
NMS(double, f64)
