// A stand-in for the cuBLAS calls behind Gorgonia's matrix products.
//
// They run at once, ahead of any work that is still on a stream: Gorgonia makes
// them on a thread of their own, which need not have the machine's context.
#include <cublas_v2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "emulator.h"

namespace {

// A Matrix is column-major, and rows by columns after op.
template <class T>
struct Matrix {
  T* data;
  cublasOperation_t op;
  long rows, columns, pitch;

  T& at(long i, long j) const { return op == CUBLAS_OP_N ? data[i + j * pitch] : data[j + i * pitch]; }

  bool valid() const {
    long height = op == CUBLAS_OP_N ? rows : columns;
    return pitch >= std::max(height, 1L) &&
           emulator_on_device(data, (&at(rows - 1, columns - 1) + 1 - data) * sizeof(T));
  }
};

template <class T>
cublasStatus_t multiply(T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  emulator_count_blas();
  if (!a.valid() || !b.valid() || !c.valid()) return CUBLAS_STATUS_INVALID_VALUE;
  for (long j = 0; j < c.columns; j++) {
    for (long i = 0; i < c.rows; i++) {
      T sum = 0;
      for (long k = 0; k < a.columns; k++) sum += a.at(i, k) * b.at(k, j);
      c.at(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c.at(i, j));
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

int the_handle;

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  // Real cuBLAS is slow to open, and Gorgonia's machine does not wait for it.
  if (const char* delay = getenv("SPATIAL_EMULATOR_BLAS_MS")) usleep(1000 * atoi(delay));
  *handle = reinterpret_cast<cublasHandle_t>(&the_handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }

#define PRODUCTS(T, gemm, gemv)                                                                                        \
  cublasStatus_t gemm(cublasHandle_t, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,             \
                      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {        \
    return multiply<T>(*alpha, {a, op_a, m, k, lda}, {b, op_b, k, n, ldb}, *beta, {c, CUBLAS_OP_N, m, n, ldc});        \
  }                                                                                                                    \
  cublasStatus_t gemv(cublasHandle_t, cublasOperation_t op, int m, int n, const T* alpha, const T* a, int lda,         \
                      const T* x, int incx, const T* beta, T* y, int incy) {                                           \
    if (op != CUBLAS_OP_N) std::swap(m, n);                                                                            \
    return multiply<T>(*alpha, {a, op, m, n, lda}, {x, CUBLAS_OP_T, n, 1, incx}, *beta, {y, CUBLAS_OP_T, m, 1, incy}); \
  }

PRODUCTS(float, cublasSgemm, cublasSgemv)
PRODUCTS(double, cublasDgemm, cublasDgemv)
