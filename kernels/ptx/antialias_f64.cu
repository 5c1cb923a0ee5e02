#include "antialias.cuh"

SAMPLERS_BY(FORWARD, antialias, ByMeans, f64)
