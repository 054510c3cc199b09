/* Integrals of smooth functions. */
#pragma once

/* Of point `i`, in Simpson's rule over an even number of intervals of unit width. */
static inline double simpson_weight(int i, int intervals)
{
    return (i == 0 || i == intervals ? 1 : i % 2 ? 4 : 2) / 3.0;
}
