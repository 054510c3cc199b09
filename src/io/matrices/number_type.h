/* The types of number in binary files of matrices, and their conversion. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char kind; /* as NumPy names it: f, i, u or b */
    int width; /* in bytes, at most 8 */
    bool big_endian;
} NumberType;

static inline bool number_type_is_single(NumberType type)
{
    return type.kind == 'f' && type.width <= 4;
}

/* Both convert in place. The array has room for `count` results, and starts with the stored
 * numbers. For the second those must be integers; one that is too large becomes INT64_MAX. */
void numbers_to_reals(NumberType type, double *numbers, int64_t count);
void numbers_to_integers(NumberType type, int64_t *numbers, int64_t count);
