// The arguments and the scratch memory that nms.cu and softnms.cu share.
#pragma once

#include <type_traits>

#include "boxes.cuh"
#include "divisor.cuh"

// internal/device/nmsplan.go has these sizes too.
constexpr int tile = block_threads, run_length = 4 * tile, longest_band = 16 * tile;
constexpr int word = 32;  // bits

// gone marks, in Work::rivals, a candidate that was dropped, or that soft NMS has taken.
constexpr u32 gone = 1u << 31;
constexpr u32 refused = ~0u;  // in the place of the number of kept boxes

INLINE u32 lanes_before(u32 lanes) { return __popc(lanes & ((1u << lane_id()) - 1)); }

// Bits are as many as one load takes.
struct alignas(16) Bits {
  static constexpr int words = 4, count = words * word;
  u32 of[words];

  // common is 0 unless both have a bit.
  INLINE u32 common(Bits o) const {
    return (of[0] & o.of[0]) | (of[1] & o.of[1]) | (of[2] & o.of[2]) | (of[3] & o.of[3]);
  }
};

// An Entry is a candidate to be sorted. Its id, box * classes + class, settles
// equal scores, so the order is that of a stable sort however entries arrive.
template <class T>
struct alignas(2 * sizeof(T)) Entry {
  T score;
  u32 id;

  INLINE bool before(const Entry& o) const { return (score > o.score) | ((score == o.score) & (id < o.id)); }
};

// min_score is NaN for no limit.
template <class T>
INLINE bool passes(T score, T min_score) {
  return !isnan(score) && !(score <= min_score);
}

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
  u32* winners;  // the places of the kept boxes in the sorted order
  Bits* mask;

  INLINE bool finished(u32 start) const { return start >= count || kept >= most; }
  INLINE bool is_present(u32 i) const { return i < count && rivals[i] < gone; }

  // Bit j of row i says that candidate j of the band would suppress the later i. The same
  // part of neighbouring rows lies together.
  INLINE Bits& bits(u32 row, u32 part) const { return mask[part * band + row]; }
};

// room is the candidates of an image, rounded up to whole tiles.
#define WORK(T)                                                                                                    \
  i64 batch, i64 room, i64 band, i64 most, u32 *counts, Entry<T>*entries, Entry<T>*spare, Rectangle<T>*rectangles, \
      i64 *labels, u32 *rivals, u32 *winners, Bits *mask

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
          winners + at,
          mask + image * band * (band / Bits::count)};
}
#define WORK_OF work_of(batch, room, band, most, counts, entries, spare, rectangles, labels, rivals, winners, mask)

// boxes is (B,N,numbers), scores is (B,N,C), and classes is (B,N,1) or null.
struct Input {
  Array boxes, scores, classes;
  u32 box_count, class_count;
  Divisor by_classes;
  BoxFormat format;

  INLINE u32 box(u32 id) const { return by_classes.quotient(int(id)); }
  INLINE u32 class_of(u32 id) const { return id - box(id) * class_count; }
  INLINE i64 label(u32 image, u32 id) const { return classes.data ? classes.at<i64>(image, id, 0) : class_of(id); }
};

#define INPUT ARRAY(boxes), ARRAY(scores), ARRAY(classes), i64 box_count, DIVISOR(class_count), i64 format
#define INPUT_OF                                                                                                     \
  Input {                                                                                                            \
    ARRAY_OF(boxes), ARRAY_OF(scores), ARRAY_OF(classes), u32(box_count), u32(class_count), DIVISOR_OF(class_count), \
        BoxFormat(format)                                                                                            \
  }

// shape_of returns the box of candidate i, which has that id. Rectangles are laid out in
// order. Other shapes are made from the input, so that they need no more scratch memory.
template <class Shape, class T>
INLINE Shape shape_of(const Work<T>& w, const Input& in, u32 i, const u32& id) {
  if constexpr (std::is_same_v<Shape, Rectangle<T>>) {
    return w.rectangles[i];
  } else {
    return Shape::read(in.boxes, w.image, in.box(id), in.format);
  }
}
