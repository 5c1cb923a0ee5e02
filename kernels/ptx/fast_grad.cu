// The fast backward kernels of the samplers: see tile.cuh.
#include "cell.cuh"
#include "sample_grad.cuh"

// Incoming is the gradient of one output pixel, in the channels of a tile.
struct Incoming {
  const float* first;
  int step, channels;
};

// scatter adds a pixel's share to the source's gradient. The whole warp calls it.
template <int Rank>
INLINE void scatter(const Array& d_src, const Tile& tile, const Cell<Rank>& cell, Incoming in, bool live) {
  int offset[Cell<Rank>::taps];
  float weight[Cell<Rank>::taps];
#pragma unroll
  for (int t = 0; t < Cell<Rank>::taps; t++) offset[t] = cell.offset(t, d_src), weight[t] = cell.weight_of(t);
  const Run run(cell.index);
  const float* g = in.first;
  // Summing over runs pays once it saves half of the atomics.
  if (run.count > warp_threads / 2 && !holds_sums(d_src)) {
    if (!live) return;
#pragma unroll
    for (int t = 0; t < Cell<Rank>::taps; t++) weight[t] = cell.is_inside(t) ? weight[t] : 0;
    float* to = tile.plane<float>(d_src);
#pragma unroll 1
    for (int c = 0; c < in.channels; c++, g = ahead(g, in.step), to = ahead(to, int(d_src.c))) {
      const float gradient = __ldg(g);
      if (gradient == 0) continue;
#pragma unroll
      for (int t = 0; t < Cell<Rank>::taps; t++) {
        if (weight[t] != 0) atomicAdd(to + offset[t], weight[t] * gradient);
      }
    }
    return;
  }
  i64 to = tile.offset(d_src);
#pragma unroll 1
  for (int c = 0; c < in.channels; c++, g = ahead(g, in.step), to += int(d_src.c)) {
    const float gradient = live ? __ldg(g) : 0;
    float terms[Cell<Rank>::taps];
#pragma unroll
    for (int t = 0; t < Cell<Rank>::taps; t++) terms[t] = times(weight[t], gradient);
    run.sum(terms);
#pragma unroll
    for (int t = 0; t < Cell<Rank>::taps; t++) {
      if (run.leads && cell.is_inside(t) && terms[t] != 0) add_to(d_src, to + offset[t], terms[t]);
    }
  }
}

// With Careful a weight of 0 hides even NaN and infinity.
template <bool Careful>
INLINE float weighed(float weight, float value) {
  return Careful ? times(weight, value) : weight * value;
}

// blend_along halves a list of Count values of taps, by blending the pairs along an axis.
template <bool Careful, int Count>
INLINE void blend_along(float* values, const float (&weight)[2]) {
#pragma unroll
  for (int i = 0; i < Count / 2; i++)
    values[i] = weighed<Careful>(weight[0], values[2 * i]) + weighed<Careful>(weight[1], values[2 * i + 1]);
}

// slopes_of takes the values of the taps, and gives the slope of their blend along each axis from Axis on.
template <bool Careful, int Axis, int Rank>
INLINE void slopes_of(float (&slopes)[Rank], float* values, const Cell<Rank>& cell) {
  constexpr int pairs = Cell<Rank>::taps >> (Axis + 1);
  float steps[pairs];
#pragma unroll
  for (int i = 0; i < pairs; i++) steps[i] = values[2 * i + 1] - values[2 * i];
  if constexpr (Axis + 1 < Rank) blend_along<Careful, pairs>(steps, cell.weight[Axis + 1]);
  if constexpr (Axis + 2 < Rank) blend_along<Careful, pairs / 2>(steps, cell.weight[Axis + 2]);
  slopes[Axis] = weighed<Careful>(cell.slope[Axis], steps[0]);
  if constexpr (Axis + 1 < Rank) {
    blend_along<Careful, 2 * pairs>(values, cell.weight[Axis]);
    slopes_of<Careful, Axis + 1>(slopes, values, cell);
  }
}

