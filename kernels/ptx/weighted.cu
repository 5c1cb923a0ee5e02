// Weighted sums of bilinear samples, and their gradients. They are those of internal/cpu/weighted,
// a level at a time. A convolution keeps its points apart, as the columns of a product.
#include "divisor.cuh"
#include "elements.cuh"

// A Field is an array by item, head, row, point and channel. A row is a query, or a source's pixel.
struct Field : Array {
  INLINE i64 of(i64 item, i64 head, i64 row, i64 point) const {
    return item * n + head * step[2] + row * step[0] + point * step[1];
  }
};
#define FIELD_OF(a) (Field{ARRAY_OF(a)})

// A Way is all that is known of x, or of y.
struct Way {
  i64 length;
  double scale, shift;
  i64 stride, pad, dilation;  // of a filter, or else 0
};

struct Level {
  i64 tasks, channels, summed;
  int team;  // threads that share a task's channels: 2 to this power
  Divisor queries, apart, heads, row_length, filter_width;
  Way ways[2];
  Field source, positions, weights;  // the last may be missing
};

// A Task is one row of a result, and a thread's first channel of it.
struct Task {
  bool live;
  int channel;
  i64 item, head, query, point, origin[2];

  INLINE Task(const Level& l, i64 thread) : channel(thread & ((1 << l.team) - 1)), item(thread >> l.team) {
    live = item < l.tasks;
    if (!live) item = 0;
    query = l.queries.take(item), point = l.apart.take(item), head = l.heads.take(item);
    i64 y = query, down = point;
    const i64 x = l.row_length.take(y), across = l.filter_width.take(down);
    origin[0] = x * l.ways[0].stride + across * l.ways[0].dilation - l.ways[0].pad;
    origin[1] = y * l.ways[1].stride + down * l.ways[1].dilation - l.ways[1].pad;
  }

  INLINE i64 in(const Field& f, i64 p = 0) const { return f.of(item, head, query, point + p); }
};

template <class T>
INLINE T mixed(T a, T b, T t) {
  return times(1 - t, a) + times(t, b);
}

template <class T>
struct Sample {
  T weight, part[2];  // both parts are NaN if either is
  i64 pixel;
  bool inside[4];

  INLINE Sample(const Level& l, const Task& task, i64 p) {
    weight = l.weights.data ? l.weights.at<T>(task.in(l.weights, p)) : 1;
    int whole[2];
#pragma unroll
    for (int a = 0; a < 2; a++) {
      constexpr T far = 1 << 30;
      T x = fma(l.positions.at<T>(task.in(l.positions, p) + a * l.positions.c), T(l.ways[a].scale), T(l.ways[a].shift));
      x = x < -far ? -far : x > far ? far : x;
      part[a] = x - floor(x), whole[a] = int(isnan(x) ? -far : floor(x)) + task.origin[a];
    }
    if (isnan(part[0] + part[1])) part[0] = part[1] = NAN;
    pixel = whole[1] * l.ways[0].length + whole[0];
#pragma unroll
    for (int k = 0; k < 4; k++)
      inside[k] = u32(whole[0] + k % 2) < u32(l.ways[0].length) && u32(whole[1] + k / 2) < u32(l.ways[1].length);
  }

  INLINE i64 corner(const Level& l, const Task& task, const Field& f, int k, i64 c) const {
    return f.of(task.item, task.head, pixel + k % 2 + k / 2 * l.ways[0].length, 0) + c * f.c;
  }

  INLINE void read(T (&v)[4], const Level& l, const Task& task, i64 c) const {
#pragma unroll
    for (int k = 0; k < 4; k++) v[k] = inside[k] ? l.source.at<T>(corner(l, task, l.source, k, c)) : 0;
  }

  INLINE T blend(const T (&v)[4]) const {
    return mixed(mixed(v[0], v[1], part[0]), mixed(v[2], v[3], part[0]), part[1]);
  }
};

// each_task keeps whole warps together, so that a team can exchange values.
template <class F>
INLINE void each_task(const Level& l, F visit) {
  const i64 threads = ((l.tasks << l.team) + warp_threads - 1) / warp_threads * warp_threads;
  for_each_index(threads, [&](i64 thread) { visit(Task(l, thread)); });
}

