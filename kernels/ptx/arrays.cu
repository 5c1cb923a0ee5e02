// Clearing, copying and gathering strided arrays.
#include "axes.cuh"
#include "elements.cuh"

// for_each_element gives the thread its pixels, in every channel.
template <class F>
INLINE void for_each_element(const Extent& extent, F visit) {
  for_each_item(extent, [&](i64 n) {
    for_each_pixel<3, i64>(extent, [&](const i64(&pixel)[3], bool live) {
#pragma unroll 1
      for (i64 c = 0; live && c < extent.channels; c++) visit(n, c, pixel);
    });
  });
}

KERNEL(clear, EXTENT, ARRAY(array)) {
  const Array a = ARRAY_OF(array);
  for_each_element(EXTENT_OF, [&](i64 n, i64 c, const i64(&pixel)[3]) { f64::store(a, a.element(n, c, pixel), 0); });
}

// clear_words zeroes two stretches of words.
KERNEL(clear_words, u32* first, i64 first_words, u32* second, i64 second_words) {
  for_each_index(first_words, [&](i64 i) { first[i] = 0; });
  for_each_index(second_words, [&](i64 i) { second[i] = 0; });
}

#define ROUND_SUMS(T, bits)                                                                   \
  KERNEL(round_sums_f##bits, EXTENT, ARRAY(dst), ARRAY(sums)) {                               \
    const Array to = ARRAY_OF(dst), from = ARRAY_OF(sums);                                    \
    for_each_element(EXTENT_OF, [&](i64 n, i64 c, const i64(&pixel)[3]) {                     \
      to.at<T>(to.element(n, c, pixel)) = from.at<Sum<T>>(from.element(n, c, pixel)).value(); \
    });                                                                                       \
  }
ROUND_SUMS(float, 32)
ROUND_SUMS(double, 64)

// The two sets of axes have the same lengths. A null src gives zeros.
#define COPY(E, bits)                                                                              \
  KERNEL(copy_##bits, E* dst, AXES(to), const E* src, AXES(from)) {                                \
    const Axes to = AXES_OF(to), from = AXES_OF(from);                                             \
    for_each_index(to.count(), [&](i64 i) { dst[to.offset(i)] = src ? src[from.offset(i)] : 0; }); \
  }
COPY(u8, 8)
COPY(u16, 16)
COPY(u32, 32)
COPY(u64, 64)

// dst and src are (B,K,L) and (B,N,L), and indices is (B,K,1). An index outside
// the source gives zeros.
template <class E>
INLINE void gather(const Extent& extent, const Array& dst, const Array& src, const Array& indices, i64 rows) {
  for_each_cell(extent, [&](i64 n, i64 k, i64 x) {
    i64 row = indices.at<i64>(n, k, 0);
    dst.at<E>(n, k, x) = row >= 0 && row < rows ? src.at<E>(n, row, x) : 0;
  });
}

#define GATHER(E, bits)                                                             \
  KERNEL(gather_##bits, EXTENT, ARRAY(dst), ARRAY(src), ARRAY(indices), i64 rows) { \
    gather<E>(EXTENT_OF, ARRAY_OF(dst), ARRAY_OF(src), ARRAY_OF(indices), rows);    \
  }
GATHER(u8, 8)
GATHER(u16, 16)
GATHER(u32, 32)
GATHER(u64, 64)

template <class T>
INLINE void gather_grad(const Extent& extent, const Array& d_src, const Array& d_dst, const Array& indices, i64 rows) {
  for_each_cell(extent, [&](i64 n, i64 k, i64 x) {
    i64 row = indices.at<i64>(n, k, 0);
    if (row >= 0 && row < rows)
      add_to(d_src, n * d_src.n + row * d_src.step[1] + x * d_src.step[0], d_dst.at<T>(n, k, x));
  });
}

#define GATHER_GRAD(T, bits)                                                                  \
  KERNEL(gather_grad_f##bits, EXTENT, ARRAY(d_src), ARRAY(d_dst), ARRAY(indices), i64 rows) { \
    gather_grad<T>(EXTENT_OF, ARRAY_OF(d_src), ARRAY_OF(d_dst), ARRAY_OF(indices), rows);     \
  }
GATHER_GRAD(float, 32)
GATHER_GRAD(double, 64)
