/* A table of P(k) as the initial spectrum of a run: reading it in the run's units, and refusing one
 * that the run would not be true to. */
#pragma once

#include "io/bodies/body_header.h"
#include "io/bodies/power.h"

/* Gives k in h/Mpc and P in (Mpc/h)^3. Refuses a table whose comments state another universe. Free
 * the rows afterwards, also if this fails. */
Status spectrum_table_read(const char *path, Cosmology cosmology, Power *file);

Status spectrum_table_check_linear(const Power *file);

/* The factor by which its power has grown since the redshift that it states. */
Status spectrum_table_growth(const Power *file, Cosmology cosmology, double *factor);

/* Of the sigma8 that it has today. */
Status spectrum_table_check_amplitude(const Power *file, double sigma8);
