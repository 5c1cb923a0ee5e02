// Making the Map of one item, once for a whole block.
#pragma once

#include "map.cuh"

// A Frame is all that a guide is made from.
struct Frame {
  Array guide;
  Extent out;
  Sampling s;

  INLINE Axis<double, i64> source_axis(int a) const { return {s.source[a], s.padding, s.align_corners}; }
};

// A Plan lies in shared memory. The functions that fill it, and those that take the
// slow way, are not inlined, to keep their registers and their code out of the kernels.
template <class T, int Rank>
struct Plan {
  Frame frame;
  Map<T, Rank> map;
  ExactMap<Rank> exact;
};

template <class T, int Rank>
INLINE Plan<T, Rank>& shared_plan() {
  __shared__ Plan<T, Rank> plan;
  return plan;
}

// An Entry is a lane's place in the matrix that its warp makes. Lanes past the matrix work on zeros.
struct Entry {
  int row = lane_id() / 4, column = lane_id() % 4;

  INLINE double from_column(int c, double value) const { return __shfl_sync(whole_warp, value, 4 * row + c); }
  INLINE double from_row(int r, double value) const { return __shfl_sync(whole_warp, value, 4 * r + column); }
};

INLINE Units<double> output_units(const Frame& f, int axis) {
  const double length = f.out.length[axis];
  if (f.s.guide == Guide::keypoints) return {f.s.patch_scale, (length - 1) / 2};
  if (f.s.pixels) return {1, 0};
  return {(f.s.align_corners && length > 1 ? length - 1 : length) / 2, (length - 1) / 2};
}

// read_entry returns a lane's entry of theta, or of the matrix of a keypoint.
template <class T, int Rank>
INLINE double read_entry(Plan<T, Rank>& plan, i64 n, Entry e) {
  const Frame& f = plan.frame;
  auto read = [&](int y, int x) {
    return f64::load(f.guide, n * f.guide.n + y * f.guide.step[1] + x * f.guide.step[0]);
  };
  if (Rank == 3 || f.s.guide != Guide::keypoints) {
    return f.guide.data && e.row < Rank + f.s.projective && e.column <= Rank ? read(e.row, e.column) : 0;
  }
  const double centre = read(0, e.row % 2), size = read(0, 2);
  double sine, cosine;
  sincospi(read(0, 3) / 180, &sine, &cosine);
  if (lane_id() == 0) plan.map.size = size, plan.map.sine = sine, plan.map.cosine = cosine;
  if (e.row > 1) return 0;
  return e.column >= 2 ? centre : size * (e.row == e.column ? cosine : e.row == 0 ? -sine : sine);
}

// fold takes the units of both the output and the source into the matrix, and finds
// where that can be trusted, as internal/cpu/sampler/pixelmap.go does.
template <class T, int Rank>
INLINE void fold(Plan<T, Rank>& plan, Entry e, double entry, Units<double> in, Units<double> out) {
  const Frame& f = plan.frame;
  const bool divides = Rank == 2 && f.s.projective;
  double step = entry * in.scale + in.centre * (divides ? e.from_row(2, entry) : e.column == Rank);
  if (e.column < Rank && step != 0) step /= out.scale;
  double shift = e.from_column(Rank, step), length = 0;
#pragma unroll
  for (int c = 0; c < Rank; c++) {
    const double along = e.from_column(c, step);
    shift -= e.from_column(c, out.centre) * along, length += fabs(along) * f.out.length[c];
  }
  double unit = 1, divisor = 1;
  if (divides) {  // a homography may come at any scale, and a power of two changes no digit
    int exponent;
    divisor = frexp(e.from_row(2, length + fabs(shift)), &exponent), unit = ldexp(1.0, -exponent);
  } else if (const double period = f.source_axis(min(e.row, Rank - 1)).period(); period > 0) {
    if (fabs(shift) >= period && fabs(shift) < 0x1p40) shift -= period * trunc(shift / period);
  }
  if (e.row < 3 && e.column <= Rank) plan.map.folded[e.row][e.column] = (e.column < Rank ? step : shift) * unit;
  double travel = 0, reach = 0;
#pragma unroll
  for (int r = 0; r < Rank; r++)
    travel += e.from_row(r, length * unit), reach += e.from_row(r, (length + fabs(shift)) * unit);
  if (lane_id() != 0) return;
  const double least = sizeof(T) == 8 ? divisor * 0x1p-20 : fmax(divisor / 64, sqrt(reach / Rank * divisor) / 256);
  plan.map.least_divisor = travel <= 0x1p34 * divisor && reach <= DBL_MAX && divisor <= 1 ? least : INFINITY;
  plan.map.divides = plan.exact.divides = divides;
}

// read_map is the work of one warp, with a lane for each entry.
template <class T, int Rank>
__device__ __noinline__ void read_map(i64 n) {
  Plan<T, Rank>& plan = shared_plan<T, Rank>();
  const Entry e;
  const double entry = read_entry(plan, n, e);
  const Units<double> in = e.row < Rank ? source_units<double>(plan.frame.s, e.row) : Units<double>{1, 0};
  const Units<double> out = output_units(plan.frame, min(e.column, Rank - 1));
  if (e.row < 3 && e.column <= Rank) plan.map.matrix[e.row][e.column] = plan.exact.matrix[e.row][e.column] = entry;
  if (e.row < Rank && e.column == e.row) {
    plan.exact.source[e.row] = in, plan.exact.units[e.row] = out;
    plan.map.units[e.row] = {T(out.scale), T(out.centre)};
  }
  fold(plan, e, entry, in, out);
}

// block_plan makes the Plan of item n once, for all threads of the block.
template <class T, int Rank>
INLINE Plan<T, Rank>& block_plan(const Frame& f, i64 n) {
  Plan<T, Rank>& plan = shared_plan<T, Rank>();
  if (n != blockIdx.z) __syncthreads();  // the last item's may still be in use
  if (thread_id() == 0) plan.frame = f;
  __syncthreads();
  if (thread_id() < warp_threads) read_map<T, Rank>(n);
  __syncthreads();
  return plan;
}

// exact_point maps a position the slow way, to a landing near enough for T.
template <class T, int Rank>
__device__ __noinline__ Point<T, Rank> exact_point(const Plan<T, Rank>* plan, double x, double y, double z) {
  double position[Rank] = {x, y};
  if (Rank == 3) position[Rank - 1] = z;
  const auto exact = plan->exact.apply(position);
  Point<T, Rank> p;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    p.landing[a] = plan->frame.source_axis(a).position(exact.landing[a], {1, 0});
    p.from[a] = exact.from[a], p.to[a] = exact.to[a];
  }
  p.from[Rank] = p.weight = 1, p.divisor = exact.divisor;
  return p;
}
