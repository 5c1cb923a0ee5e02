// The fast forward kernels of the samplers: see tile.cuh.
#include <limits.h>

#include "cell.cuh"

// A Writer stores a pixel's channels in turn. They are floats, or perhaps bytes if those were read.
template <class S>
struct Writer {
  u8* to;
  int size;
  i64 step;

  INLINE Writer(const Array& dst, const Tile& tile)
      : size(sizeof(S) == 1 && int(dst.type) == int(Element::uint8) ? 1 : 4), step(dst.c * size) {
    to = ahead(static_cast<u8*>(dst.data), tile.offset(dst) * size);
  }

  INLINE Writer at(int offset) const {
    Writer moved = *this;
    moved.to = ahead(to, i64(offset) * size);
    return moved;
  }

  INLINE void put(float value) {
    if (size == 1) {
      *to = to_byte(value);
    } else {
      *reinterpret_cast<float*>(to) = value;
    }
    to = ahead(to, step);
  }
};

// A Blender goes through the channels of one pixel. With Pairs the source's pixels lie side by
// side along x, so that one pointer serves two taps.
template <int Rank, class S, bool Pairs>
struct Blender {
  static constexpr int taps = 1 << Rank, share = Pairs ? 2 : 1;
  const S* from[taps / share];
  float weight[taps], outside;

  INLINE Blender(const Cell<Rank>& cell, const S* plane, Array src) : outside(cell.outside) {
    if (Pairs) src.step[0] = 1;
#pragma unroll
    for (int t = 0; t < taps; t++) {
      weight[t] = cell.weight_of(t);
      if (t % share == 0) from[t / share] = ahead(plane, cell.offset(t, src));
    }
  }

  // blend does Count channels, and returns their sum. All their loads come first, so that they wait together.
  template <int Count, bool Last>
  INLINE float blend(Writer<S>& out, int step, const Floats& f) {
    float sums[Count], total = 0;
#pragma unroll
    for (int c = 0; c < Count; c++) {
      sums[c] = outside * f.fills[c];
#pragma unroll
      for (int t = 0; t < taps; t++) sums[c] = fmaf(weight[t], __ldg(from[t / share] + t % share), sums[c]);
#pragma unroll
      for (int i = 0; i < taps / share; i++) {
        if (!Last || c + 1 < Count) from[i] = ahead(from[i], step);
      }
      total = c == 0 ? sums[c] : total + sums[c];
    }
#pragma unroll
    for (int c = 0; c < Count; c++) out.put(sums[c]);
    return total;
  }
};

// sample_generally does any pixels, from a row on. A weight of 0 hides even NaN.
template <int Rank, class S, class By>
INLINE void sample_generally(const Array& dst, const Array& src, const Frame& frame, const By& guide, Tile tile,
                             int row, const Floats& f) {
  tile.first_row = row - threadIdx.y;
  tile.each<Rank, false>(frame.out, [&](const int (&pixel)[Rank], int, bool) {
    typename By::Point point;
    Cell<Rank> cell;
    cell.locate_generally(guide, point, pixel);
    cell.hide_outside();
    Writer<S> out = Writer<S>(dst, tile).at(offset_of(dst, pixel));
    const S* plane = tile.plane<S>(src);
#pragma unroll 1
    for (int c = 0; c < tile.channels; c++, plane += src.c) {
      float sum = cell.outside * f.fill(c);
#pragma unroll
      for (int t = 0; t < 1 << Rank; t++) {
        const float weight = cell.weight_of(t), value = __ldg(plane + cell.offset(t, src));
        sum = fmaf(weight, weight == 0 ? 0 : value, sum);
      }
      out.put(sum);
    }
  });
}

// A kernel may be for fewer channels than a group, or for no fewer, and then needs fewer registers.
enum class Channels { few, many, any };

// locate takes the short way, if there is one, to a cell all of whose taps may be loaded.
template <bool Pairs, int Rank, class By>
INLINE bool locate(Cell<Rank>& cell, const By& guide, const int (&pixel)[Rank], const Sampling& s, const Floats& f) {
  typename By::Point point;
  return cell.locate(guide, point, pixel, s, f, [&] { return cell.hide_outside(), !Pairs || cell.pair(s.source[0]); });
}

// sample_channels returns the first row whose pixel has no short way. One that gave a NaN counts
// too, as that may have come from a tap of weight 0.
template <int Rank, class S, bool Pairs, Channels Takes, class By>
INLINE int sample_channels(const Array& dst, const Array& src, const Frame& frame, const By& guide, const Tile& tile,
                           const Floats& f) {
  const Writer<S> item(dst, tile);
  const S* const plane = tile.plane<S>(src);
  int waiting = INT_MAX;
  tile.each<Rank, false>(frame.out, [&](const int (&pixel)[Rank], int row, bool) {
    Cell<Rank> cell;
    if (locate<Pairs>(cell, guide, pixel, frame.s, f)) {
      Blender<Rank, S, Pairs> blender(cell, plane, src);
      Writer<S> out = item.at(offset_of(dst, pixel));
      float total = 0;
      // The channels that do not fill a group come first. If a group follows, all have one Fill.
      const int odd = tile.channels % u32(channel_group);
      if constexpr (Takes == Channels::many) {
#pragma unroll 1
        for (int left = odd; left > 0; left--) total += blender.template blend<1, false>(out, src.c, f);
      } else if (Takes == Channels::few || odd > 0) {
        constexpr bool last = Takes == Channels::few;
        total = odd == 3   ? blender.template blend<3, last>(out, src.c, f)
                : odd == 1 ? blender.template blend<1, last>(out, src.c, f)
                           : blender.template blend<2, last>(out, src.c, f);
      }
#pragma unroll 1
      for (int left = tile.channels / u32(channel_group); Takes != Channels::few && left > 0; left--) {
        total += blender.template blend<channel_group, false>(out, src.c, f);
      }
      if (sizeof(S) == 1 || !isnan(total)) return;
    }
    waiting = min(waiting, row);
  });
  return waiting;
}

