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
// do leave at once. Where a limit may leave most bands empty, all but the first
// share the one launch of nms_rest.cu. blockIdx.x is tile * batch + image.
#include "nms_compare.cuh"
#include "nms_order.cuh"
#include "nms_reduce.cuh"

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
  __shared__ Labels labels;
  const u32 kept = reduce(w, labels, start, quota);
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
    __shared__ Tile<Shape> shapes;                                                     \
    prune(WORK_OF, INPUT_OF, shapes, start, blockIdx.y, gridDim.y, T(iou), quota > 0); \
  }                                                                                    \
  KERNEL(nms_mask_##F, WORK(T), INPUT, i64 start, i64 squares, i64 side, double iou) { \
    __shared__ Tile<Shape> shapes;                                                     \
    compare(WORK_OF, INPUT_OF, shapes, start, blockIdx.y, squares, side, T(iou));      \
  }
EACH_SHAPE(COMPARISONS)
