/* What a field's name and unit say about whether it is the quantity. */
#pragma once

#include "mapping.h"

enum likelihood {
    FIELD_OTHER,     /* about the device itself, or in another unit */
    FIELD_UNKNOWN,   /* the name says nothing */
    FIELD_PLAUSIBLE, /* a measurement, with no unit to compare */
    FIELD_FITTING,   /* a measurement in the quantity's unit */
    FIELD_NAMESAKE,  /* it bears the quantity's own name */
};

/* `value` is one that the field had. What the user has put in the mapping is not questioned. */
enum likelihood field_likelihood(const struct field *field, double value,
                                 const struct sought *sought);
