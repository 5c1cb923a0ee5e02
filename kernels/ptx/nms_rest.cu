// The bands of nms.cu after the first, in one launch.
#include "nms_compare.cuh"
#include "nms_reduce.cuh"

// rest ends with the last band that has work. What would be the blocks of the bands'
// launches are numbered tasks, which its own blocks draw in order. A task waits until those
// of all earlier stages are done. Blocks that are running hold those, so the wait always ends.
template <class Shape, class T>
INLINE void rest(Work<T> w, const Input& in, u32& drawn, u32& done, u32 parts, T threshold, u32 quota) {
  constexpr u32 tiles = longest_band / tile, side = tile / 2, squares = longest_band / side;
  __shared__ union {
    Tile<Shape> boxes;
    Labels labels;
  } memory;
  __shared__ u32 next;
  const u32 first_mask = tiles * parts, reduction = first_mask + (squares + 1) * squares / 2, tasks = reduction + 1;
  for (bool finished = false; !finished;) {
    if (threadIdx.x == 0) next = atomicAdd(&drawn, 1);
    __syncthreads();
    const u32 band = next / tasks, task = next % tasks;
    if (band + 1 >= (w.count + longest_band - 1) / longest_band) return;
    const u32 start = (band + 1) * longest_band;
    if (threadIdx.x == 0) {
      const u32 earlier = band * tasks + (task < first_mask ? 0 : task < reduction ? first_mask : reduction);
      while (static_cast<volatile u32&>(done) < earlier) continue;
      __threadfence();
    }
    __syncthreads();
    finished = w.finished(start);
    if (task < first_mask) {
      w.first = task % tiles * tile;
      prune(w, in, memory.boxes, start, task / tiles, parts, threshold, quota > 0);
    } else if (task < reduction) {
      w.first = (task - first_mask) % (squares + 1) * tile;
      compare(w, in, memory.boxes, start, (task - first_mask) / (squares + 1), squares, side, threshold);
    } else {
      reduce(w, memory.labels, start, quota);
    }
    __syncthreads();
    if (threadIdx.x == 0) __threadfence(), atomicAdd(&done, 1);
  }
}

// The two counters follow the counts of all images.
#define REST(Shape, T, F)                                                     \
  KERNEL(nms_rest_##F, WORK(T), INPUT, i64 parts, double iou, i64 quota) {    \
    u32* tasks = counts + 2 * (batch + blockIdx.x % u32(batch));              \
    rest<Shape>(WORK_OF, INPUT_OF, tasks[0], tasks[1], parts, T(iou), quota); \
  }
EACH_SHAPE(REST)
