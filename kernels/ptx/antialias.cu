#include "antialias.cuh"

SAMPLERS_BY(FORWARD, antialias, ByMeans, mix)
