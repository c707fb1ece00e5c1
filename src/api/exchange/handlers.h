#pragma once

#include "sonde/api/exchange.h"

call_handler post_influx, post_webhook, post_command, get_waiting, delete_waiting, get_trial;
call_handler get_estimate_csv, get_estimate_geojson, get_nodes_csv, get_edges_csv, get_graphml;
http_handler on_influx_write, on_influx_query, on_influx_ping, on_influx_health, get_readings_csv;
http_handler get_record, get_record_csv;

#define CSV_MEDIA_TYPE "text/csv; charset=utf-8"
