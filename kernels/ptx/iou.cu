// The matrix of IoUs, and the IoU losses.
#include "boxes.cuh"
#include "divisor.cuh"

// dst is (B,N,M), for a (B,N,numbers) and b (B,M,numbers). A block takes a square of it, and
// reads each of that square's boxes once, since a rotated one costs more than most of its IoUs.
template <class Shape, class T>
INLINE void matrix(i64 rows, i64 columns, Divisor down, Divisor across, const Array& dst, const Array& a,
                   const Array& b, BoxFormat format) {
  constexpr int side = 64;  // internal/device/iou.go has it too
  __shared__ struct {
    Shape of[2 * side];
  } square;  // g++ would guard the first use of a bare array
  Shape* shapes = square.of;
  int n = blockIdx.x;
  const i64 first = i64(across.take(n)) * side, top = i64(down.take(n)) * side;
  const int t = threadIdx.x, x = t % side;
  const bool of_row = t < side;
  const i64 box = (of_row ? top : first) + x;
  if (t < 2 * side && box < (of_row ? rows : columns))
    shapes[t] = Shape::read(of_row ? Array(a) : Array(b), n, box, format);
  __syncthreads();
  if (first + x >= columns) return;
  const Shape own = shapes[side + x];
#pragma unroll 1
  for (int y = t / side; y < side && top + y < rows; y += block_threads / side)
    dst.at<T>(n, top + y, first + x) = shapes[y].iou(own);
}

#define MATRIX(Shape, T, F)                                                                                        \
  KERNEL(iou_matrix_##F, i64 rows, i64 columns, DIVISOR(down), DIVISOR(across), ARRAY(dst), ARRAY(a), ARRAY(b),    \
         i64 format) {                                                                                             \
    matrix<Shape, T>(rows, columns, DIVISOR_OF(down), DIVISOR_OF(across), ARRAY_OF(dst), ARRAY_OF(a), ARRAY_OF(b), \
                     BoxFormat(format));                                                                           \
  }
EACH_SHAPE(MATRIX)

// The rest follows internal/cpu/iou/loss.go.
enum class Kind { plain, generalised, distance, complete };

// Lengths are a pair's along one axis, or the slopes of the loss by those.
struct Lengths {
  double side[2], shared, hull, gap;
};

INLINE double over(double a, double b) { return b == 0 ? 0 : a / b; }
INLINE double step(double a, double b) { return a > b ? 1 : a < b ? 0 : 0.5; }

INLINE double loss_of(Lengths (&by)[2], const Lengths (&axes)[2], Kind kind) {
  const Lengths &x = axes[0], &y = axes[1];
  const double inter = x.shared * y.shared, both = x.side[0] * y.side[0] + x.side[1] * y.side[1] - inter;
  const double iou = over(inter, both), hull = x.hull * y.hull, diagonal = x.hull * x.hull + y.hull * y.hull;
  double loss = 1 - iou, by_iou = -1, by_union = 0;
  if (kind == Kind::generalised && hull > 0) {
    const double filled = both / hull;
    loss += 1 - filled;
    by_union = -1 / hull, by[0].hull = filled / x.hull, by[1].hull = filled / y.hull;
  }
  if (kind >= Kind::distance && diagonal > 0) {
    const double term = (x.gap * x.gap + y.gap * y.gap) / diagonal;
    loss += term;
#pragma unroll
    for (int i = 0; i < 2; i++)
      by[i].gap = 2 * axes[i].gap / diagonal, by[i].hull = -2 * term * axes[i].hull / diagonal;
  }
  if (kind == Kind::complete) {
    constexpr double pi = 3.141592653589793, scale = 4 / (pi * pi);
    const double turn = atan2(x.side[0], y.side[0]) - atan2(x.side[1], y.side[1]);
    const double v = scale * turn * turn, alpha = over(v, 1 - iou + v);
    loss += alpha * v, by_iou += alpha * alpha;
#pragma unroll
    for (int box = 0; box < 2; box++) {
      const double w = x.side[box], h = y.side[box], by_turn = (box ? -2 : 2) * alpha * (2 - alpha) * scale * turn;
      by[0].side[box] = over(by_turn * h, w * w + h * h), by[1].side[box] = over(-by_turn * w, w * w + h * h);
    }
  }
  by_union -= over(by_iou * iou, both);
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const Lengths& other = axes[1 - i];
    by[i].shared = axes[i].shared > 0 ? (over(by_iou, both) - by_union) * other.shared : 0;
    by[i].side[0] += by_union * other.side[0], by[i].side[1] += by_union * other.side[1];
  }
  return loss;
}

