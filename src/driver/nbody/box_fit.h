/* Whether the bodies suit their box, and its universe. */
#pragma once

#include "io/bodies/body_survey.h"
#include "nbody/gravity/gravity.h"

/* Why the bodies do not look as if the survey's box were theirs, as in "are bunched in a part of
 * it"; NULL if they do, or if it has no box. */
const char *box_fit_misfit(const BodySurvey *survey);

/* Advice on the units that explain a density of so many times the universe's; else NULL. */
const char *box_fit_other_units(double density_ratio);

/* Refuses a total mass of zero, a softening that exceeds the box, and masses or positions that
 * contradict a comoving box. Of a survey without bodies, only the mass counts.
 *
 * A run `is_only_evaluated` if it takes no step, in the box and the universe of its input's header.
 * The mean density then has no effect, and a part of a box passes. */
Status box_fit_check(Log *log, Gravity gravity, const BodySurvey *survey, bool is_only_evaluated);
