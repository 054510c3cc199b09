/* Matter power spectra: the tables that CAMB and CLASS write, and those of a run. */
#pragma once

#include "io/bodies/power_notes.h"
#include "nbody/cosmology/power_table.h"

/* A table that was read. Its lengths are in Mpc, times these powers of h. */
typedef struct {
    PowerTable table;
    int wave_hubble;  /* 1 for h/Mpc */
    int power_hubble; /* -3 for (Mpc/h)^3 */
    PowerNotes notes;
} Power;

/* Columns k and P(k), both above zero. Free the rows afterwards, also if this fails. */
Status power_read(const char *path, Power *power);

/* As `k,power,modes`. The file appears whole or not at all. */
Status power_write(const char *path, const PowerTable *power);
