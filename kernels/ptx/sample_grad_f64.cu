#include "sample_grad.cuh"

SAMPLERS(BACKWARD, f64)
