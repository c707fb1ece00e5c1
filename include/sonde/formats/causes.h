/* Rejects, counted by cause: their reason without the names, cells and numbers that it quotes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* However many rejects came before, the first CAUSE_EXAMPLES of each cause deserve a listing. */
enum { CAUSES_MOST = 32, CAUSE_EXAMPLES = 3 };

/* All zeros is empty. */
struct causes {
    int count;
    struct cause {
        char *text;
        int64_t position; /* of the first */
        int64_t count;
    } list[CAUSES_MOST]; /* the last takes all further causes */
};

struct cause *causes_count(struct causes *causes, int64_t position, const char *reason);
void causes_clear(struct causes *causes);