// sum_slopes gives the gradient of a pixel's coordinates, and reports whether that is finite.
template <bool Careful, int Rank>
INLINE bool sum_slopes(float (&gradient)[Rank], const Array& src, const Tile& tile, const Cell<Rank>& cell, Incoming in,
                       const Floats& f) {
  int offset[Cell<Rank>::taps];
#pragma unroll
  for (int t = 0; t < Cell<Rank>::taps; t++) offset[t] = kept(cell.is_inside(t) ? cell.offset(t, src) : -1);
#pragma unroll
  for (int a = 0; a < Rank; a++) gradient[a] = isnan(cell.outside) ? NAN : 0;
  const float *from = tile.plane<float>(src), *g = in.first;
  float fill = f.fills[0], second = f.fills[1], third = f.fills[2];
#pragma unroll 1
  for (int c = 0; c < in.channels; c++, g = ahead(g, in.step), from = ahead(from, int(src.c))) {
    float values[Cell<Rank>::taps], slopes[Rank];
#pragma unroll
    for (int t = 0; t < Cell<Rank>::taps; t++) values[t] = offset[t] >= 0 ? __ldg(from + offset[t]) : fill;
    fill = second, second = third, third = f.fills[3];
    slopes_of<Careful, 0>(slopes, values, cell);
#pragma unroll
    for (int a = 0; a < Rank; a++) gradient[a] += __ldg(g) * slopes[a];
  }
  return isfinite(gradient[0] + gradient[1] + gradient[Rank - 1]);
}

// join_parts leaves the sum over threadIdx.z in the first of those threads. The whole block calls it.
template <int Rank>
INLINE void join_parts(float (&gradient)[Rank]) {
  __shared__ float parts[Rank][block_threads];
  const int pixels = blockDim.x * blockDim.y;
#pragma unroll
  for (int a = 0; a < Rank; a++) parts[a][threadIdx.z * pixels + thread_id()] = gradient[a];
  __syncthreads();
#pragma unroll 1
  for (int i = thread_id() + pixels; threadIdx.z == 0 && i < block_threads; i += pixels) {
#pragma unroll
    for (int a = 0; a < Rank; a++) gradient[a] += parts[a][i];
  }
  __syncthreads();
}

template <template <int> class By, int Rank>
INLINE void sample_grad(const Array& d_src, const Array& d_guide, const Array& d_dst, const Array& src,
                        const Frame& frame, const Tile& tile, const Floats& f) {
  By<Rank> guide(frame, tile.item);
  tile.each<Rank, true>(frame.out, [&](const int (&pixel)[Rank], int, bool live) {
    typename By<Rank>::Point point;
    Cell<Rank> cell = {};
    if (live && !cell.locate(guide, point, pixel, frame.s, f, [] { return true; }))
      cell.locate_generally(guide, point, pixel);
    const Incoming in = {ahead(tile.plane<float>(d_dst), offset_of(d_dst, pixel)), int(d_dst.c), tile.channels};
    if (d_guide.data) {
      float gradient[Rank] = {};
      if (live && !sum_slopes<false>(gradient, src, tile, cell, in, f))
        sum_slopes<true>(gradient, src, tile, cell, in, f);
      if (guide.per_pixel && blockDim.z > 1) join_parts(gradient);
      if (live && threadIdx.z == 0) guide.backward(d_guide, pixel, point, gradient);
    }
    if (d_src.data) scatter(d_src, tile, cell, in, live);
  });
  if (d_guide.data) guide.flush(d_guide);
}

#define FAST_GRAD(name, blocks, By, Rank)                                                                           \
  LEAN_KERNEL(blocks, name, EXTENT, ARRAY(d_src), ARRAY(d_guide), ARRAY(d_dst), ARRAY(src), ARRAY(guide), SAMPLING, \
              TILE, FLOATS) {                                                                                       \
    const Tile tile = TILE_OF(By<Rank>::per_pixel ? threadIdx.z : 0);                                               \
    if (tile.item >= u32(batch)) return;                                                                            \
    sample_grad<By, Rank>(ARRAY_OF(d_src), ARRAY_OF(d_guide), ARRAY_OF(d_dst), ARRAY_OF(src),                       \
                          {ARRAY_OF(guide), EXTENT_OF, SAMPLING_OF}, tile, FLOATS_OF);                              \
  }
FAST_GRAD(grid_sample_grad_fast2_f32, 4, FastGrid, 2)
FAST_GRAD(grid_sample_grad_fast3_f32, 3, FastGrid, 3)
FAST_GRAD(warp_grad_fast2_f32, 3, FastMap, 2)
FAST_GRAD(warp_grad_fast3_f32, 2, FastMap, 3)
