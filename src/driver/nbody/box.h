/* The options of periodic boxes and of cosmology, and how they meet an input's header. */
#pragma once

#include "base/log.h"
#include "driver/nbody/initial_spectrum.h"
#include "driver/nbody/settings.h"

OptionGroup box_options(NbodySettings *settings);

/* The first of what the user gave that needs expansion; NULL if nothing does. */
const char *box_asks_for_expansion(const NbodySettings *settings);

/* The same for a periodic box. */
const char *box_asks_for_period(const NbodySettings *settings);

/* Whether the options ask for open boundaries, whatever the input says. */
bool box_is_open(const NbodySettings *settings);

/* Whether the options and the input's header make the run so. */
bool box_is_periodic(const NbodySettings *settings, const BodyHeader *header);
bool box_is_comoving(const NbodySettings *settings, const BodyHeader *header);

/* Decides whether the run is periodic and whether it expands, and completes the settings, the
 * header and the gravity. The units and G are settled before; the softening after. */
Status box_resolve(Log *log, NbodySettings *settings, BodyHeader *header, Gravity *gravity);

SpectrumRecipe box_spectrum(const NbodySettings *settings);

/* 1/40 of the mean spacing. */
double box_softening(double box, int64_t bodies);
