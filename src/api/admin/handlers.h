#pragma once

#include "sonde/api/admin.h"

http_handler get_metrics, get_archive, put_archive, get_tally, put_frozen, delete_frozen;

/* Made by scripts/bundle_openapi.py. */
extern const unsigned char openapi_json[];
extern const size_t openapi_json_size;
