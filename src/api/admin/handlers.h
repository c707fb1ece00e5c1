#pragma once

#include "sonde/admin.h"

http_handler get_metrics;

/* Made by scripts/bundle_openapi.py. */
extern const unsigned char openapi_json[];
extern const size_t openapi_json_size;
