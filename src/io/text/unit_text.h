/* Physical units as the headers of tables spell them: "km/s", "km s-1", "km_s", "1e10 Msun/h",
 * "(Mpc/h)^3". */
#pragma once

#include <stdbool.h>

typedef enum {
    DIMENSION_NONE,
    DIMENSION_MASS,
    DIMENSION_LENGTH,
    DIMENSION_VELOCITY,
    DIMENSION_WAVENUMBER,
    DIMENSION_VOLUME,
    DIMENSIONS
} Dimension;

extern const char *const DIMENSION_NAMES[DIMENSIONS];

typedef struct {
    Dimension dimension;
    double cgs; /* its size, for h = 1 */
    int hubble; /* the power of h in it */
} Unit;

/* Whether the whole text is a unit of one of those dimensions. An empty text, "-" and words such as
 * "N-body units" have DIMENSION_NONE. */
bool unit_parse(const char *text, Unit *unit);
