// What a product multiplies: Product in package internal/device, which explains it.
#pragma once

#include "activate.cuh"
#include "window.cuh"

// A Counter numbers the pixels of a row of volumes.
struct Counter {
  int count;
  Lengths lengths;
};

// Digits are such a number, taken apart.
struct Digits {
  int volume;
  Triple position;

  INLINE Digits(const Counter& counter, int i) : volume(i) { position = counter.lengths.split(volume); }
};

// A Walk is how a counter moves through an operand.
struct Walk {
  i64 stride;
  Triple step;
};

// A Spot is a way through an operand. Those of an element's three counters add up to its place.
struct Spot {
  i64 offset;
  Triple position;
};

INLINE Spot operator+(const Spot& a, const Spot& b) { return {a.offset + b.offset, a.position + b.position}; }

template <class T>
struct Operand {
  T* data;
  Triple lengths, origin;
  Walk item, down, across;

  INLINE Spot spot(i64 start, Triple p) const { return {start + (i64(p.z) * lengths.y + p.y) * lengths.x + p.x, p}; }
  INLINE Spot moved(const Walk& w, const Digits& d) const { return spot(d.volume * w.stride, d.position * w.step); }
  INLINE Spot start(const Digits& of_item) const { return spot(0, origin) + moved(item, of_item); }
};

template <class T>
struct Product {
  int rows;
  Counter columns, terms, items;
  Operand<const T> left, right;
  Operand<T> out;
  bool padded;       // an element of left or right may lie outside its volume
  bool along_terms;  // neighbours in right differ in their term, rather than in their column
  const T* bias;
  bool bias_by_column;
  T slope;
  Activation activation;
  const T* addend;  // is laid out as out is, or is null
  T* partial;  // the sums of the parts that share out the terms, if several: by part, item, row and column
  int parts;

  // finish writes a result, at an offset in out. Every result passes through here.
  INLINE void finish(T sum, i64 offset, const Digits& item, int row, int column) const {
    sum = activated(sum, bias, bias_by_column ? column : i64(item.volume) * rows + row, slope);
    if (activation != Activation::none) sum = curved(activation, sum);
    out.data[offset] = addend ? sum + addend[offset] : sum;
  }

  // plain_sum leaves out the padding, whose zeros make a NaN of a factor that is not finite.
  INLINE T plain_sum(const Digits& item, int row, int column, int start, int end) const {
    const Spot in_left = left.start(item), in_right = right.start(item) + right.moved(right.across, {columns, column});
    T sum = 0;
#pragma unroll 1
    for (int term = start; term < end && sum == sum; term++) {
      const Digits digits(terms, term);
      const Spot a = in_left + left.moved(left.across, digits), b = in_right + right.moved(right.down, digits);
      if (left.lengths.holds(a.position) && right.lengths.holds(b.position))
        sum += left.data[a.offset + row * left.down.stride] * right.data[b.offset];
    }
    return sum;
  }
};

#define COUNTER(a) i64 a, LENGTHS(a)
#define COUNTER_OF(a) \
  Counter { int(a), LENGTHS_OF(a) }
#define WALK(a) i64 a##_stride, TRIPLE(a)
#define WALK_OF(a) \
  Walk { a##_stride, TRIPLE_OF(a) }
#define OPERAND(T, a) T *a, TRIPLE(a), TRIPLE(a##_origin), WALK(a##_item), WALK(a##_down), WALK(a##_across)
#define OPERAND_OF(a) \
  {a, TRIPLE_OF(a), TRIPLE_OF(a##_origin), WALK_OF(a##_item), WALK_OF(a##_down), WALK_OF(a##_across)}

#define PRODUCT(T)                                                                                                 \
  i64 rows, COUNTER(columns), COUNTER(terms), COUNTER(items), OPERAND(const T, left), OPERAND(const T, right),     \
      OPERAND(T, out), i64 padded, i64 along_terms, const T *bias, i64 bias_by_column, double slope, i64 activation, \
      const T *addend, T *partial, i64 parts
#define PRODUCT_OF(T)                                                                                              \
  Product<T> {                                                                                                     \
    int(rows), COUNTER_OF(columns), COUNTER_OF(terms), COUNTER_OF(items), OPERAND_OF(left), OPERAND_OF(right),     \
        OPERAND_OF(out), padded != 0, along_terms != 0, bias, bias_by_column != 0, T(slope), Activation(activation), \
        addend, partial, int(parts)                                                                                \
  }
