/* The routes that look beyond the nodes: points, rasters and placement. */
#pragma once

#include "sonde/api/api.h"

extern const struct http_route space_routes[];
