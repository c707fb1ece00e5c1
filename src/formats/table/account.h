/* How a table was understood, as JSON. Every function accepts an account whose json is NULL, and
 * then does nothing. */
#pragma once

#include "survey.h"

struct account {
    json_t *json;
    size_t rows, readings;
    double first_time, last_time;
    GHashTable *nodes; /* the indices of those that have readings, plus 1 */
    json_t *node_ids, *first, *quantities;
};

void account_begin(struct account *account, json_t *json);
void account_describe_header(struct account *account, const struct walk *walk);
void account_add_reading(struct account *account, const struct raw_reading *reading,
                         const char *unit);
/* `survey` is NULL after a refusal. */
void account_end(struct account *account, const struct walk *walk, const struct survey *survey);
