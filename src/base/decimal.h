/* The quick way from the commonest decimal numbers to doubles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DECIMAL_DIGITS = 19 }; /* that 64 bits always hold */

/* Appends the digits that open the text to the number, which may wrap. Returns how many. */
static inline int64_t decimal_take_digits(const char **text, uint64_t *number)
{
    const char *start = *text;
    const char *end = start;
    uint64_t value = *number;
    for (; *end >= '0' && *end <= '9'; end++) {
        value = 10 * value + (uint64_t)(*end - '0');
    }
    *number = value;
    *text = end;
    return end - start;
}

/* Gives what strtod would, where the whole text is a number of at most 19 digits and of a moderate
 * exponent. Declines all else, and a rare few of those. */
bool decimal_parse(const char *text, double *value);
