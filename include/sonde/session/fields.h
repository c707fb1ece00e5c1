/* Reading the members of a JSON object, with messages that name the member. `where` is the path so
 * far, such as "stop." or "". A member that is absent or null leaves *value alone. */
#pragma once

#include "sonde/base/error.h"
#include "sonde/formats/json_text.h"

#include <jansson.h>

/* A list of names that ends with NULL. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Refuses anything but an object, or nothing, whose members are all `known`. */
bool field_only(json_t *object, const char *where, const char *const *known, GError **error);

json_t *field_get(json_t *object, const char *name); /* NULL for null too */

bool field_number(json_t *object, const char *where, const char *name, double least, double most,
                  double *value, GError **error);
bool field_whole(json_t *object, const char *where, const char *name, double least, double most,
                 double *value, GError **error);
bool field_flag(json_t *object, const char *where, const char *name, bool *value, GError **error);
bool field_text(json_t *object, const char *where, const char *name, size_t most_bytes,
                const char **value, GError **error);
/* *value becomes the index of the member's text among choices[count]. */
bool field_choice(json_t *object, const char *where, const char *name, const char *const *choices,
                  int count, int *value, GError **error);

/* null for NAN and the infinities, which JSON lacks; an integer where the value is one. */
json_t *json_number_or_null(double value);
json_t *json_string_or_null(const char *text);

/* JSON_OBJECT_OF({"name", value}, ...) takes each value, and leaves out those that are NULL. */
struct json_member {
    const char *name;
    json_t *value;
};
json_t *json_object_of(const struct json_member *members);
#define JSON_OBJECT_OF(...) json_object_of((struct json_member[]){__VA_ARGS__, {NULL}})
/* A member with the name and value of a struct's numeric field. */
#define NUMBER_MEMBER(record, field)                                                               \
    {                                                                                              \
#field, json_number_or_null((double)(record)->field)                                       \
    }
