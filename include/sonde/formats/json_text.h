/* The one writer of JSON for users. jansson prints 0.1 as 0.10000000000000001, and a tree of rows
 * takes ten times as long as writing them, which shows at 100,000 nodes.
 * Each function appends a comma if one is due, then "name": unless the name is NULL, then the
 * value. Names are the program's own, and are not escaped. The caller appends the closing brackets.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
#include <stdbool.h>

void text_open(GString *out, const char *name, char bracket);
void text_string(GString *out, const char *name, const char *value);
void text_number(GString *out, const char *name, double value);  /* null unless finite */
void text_rounded(GString *out, const char *name, double value); /* see number_format_rounded() */
void text_time(GString *out, const char *name, double time);     /* likewise */
void text_flag(GString *out, const char *name, bool value);
/* The elements of arrays within `lined_depth` levels of the top each get a line. */
void text_tree(GString *out, const char *name, const json_t *json, int lined_depth);
void text_line(GString *out); /* the next value starts a line */

GString *text_of_tree(json_t *json, size_t expected_bytes); /* takes it */
/* A new object with the members of `head` (taken), left open for more. */
GString *text_begin(json_t *head, size_t expected_bytes);
