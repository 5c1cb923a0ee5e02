// The matrix product, which is also the convolution and both of its gradients.
//
// A block takes a tile of the result, and goes through the terms a step at a time. It
// copies a step of both factors into shared memory, by way of registers so that the next
// step's loads are in flight while this one is multiplied. Each thread adds up a small square
// in registers. Where each term and each column lies is worked out once, into tables.
// Every sum has a fixed order, so the result has the same bits on every run.
#include "product.cuh"

// A Pack is numbers that move to or from shared memory together.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Pack {
  T of[Count];

  static INLINE Pack& at(T& first) { return reinterpret_cast<Pack&>(first); }
};

// A Table has the Spots of some terms or columns in the right factor.
template <int Count>
struct Table {
  struct alignas(16) Position {
    Triple right;
    int unused;
  } positions[Count];
  i64 bytes[Count];  // a term's and a column's add up to an address

  template <class T>
  INLINE void put(int i, const Spot& s, const T* base) {
    positions[i] = {s.position, 0}, bytes[i] = reinterpret_cast<i64>(base) + s.offset * i64(sizeof(T));
  }
};

// No position of a column brings this z within a volume.
constexpr int nowhere = -(3 << 29);
// In place of an offset in the left factor or in the result.
constexpr i64 absent = -1;

// A Tile of Rows by Columns takes Depth terms at a step. A thread has Own by Own sums, in
// squares of 4. If that leaves threads over, they form slices, which share out each step's terms.
// internal/device/tiling.go lists the same sizes.
template <class T, int Rows, int Columns, int Depth, int Own>
struct Tile {
  static constexpr int four = 4, squares = Own / four, down = Rows / Own, across = Columns / Own;
  static constexpr int slices = block_threads / (down * across);
  static constexpr int lefts = Rows * Depth / block_threads,
                       rights = Columns * Depth / block_threads;  // that a thread loads
  static constexpr int tabled = block_threads;                    // terms at a time
  using Four = Pack<T, four>;

  struct Shared {
    union {
      // The odd length spreads a column over the banks.
      struct {
        alignas(16) T left[Depth][Rows + four], right[Depth][Columns + four];
      } step;
      T sums[slices][down * four][across * four];
    };
    Table<tabled> terms;
    Table<Columns> columns;
    i64 left_offsets[tabled], out_offsets[Columns];
  };

  const Product<T>& p;
  Shared& shared;
  const int top, first;  // row and column
  const int item_number;
  const int start, end;  // of the terms
  const Digits item{p.items, item_number};
  const int x = threadIdx.x % across, y = threadIdx.x / across % down, slice = threadIdx.x / (across * down);
  Pack<T, lefts> next_left;
  Pack<T, rights> next_right;
  T sums[Own][Own] = {};

  // A column past the last reads what the last does, and is not written.
  INLINE void table_columns() {
    if (threadIdx.x >= Columns) return;
    const int column = first + threadIdx.x;
    const Digits digits(p.columns, min(column, p.columns.count - 1));
    shared.columns.put(threadIdx.x, p.right.start(item) + p.right.moved(p.right.across, digits), p.right.data);
    const Spot out = p.out.start(item) + p.out.moved(p.out.across, digits);
    shared.out_offsets[threadIdx.x] =
        column < p.columns.count && p.out.lengths.holds(out.position) ? out.offset : absent;
  }

  // A term that does not exist is 0 in both factors, since either might be infinite.
  INLINE void table_terms(int start) {
    const Digits digits(p.terms, min(start + int(threadIdx.x), end));
    const Spot left = p.left.start(item) + p.left.moved(p.left.across, digits);
    Spot right = p.right.moved(p.right.down, digits);
    const bool exists = start + int(threadIdx.x) < end && p.left.lengths.holds(left.position);
    if (!exists) right.position.z = nowhere;
    shared.terms.put(threadIdx.x, right, static_cast<const T*>(nullptr));
    shared.left_offsets[threadIdx.x] = exists ? left.offset : absent;
  }

  // A thread loads some rows of one term.
  INLINE void load_left(int step) {
    const i64 offset = shared.left_offsets[step + threadIdx.x % Depth];
    const int row = top + threadIdx.x / Depth * lefts, rows = offset == absent ? 0 : p.rows - row;
    const T* from = p.left.data + row * p.left.down.stride + offset;
#pragma unroll
    for (int i = 0; i < lefts; i++, from += p.left.down.stride) next_left.of[i] = i < rows ? __ldg(from) : 0;
  }

  // A thread loads some terms of one column, or the other way round, so that a warp reads neighbours.
  template <class One, class Some>
  INLINE void load_right(const One& ones, int one, const Some& some, int start, bool checked) {
    const T* from[rights];
#pragma unroll
    for (int i = 0; i < rights; i++) from[i] = reinterpret_cast<const T*>(ones.bytes[one] + some.bytes[start + i]);
    if (checked) {
      const auto own = ones.positions[one];
#pragma unroll
      for (int i = 0; i < rights; i++) {
        const auto other = some.positions[start + i];
        next_right.of[i] = p.right.lengths.holds(own.right + other.right) ? __ldg(from[i]) : 0;
      }
    } else {
#pragma unroll
      for (int i = 0; i < rights; i++) next_right.of[i] = __ldg(from[i]);
    }
  }

  INLINE void load(int step, bool checked) {
    load_left(step);
    if (p.along_terms) {
      load_right(shared.terms, step + threadIdx.x % Depth, shared.columns, threadIdx.x / Depth * rights, checked);
    } else {
      load_right(shared.columns, threadIdx.x % Columns, shared.terms, step + threadIdx.x / Columns * rights, checked);
    }
  }

