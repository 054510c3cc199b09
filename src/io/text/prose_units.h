/* The physical units that the titles and comments of a table name. */
#pragma once

#include "io/text/unit_text.h"

typedef struct {
    Unit unit;          /* the first that is named; DIMENSION_NONE if there is none */
    char text[48];      /* as unit_parse takes it; empty if it is not stated outright */
    double other;       /* the size in cgs of another of its dimension; else 0 */
    bool is_introduced; /* as in "in kpc" or "positions (kpc)", so that it is no other word */
    bool is_declared;   /* after the word "unit" */
} ProseUnit;

/* One that goes with a number, as in "8 kpc" or "pivot [1/Mpc] = 0.05", measures a single quantity,
 * and counts only where it is declared. A length and a time imply a velocity. Returns how many
 * dimensions are named. */
int prose_find_units(const char *prose, ProseUnit found[DIMENSIONS]);
