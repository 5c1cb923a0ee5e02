#include "antialias.cuh"

SAMPLERS_OF_RANK(BACKWARD, antialias, ByMeans, f64, 3)
