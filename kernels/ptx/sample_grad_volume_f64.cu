#include "sample_grad.cuh"

SAMPLERS_OF_RANK(BACKWARD, grid_sample, ByGrid, f64, 3)
SAMPLERS_OF_RANK(BACKWARD, warp, ByMap, f64, 3)
