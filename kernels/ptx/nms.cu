// Non-maximum suppression, with no word from the host between its launches.
//
//   filter    lists the candidates that count, in any order
//   sort      sorts runs of them in shared memory, and merge joins the runs
//   arrange   lays out their rectangles and labels, best first
//   then, for each band of candidates:
//     prune   drops those that a box kept from an earlier band suppresses
//     mask    compares the rest with each other, into a triangle of bits
//     reduce  goes through the bits in order, and keeps the survivors
//   gather    writes the results
//
// An image of one band takes three launches: rank in place of all before the bands, mask,
// and a reduce that also gathers.
//
// Only one band's mask exists at a time, so memory is linear in the candidates.
// The host launches for the most that there could be, and blocks with nothing to
// do leave at once. blockIdx.x is tile * batch + image.
#include "nms_compare.cuh"
#include "nms_order.cuh"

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

// reduce is the serial stage. One block takes an image's band a tile at a time, with a thread
// for each candidate. What it has decided is in shared memory, and no address in the mask depends
// on that, so a thread's loads are in flight together. It returns how many boxes are now kept.
//
// A box past its class's quota suppresses only boxes that are past it too, so that can come last.
template <class T>
INLINE u32 reduce(const Work<T>& w, u32 start, u32 quota) {
  __shared__ Bits survived[longest_band / Bits::count];
  __shared__ i64 labels[longest_band];  // of the band's survivors, if there is a quota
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
INLINE void gather_row(const Work<T>& w, const Input& in, const Output& out, u32 k, u32 kept) {
  if (k == 0 && out.count.data) out.count.at<i64>(w.image, 0, 0) = int(kept);  // so -1 if refused
  if (k >= out.rows) return;
  const bool used = k < kept && kept != refused;
  const Entry<T> entry = used ? w.entries[w.winners[k]] : Entry<T>{};
  auto put = [&](const Array& a, i64 value) {
    if (a.data) a.at<i64>(w.image, k, 0) = used ? value : -1;
  };
  put(out.indices, in.box(entry.id));
  put(out.classes, used ? in.label(w.image, entry.id) : 0);
  put(out.places, out.first_place + in.box(entry.id) * out.box_step + in.class_of(entry.id) * out.class_step);
  if (out.scores.data) out.scores.at<T>(w.image, k, 0) = kept == refused ? T(NAN) : entry.score;
#pragma unroll 1
  for (int x = 0; x < numbers_of(in.format) && out.boxes.data; x++) {
    out.boxes.at<T>(w.image, k, x) = used ? in.boxes.at<T>(w.image, in.box(entry.id), x) : 0;
  }
}

template <class T>
INLINE void reduce_and_gather(const Work<T>& w, const Input& in, u32 start, u32 quota, const Output& out,
                              bool gathers) {
  const u32 kept = reduce(w, start, quota);
#pragma unroll 1
  for (u32 k = threadIdx.x; gathers && k < max(out.rows, 1u); k += tile) gather_row(w, in, out, k, kept);
}

#define FILTER double min_score, i64 only_best
#define FILTER_OF(T) Filter<T>{T(min_score), only_best != 0}

#define NMS(T, F)                                                                                           \
  KERNEL(nms_rank_##F, WORK(T), INPUT, FILTER, i64 share) { rank(WORK_OF, INPUT_OF, FILTER_OF(T), share); } \
  KERNEL(nms_filter_##F, WORK(T), INPUT, FILTER) { list(WORK_OF, INPUT_OF, FILTER_OF(T)); }                 \
  KERNEL(nms_sort_##F, WORK(T)) { sort(WORK_OF); }                                                          \
  KERNEL(nms_merge_##F, WORK(T), i64 length) { merge(WORK_OF, length); }                                    \
  KERNEL(nms_arrange_##F, WORK(T), INPUT) { arrange(WORK_OF, INPUT_OF); }                                   \
  KERNEL(nms_reduce_##F, WORK(T), INPUT, i64 start, i64 quota, OUTPUT, i64 gathers) {                       \
    reduce_and_gather(WORK_OF, INPUT_OF, start, quota, OUTPUT_OF, gathers);                                 \
  }                                                                                                         \
  KERNEL(nms_gather_##F, WORK(T), INPUT, OUTPUT) {                                                          \
    const Work<T> w = WORK_OF;                                                                              \
    gather_row(w, INPUT_OF, OUTPUT_OF, w.first + threadIdx.x, w.kept);                                      \
  }
NMS(float, f32)
NMS(double, f64)

#define COMPARISONS(Shape, T, F)                                                       \
  KERNEL(nms_prune_##F, WORK(T), INPUT, i64 start, double iou, i64 quota) {            \
    prune<Shape>(WORK_OF, INPUT_OF, start, T(iou), quota > 0);                         \
  }                                                                                    \
  KERNEL(nms_mask_##F, WORK(T), INPUT, i64 start, i64 squares, i64 side, double iou) { \
    compare<Shape>(WORK_OF, INPUT_OF, start, squares, side, T(iou));                   \
  }
EACH_SHAPE(COMPARISONS)
