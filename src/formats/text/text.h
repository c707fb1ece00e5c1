/* What every reader of users' text needs. */
#pragma once

#include "sonde/base/error.h"
#include "sonde/formats/number.h"

#include <jansson.h>

static const double largest_value = 1e100; /* of a reading */

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The start of a user's text, for a message: valid UTF-8 on one line. It lasts to the end of the
 * enclosing block. */
enum { EXCERPT_SIZE = 64 };
#define EXCERPT(text) text_excerpt(text, (char[EXCERPT_SIZE]){0})
const char *text_excerpt(const char *text, char excerpt[EXCERPT_SIZE]);

/* Steps over a byte-order mark. */
void text_skip_mark(const char **text, size_t *length);

/* The same, and refuses what is not UTF-8, naming the line. */
bool text_check(const char **text, size_t *length, GError **error);

/* The text in UTF-8, from an encoding by its iconv name. The caller frees it. */
char *text_decode(const char *text, size_t *length, const char *encoding, GError **error);

/* text_check, then one JSON value. */
json_t *text_parse_json(const char *text, size_t length, GError **error);

/* The place of a heading among names (NULL-terminated, in lower case), or -1. Letter case, spaces,
 * punctuation and a trailing unit in brackets do not count: "Date/Time (UTC)" is "datetime". */
int text_find_heading(const char *heading, const char *const *names);

/* A JSON string or number as text, in `buffer` if need be; NULL for anything else. */
const char *text_of_json(const json_t *value, char buffer[NUMBER_SIZE]);

/* One spelling for all names that differ only in letter case or Unicode form. The caller frees it.
 */
char *text_fold(const char *name);
