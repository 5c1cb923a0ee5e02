// A stand-in for the cuBLAS calls behind Gorgonia's matrix products.
//
// A handle is bound to the context that was current when it was made. It must be used
// with that context current, and must not outlive it. Its work goes on that context's
// legacy stream. Real cuBLAS leaves a breach of these rules undefined; this one fails.
#include <cublas_v2.h>
#include <unistd.h>

#include <algorithm>

#include "driver.h"

using namespace emulator;

struct cublasContext {
  CUcontext context;
};

namespace {

void require_bound(cublasHandle_t handle) {
  require(handle, CUDA_ERROR_NOT_INITIALIZED, "cuBLAS was not opened");
  require(contexts.count(handle->context), CUDA_ERROR_INVALID_CONTEXT, "the cuBLAS handle has outlived its context");
  require(handle->context == &current(), CUDA_ERROR_INVALID_CONTEXT, "the cuBLAS handle is bound to another context");
}

cublasStatus_t status_of(CUresult result) {
  switch (result) {
    case CUDA_SUCCESS: return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_NOT_INITIALIZED: return CUBLAS_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_INVALID_VALUE: return CUBLAS_STATUS_INVALID_VALUE;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

// A Matrix is column-major, and rows by columns after op.
template <class T>
struct Matrix {
  T* data;
  cublasOperation_t op;
  long rows, columns, pitch;

  T& at(long i, long j) const { return op == CUBLAS_OP_N ? data[i + j * pitch] : data[j + i * pitch]; }

  void check() const {
    long height = op == CUBLAS_OP_N ? rows : columns;
    require(pitch >= std::max(height, 1L), CUDA_ERROR_INVALID_VALUE, "a matrix has too small a pitch");
    require_device(reinterpret_cast<uintptr_t>(data), (&at(rows - 1, columns - 1) + 1 - data) * sizeof(T));
  }
};

template <class T>
void multiply(T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  a.check(), b.check(), c.check();  // again, as another context may have freed them
  for (long j = 0; j < c.columns; j++) {
    for (long i = 0; i < c.rows; i++) {
      T sum = 0;
      for (long k = 0; k < a.columns; k++) sum += a.at(i, k) * b.at(k, j);
      c.at(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c.at(i, j));
    }
  }
}

template <class T>
cublasStatus_t enqueue(cublasHandle_t handle, T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  return status_of(guarded([&] {
    require_bound(handle);
    a.check(), b.check(), c.check();
    submit(open_stream(nullptr), {Task::product, 0, [=] { multiply(alpha, a, b, beta, c); }});
  }));
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  // Real cuBLAS is slow to open, and Gorgonia's machine does not wait for it.
  usleep(1000 * setting("BLAS_MS", 0));
  CUresult result = guarded([&] { *handle = new cublasContext{enter_runtime()}; });
  return result ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return status_of(guarded([&] {
    require_bound(handle);
    leave_runtime(handle->context);
    handle->context = nullptr;
  }));
}

#define PRODUCTS(T, gemm, gemv)                                                                                   \
  cublasStatus_t gemm(cublasHandle_t h, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,      \
                      const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {   \
    return enqueue<T>(h, *alpha, {a, op_a, m, k, lda}, {b, op_b, k, n, ldb}, *beta, {c, CUBLAS_OP_N, m, n, ldc}); \
  }                                                                                                               \
  cublasStatus_t gemv(cublasHandle_t h, cublasOperation_t op, int m, int n, const T* alpha, const T* a, int lda,  \
                      const T* x, int incx, const T* beta, T* y, int incy) {                                      \
    if (op != CUBLAS_OP_N) std::swap(m, n);                                                                       \
    return enqueue<T>(h, *alpha, {a, op, m, n, lda}, {x, CUBLAS_OP_T, n, 1, incx}, *beta,                         \
                      {y, CUBLAS_OP_T, m, 1, incy});                                                              \
  }

PRODUCTS(float, cublasSgemm, cublasSgemv)
PRODUCTS(double, cublasDgemm, cublasDgemv)
