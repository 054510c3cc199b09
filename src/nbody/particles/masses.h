/* What solvers, integrators and checks need to know of the masses, which never change.
 *
 * A few bodies may be dominant, such as a star within a ring. An error that is small beside their
 * force can be large beside that of all the others. So their force is summed apart, in double, and
 * errors are measured against the rest. */
#pragma once

#include "comm/world.h"
#include "nbody/particles/bodies.h"

#include <float.h>

enum { MOST_DOMINANT = 64, HOLDER_CONTRAST = 30 /* over the lightest body */ };

/* The same on all ranks, and on any number of them. */
typedef struct {
    double total;
    int64_t massive; /* the bodies that have mass */
    int dominant;
    int64_t dominant_index[MOST_DOMINANT]; /* global, ascending */
    double least_dominant;                 /* mass; infinity if none is dominant */
    double other_mass;                     /* of all that are not dominant */

    /* A holder is so heavy that the lightest bodies may orbit it. The heaviest holders are the
     * centres of kernels/particles/step_criterion.h; so are all bodies with mass, if they are few.
     */
    double lightest; /* these three are masses */
    double least_holder;
    double least_centre; /* infinity if there is none */
    int most_centres;
} MassSurvey;

/* Whether the dominant bodies have nearly all the mass, as a star has among its planets. */
static inline bool masses_are_hosted(const MassSurvey *survey)
{
    return survey->other_mass < 0.1 * survey->total;
}

static inline bool masses_are_all_centres(const MassSurvey *survey)
{
    return survey->least_centre == DBL_TRUE_MIN;
}

/* Collective, over `bodies` in all. `massive_before` gets the count of those with mass before each
 * rank's run, and in all. */
Status mass_survey(World *world, const Bodies *own, int64_t bodies, int64_t *massive_before,
                   MassSurvey *survey);

/* Collective. Whether any centre is not dominant. */
Status masses_have_minor_centre(World *world, const Bodies *own, const MassSurvey *survey,
                                bool *found);

/* How many bodies of one mass the total would make. All are 0 without mass. */
typedef struct {
    int64_t massive;
    double weighted; /* of the mass-weighted mean mass */
    double fine;     /* of the geometric mean of the masses that are not 0 */
} BodyCounts;

/* Collective. */
Status masses_count_bodies(World *world, const Bodies *own, const MassSurvey *survey,
                           BodyCounts *counts);