// load_pixels gives two pixels of 3 or 4 bytes from an offset on, from the whole words that hold them.
INLINE void load_pixels(u32* pixels, const u32* words, u32 offset, int channels) {
  const u32* word = ahead(words, offset / 4);
  const u32 first = __ldg(word), second = __ldg(word + 1), third = offset % 4 + 2 * channels > 8 ? __ldg(word + 2) : 0;
  pixels[0] = __funnelshift_r(first, second, 8 * offset);
  pixels[1] = __funnelshift_rc(pixels[0], __funnelshift_r(second, third, 8 * offset), 8 * channels);
}

// byte_of converts a byte by putting it into the last bits of 2^23, as a GPU has few units that convert.
INLINE float byte_of(u32 word, int i, u32 power) {
  return __int_as_float(__byte_perm(word, power, 0x7440 + i)) - 0x1p23f;
}

// store_pixel is for a whole warp, and rows of whole words. Four pixels of three channels are three words.
INLINE void store_pixel(u8* to, u32 bytes, int channels, bool live) {
  if (channels == 3) {
    const u32 place = threadIdx.x % 4, next = __shfl_down_sync(whole_warp, bytes, 1);
    bytes = __funnelshift_r(bytes << 8, next, 8 * place + 8), to += place, live &= place < 3;
  }
  if (live) *reinterpret_cast<u32*>(to) = bytes;
}

// sample_words is sample_channels for pixels of 3 or 4 bytes that lie side by side. It writes the same, or floats in
// any layout.
template <int Rank, class S, bool, Channels, class By>
INLINE int sample_words(const Array& dst, const Array& src, const Frame& frame, const By& guide, const Tile& tile,
                        const Floats& f) {
  const int channels = frame.out.channels;
  const u32 power = 0x4b000000 + channels / 8;  // the bits of 2^23, which must be in a register
  const Writer<S> item(dst, tile);
  const auto* in = reinterpret_cast<const u32*>(tile.plane<S>(src));
  int waiting = INT_MAX;
  tile.each<Rank, true>(frame.out, [&](const int (&pixel)[Rank], int row, bool live) {
    float sums[channel_group] = {};
    Cell<Rank> cell;
    if (live && locate<true>(cell, guide, pixel, frame.s, f)) {
      u32 taps[1 << Rank];
#pragma unroll
      for (int t = 0; t < 1 << Rank; t += 2) load_pixels(taps + t, in, cell.offset(t, src), channels);
#pragma unroll
      for (int c = 0; c < channel_group; c++) {
        if (c == 3 && channels == 3) break;
        sums[c] = cell.outside * f.fills[c];
#pragma unroll
        for (int t = 0; t < 1 << Rank; t++) sums[c] = fmaf(cell.weight_of(t), byte_of(taps[t], c, power), sums[c]);
      }
    } else if (live) {
      waiting = min(waiting, row);
    }
    Writer<S> out = item.at(offset_of(dst, pixel));
    if (out.size == 1) {
      u32 bytes = 0;
#pragma unroll
      for (int c = 0; c < channel_group; c++) bytes |= u32(to_byte(sums[c])) << 8 * c;
      store_pixel(out.to, bytes, channels, live);
    } else if (live) {
#pragma unroll
      for (int c = 0; c < channel_group; c++) {
        if (c < 3 || channels == 4) out.put(sums[c]);
      }
    }
  });
  __syncthreads();  // a pixel that waits may have been stored by its neighbour
  return waiting;
}

// The rows that wait are done at the end, where they do not compete for registers.
#define FAST(name, blocks, sample, By, Rank, S, Pairs, takes)                                              \
  LEAN_KERNEL(blocks, name, EXTENT, ARRAY(dst), ARRAY(src), ARRAY(guide), SAMPLING, TILE, FLOATS) {        \
    const Tile tile = TILE_OF(0);                                                                          \
    if (tile.item >= u32(batch)) return;                                                                   \
    const Frame frame = {ARRAY_OF(guide), EXTENT_OF, SAMPLING_OF};                                         \
    const By<Rank> by(frame, tile.item);                                                                   \
    const int waiting =                                                                                    \
        sample<Rank, S, Pairs, Channels::takes>(ARRAY_OF(dst), ARRAY_OF(src), frame, by, tile, FLOATS_OF); \
    if (waiting != INT_MAX)                                                                                \
      sample_generally<Rank, S>(ARRAY_OF(dst), ARRAY_OF(src), frame, by, TILE_OF(0), waiting, FLOATS_OF);  \
  }

// The names end in how the source is read.
#define FAST_BY(op, By)                                                   \
  FAST(op##_fast2_few_pairs, 6, sample_channels, By, 2, float, true, few) \
  FAST(op##_fast2_pairs, 5, sample_channels, By, 2, float, true, many)    \
  FAST(op##_fast3_pairs, 4, sample_channels, By, 3, float, true, any)     \
  FAST(op##_fast2_floats, 4, sample_channels, By, 2, float, false, any)   \
  FAST(op##_fast2_bytes, 4, sample_channels, By, 2, u8, false, any)       \
  FAST(op##_fast2_words, 5, sample_words, By, 2, u8, true, any)
FAST_BY(grid_sample, FastGrid)
FAST_BY(warp, FastMap)
