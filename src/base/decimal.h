/* The quick way from the commonest decimal numbers to doubles. */
#pragma once

#include <stdbool.h>

/* Gives what strtod would, where the whole text is a number of at most 19 digits and of a moderate
 * exponent. Declines all else, and a rare few of those. */
bool decimal_parse(const char *text, double *value);
