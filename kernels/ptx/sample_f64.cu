#include "sample.cuh"

SAMPLERS(FORWARD, f64)