  INLINE void share() {
    next_left.at(shared.step.left[threadIdx.x % Depth][threadIdx.x / Depth * lefts]) = next_left;
    if (p.along_terms) {
      next_right.at(shared.step.right[threadIdx.x % Depth][threadIdx.x / Depth * rights]) = next_right;
      return;
    }
#pragma unroll
    for (int i = 0; i < rights; i++)
      shared.step.right[threadIdx.x / Columns * rights + i][threadIdx.x % Columns] = next_right.of[i];
  }

  INLINE void multiply() {
#pragma unroll
    for (int turn = 0; turn < Depth / slices; turn++) {
      const int k = slice * (Depth / slices) + turn;
      Four a[squares], b[squares];
#pragma unroll
      for (int i = 0; i < squares; i++) {
        a[i] = Four::at(shared.step.left[k][(i * down + y) * four]);
        b[i] = Four::at(shared.step.right[k][(i * across + x) * four]);
      }
#pragma unroll
      for (int i = 0; i < Own; i++) {
#pragma unroll
        for (int j = 0; j < Own; j++) sums[i][j] += a[i / four].of[i % four] * b[j / four].of[j % four];
      }
    }
  }

  // Each turn shares the step that the last one loaded.
  INLINE void add_terms() {
    const bool has_sums = top + y * four < p.rows && first + x * four < p.columns.count;
#pragma unroll 1
    for (int done = 0;; done += Depth) {
      const int left = end - start - done;
      if (done % tabled == 0 && left > 0) table_terms(start + done);
      if (done > 0) share();
      __syncthreads();
      if (left > 0) load(done % tabled, p.padded || left < Depth);
      if (done > 0 && has_sums) multiply();
      __syncthreads();
      if (left <= 0) return;
    }
  }

  // The sums pass through shared memory, where slices meet and a warp finds neighbours to write.
  INLINE void write_square(int i, int j) {
#pragma unroll
    for (int r = 0; r < four; r++) {
      const T* own = &sums[i * four + r][j * four];
      Four::at(shared.sums[slice][y * four + r][x * four]) = {own[0], own[1], own[2], own[3]};
    }
    __syncthreads();
    constexpr int width = across * four, height = down * four;
    const int at = threadIdx.x % width, column = j * width + at, row = top + i * height;
    const i64 offset = shared.out_offsets[column];
    const i64 rows_before = (i64(blockIdx.y) * p.items.count + item_number) * p.rows;
#pragma unroll 1
    for (int r = threadIdx.x / width; r < min(height, p.rows - row) && offset != absent; r += block_threads / width) {
      T sum = shared.sums[0][r][at];
#pragma unroll
      for (int s = 1; s < slices; s++) sum += shared.sums[s][r][at];
      if (p.padded && sum != sum) sum = p.plain_sum(item, row + r, first + column, start, end);
      if (p.parts > 1) {
        p.partial[(rows_before + row + r) * p.columns.count + first + column] = sum;
      } else {
        p.finish(sum, offset + (row + r) * p.out.down.stride, item, row + r, first + column);
      }
    }
  }

  INLINE void write() {
#pragma unroll
    for (int i = 0; i < squares * squares; i++) {
      if (i > 0) __syncthreads();
      write_square(i / squares, i % squares);
    }
  }

  // The blocks along x go down the tiles first, so that neighbours share the right factor. Those
  // along y take part_terms each.
  static INLINE void run(const Product<T>& p, Divisor tiles_down, Divisor tiles_across, int part_terms) {
    __shared__ Shared shared;
    int block = blockIdx.x;
    const int top = tiles_down.take(block) * Rows, first = tiles_across.take(block) * Columns;
    const int start = blockIdx.y * part_terms;
    Tile tile{p, shared, top, first, block, start, start + min(part_terms, p.terms.count - start)};
    tile.table_columns();
    tile.add_terms();
    tile.write();
  }
};

// add_up gives each result a thread, which adds its parts in order, or without any its terms. There are under 2³¹.
template <class T>
INLINE void add_up(const Product<T>& p) {
  const int results = p.items.count * p.rows * p.columns.count;
  for_each_index(results, [&](int i) {
    const int column = i % p.columns.count, row = i / p.columns.count % p.rows;
    const Digits item(p.items, i / p.columns.count / p.rows);
    const Spot out = p.out.start(item) + p.out.moved(p.out.across, {p.columns, column});
    if (!p.out.lengths.holds(out.position)) return;
    T sum = p.parts == 0 ? p.plain_sum(item, row, column, 0, p.terms.count) : 0;
#pragma unroll 8
    for (int part = 0; part < p.parts; part++) sum += p.partial[part * results + i];
    p.finish(sum, out.offset + row * p.out.down.stride, item, row, column);
  });
}

KERNEL(product_sums_f32, PRODUCT(float)) { add_up(PRODUCT_OF(float)); }
KERNEL(product_sums_f64, PRODUCT(double)) { add_up(PRODUCT_OF(double)); }

#define TILING(name, T, ...)                                                                                \
  KERNEL(name, PRODUCT(T), DIVISOR(tiles_down), DIVISOR(tiles_across), i64 part_terms) {                    \
    Tile<T, __VA_ARGS__>::run(PRODUCT_OF(T), DIVISOR_OF(tiles_down), DIVISOR_OF(tiles_across), part_terms); \
  }
TILING(product_large_f32, float, 128, 128, 8, 8)
TILING(product_square_f32, float, 64, 64, 16, 4)
TILING(product_square_f64, double, 64, 64, 16, 4)
TILING(product_flat_f32, float, 16, 64, 32, 4)
TILING(product_flat_f64, double, 16, 64, 32, 4)
