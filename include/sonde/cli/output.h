/* The files that commands write. */
#pragma once

#include "sonde/base/error.h"

#include <stdio.h>

/* `name` is what to call the file in an error. */
typedef bool output_writer(FILE *out, const char *name, void *data, GError **error);

/* Writes to the path, or to standard output for NULL or "-". A failure leaves the file as it was.
 * A pipe or a device is written as it is. */
bool output_save(const char *path, output_writer *write, void *data, GError **error);