template <class T>
INLINE void weigh(const Level& l, const Field& dst, bool adds) {
  constexpr int together = 4;  // channels for which a sample is located once
  each_task(l, [&](const Task& task) {
#pragma unroll 1
    for (i64 first = task.channel; task.live && first < l.channels; first += together << l.team) {
      T sums[together] = {};
      auto each_channel = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < together; i++) {
          if (const i64 c = first + (i << l.team); c < l.channels) visit(sums[i], c);
        }
      };
#pragma unroll 1
      for (i64 p = 0; p < l.summed; p++) {
        const Sample<T> s(l, task, p);
        each_channel([&](T& sum, i64 c) {
          T v[4];
          s.read(v, l, task, c);
          sum += s.weight * s.blend(v);
        });
      }
      each_channel([&](T sum, i64 c) {
        T& to = dst.at<T>(task.in(dst) + c * dst.c);
        to = adds ? to + sum : sum;
      });
    }
  });
}

template <class T>
INLINE void weigh_grad(const Level& l, const Field& d_dst, const Field& d_source, T* d_positions, T* d_weights) {
  each_task(l, [&](const Task& task) {
#pragma unroll 1
    for (i64 p = 0; p < l.summed; p++) {
      const Sample<T> s(l, task, p);
      T dots[4] = {};
#pragma unroll 1
      for (i64 c = task.channel; task.live && c < l.channels; c += 1 << l.team) {
        const T g = d_dst.at<T>(task.in(d_dst) + c * d_dst.c);
#pragma unroll
        for (int k = 0; k < 4; k++) {
          if (!s.inside[k]) continue;
          const T share = (k % 2 ? s.part[0] : 1 - s.part[0]) * (k / 2 ? s.part[1] : 1 - s.part[1]);
          if (d_source.data && share != 0) add_to(d_source, s.corner(l, task, d_source, k, c), share * s.weight * g);
          if (d_positions || d_weights) dots[k] += g * l.source.at<T>(s.corner(l, task, l.source, k, c));
        }
      }
      if (!d_positions && !d_weights) continue;
#pragma unroll 1
      for (int gap = 1; gap < 1 << l.team; gap *= 2) {
#pragma unroll
        for (int k = 0; k < 4; k++) dots[k] += __shfl_down_sync(whole_warp, dots[k], gap);
      }
      if (!task.live || task.channel != 0) continue;
      if (d_weights) d_weights[task.in(l.weights, p)] = s.blend(dots);
      if (!d_positions) continue;
      T* to = d_positions + task.in(l.positions, p);
      to[0] = s.weight * T(l.ways[0].scale) * mixed(dots[1] - dots[0], dots[3] - dots[2], s.part[1]);
      to[l.positions.c] = s.weight * T(l.ways[1].scale) * mixed(dots[2] - dots[0], dots[3] - dots[1], s.part[0]);
    }
  });
}

#define WAY(a) i64 a##_length, double a##_scale, double a##_shift, i64 a##_stride, i64 a##_pad, i64 a##_dilation
#define WAY_OF(a) (Way{a##_length, a##_scale, a##_shift, a##_stride, a##_pad, a##_dilation})
#define LEVEL                                                                                                     \
  i64 tasks, i64 channels, i64 summed, i64 team, DIVISOR(queries), DIVISOR(apart), DIVISOR(heads),                \
      DIVISOR(row_length), DIVISOR(filter_width), WAY(x), WAY(y), ARRAY(source), ARRAY(positions), ARRAY(weights)
#define LEVEL_OF                                                                                           \
  (Level{tasks, channels, summed, int(team), DIVISOR_OF(queries), DIVISOR_OF(apart), DIVISOR_OF(heads),    \
         DIVISOR_OF(row_length), DIVISOR_OF(filter_width), {WAY_OF(x), WAY_OF(y)}, FIELD_OF(source),       \
         FIELD_OF(positions), FIELD_OF(weights)})

#define WEIGH(T, F)                                                                             \
  KERNEL(weigh_##F, LEVEL, ARRAY(dst), i64 adds) { weigh<T>(LEVEL_OF, FIELD_OF(dst), adds); }   \
  KERNEL(weigh_grad_##F, LEVEL, ARRAY(d_dst), ARRAY(d_source), T* d_positions, T* d_weights) {  \
    weigh_grad<T>(LEVEL_OF, FIELD_OF(d_dst), FIELD_OF(d_source), d_positions, d_weights);       \
  }
WEIGH(float, f32)
WEIGH(double, f64)
