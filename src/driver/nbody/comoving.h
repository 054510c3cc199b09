/* When a comoving run starts, and in what universe: from the options and the input's header. */
#pragma once

#include "driver/nbody/settings.h"

/* The scale factor of the start. Refuses a header and options that disagree, or that have none. */
Status comoving_start(const NbodySettings *settings, const BodyHeader *header, double *a);

/* Refuses one that is incomplete, or that the run's units cannot express. */
Status comoving_cosmology(const NbodySettings *settings, const BodyHeader *header,
                          Cosmology *cosmology);

/* Completes the time, the redshift and the cosmology, in the settings and in the header. */
Status comoving_resolve(Log *log, NbodySettings *settings, BodyHeader *header);
