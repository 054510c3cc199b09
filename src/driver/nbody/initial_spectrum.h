/* The linear spectrum of --model lcdm: built in, or from the user's table. */
#pragma once

#include "io/bodies/body_header.h"
#include "nbody/models/lcdm.h"

typedef struct {
    const char *table; /* a path; empty for the built-in spectrum, which these two shape: */
    double omega_baryons;
    double index;
    double sigma8;  /* NaN for a table's own */
    bool is_linear; /* the user says so of the table */
} SpectrumRecipe;

/* The header has the count, the box, the units and the cosmology. Call lcdm_close afterwards, also
 * if this fails. */
Status lcdm_open(const BodyHeader *header, SpectrumRecipe recipe, int64_t seed, Lcdm *lcdm);

/* Says its sigma8, and warns if a table's own is implausible. */
void spectrum_introduce(Log *log, const Spectrum *spectrum);
