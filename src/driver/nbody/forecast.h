/* What a dry run tells of the problem and its steps. */
#pragma once

#include "driver/nbody/sample.h"

/* Collective. Adds its members to the plan's, and logs the steps. */
Status forecast_describe(const SampleSource *source, json_t *facts);
