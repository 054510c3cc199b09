/* The precision of a kernel's arithmetic, and of a matrix's entries. Bodies are always double. */
#pragma once

#include <stdint.h>

typedef enum { PRECISION_SINGLE, PRECISION_DOUBLE, PRECISIONS } Precision;

static inline int64_t precision_bytes(Precision precision)
{
    return precision == PRECISION_SINGLE ? 4 : 8;
}

static inline const char *precision_name(Precision precision)
{
    return precision == PRECISION_SINGLE ? "single" : "double";
}

/* The largest relative error of one rounding. */
static inline double precision_roundoff(Precision precision)
{
    return precision == PRECISION_SINGLE ? 0x1p-24 : 0x1p-53;
}
