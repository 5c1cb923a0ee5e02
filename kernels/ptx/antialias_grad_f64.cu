#include "antialias.cuh"

SAMPLERS_BY(BACKWARD, antialias, ByMeans, f64)
