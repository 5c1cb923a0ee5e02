// Gorgonia launches one thread for each element, in a grid of up to three axes.
#pragma once

#include "formulas.cuh"

INLINE i64 element_id() {
  return ((i64(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
}