// A Loss is of the pairs in two arrays (N,4). With any gradient, losses holds the one that comes in.
struct Loss {
  Array losses, boxes[2], gradients[2];
  Kind kind;
  BoxFormat format;

  template <class T>
  INLINE void of_pair(i64 pair) const {
    const bool centred = format == BoxFormat::cxcywh;
    const double f[3] = {centred ? -0.5 : 0, format == BoxFormat::xyxy ? 0.0 : 1, centred ? 0.5 : 1};
    double low[2][2], high[2][2];
    bool flipped[2][2], finite = true;
    Lengths axes[2], by[2] = {};
#pragma unroll
    for (int i = 0; i < 2; i++) {
      double (&lo)[2] = low[i], (&hi)[2] = high[i];
#pragma unroll
      for (int box = 0; box < 2; box++) {
        const double a = boxes[box].at<T>(0, pair, i), b = boxes[box].at<T>(0, pair, i + 2);
        const double from = a + f[0] * b, to = f[1] * a + f[2] * b;
        flipped[i][box] = from > to, lo[box] = fmin(from, to), hi[box] = fmax(from, to);
        finite = finite && isfinite(from) && isfinite(to);
      }
      axes[i] = {{hi[0] - lo[0], hi[1] - lo[1]},
                 fmax(fmin(hi[0], hi[1]) - fmax(lo[0], lo[1]), 0.0),
                 fmax(hi[0], hi[1]) - fmin(lo[0], lo[1]),
                 (lo[0] - lo[1] + (hi[0] - hi[1])) / 2};
    }
    const double loss = loss_of(by, axes, kind);
    if (!gradients[0].data && !gradients[1].data) {
      losses.at<T>(0, pair, 0) = finite ? loss : NAN;
      return;
    }
    const double scale = finite ? losses.at<T>(0, pair, 0) : NAN;
#pragma unroll
    for (int box = 0; box < 2; box++) {
#pragma unroll
      for (int i = 0; i < 2; i++) {
        const Lengths& d = by[i];
        const double gap = box ? -d.gap / 2 : d.gap / 2;
        const double in_low = step(low[i][box], low[i][1 - box]), in_high = step(high[i][1 - box], high[i][box]);
        const double lo = gap - d.side[box] - in_low * d.shared - (1 - in_low) * d.hull;
        const double hi = gap + d.side[box] + in_high * d.shared + (1 - in_high) * d.hull;
        const double from = flipped[i][box] ? hi : lo, to = flipped[i][box] ? lo : hi;
        if (!gradients[box].data) continue;
        gradients[box].at<T>(0, pair, i) = (from + f[1] * to) * scale;
        gradients[box].at<T>(0, pair, i + 2) = (f[0] * from + f[2] * to) * scale;
      }
    }
  }
};

#define LOSS(T, F)                                                                                                    \
  KERNEL(iou_loss_##F, i64 pairs, ARRAY(losses), ARRAY(a), ARRAY(b), ARRAY(d_a), ARRAY(d_b), i64 kind, i64 format) {  \
    const Loss loss = {                                                                                               \
        ARRAY_OF(losses), {ARRAY_OF(a), ARRAY_OF(b)}, {ARRAY_OF(d_a), ARRAY_OF(d_b)}, Kind(kind), BoxFormat(format)}; \
    for_each_index(pairs, [&](i64 pair) { loss.of_pair<T>(pair); });                                                  \
  }
LOSS(float, f32)
LOSS(double, f64)
