/* A LoRaWAN command as text: a port, then hexadecimal bytes and fields, as in
 *     85:FF03{interval:u16le}    2:01{interval/60:u8}{delta*10:i16be} */
#pragma once

#include "reporting.h"

#include "sonde/base/error.h"

struct byte_template {
    int port;
    GArray *parts;
    bool has_delta;
};

bool template_parse(struct byte_template *template, const char *text, GError **error);
void template_clear(struct byte_template *template);

/* Rounds down to what the fields can hold, though not below `least_interval` or to nothing. */
struct reporting template_fit(const struct byte_template *template, struct reporting wanted,
                              double least_interval);
/* Of what template_fit() gave. */
GByteArray *template_encode(const struct byte_template *template, const struct reporting *fitted);
