/* How much the bodies weigh and where they lie. No result depends on the number of ranks. */
#pragma once

#include "io/bodies/body_file.h"

typedef struct {
    int64_t count;
    int64_t massless;
    double mass;
    double lightest;  /* of those with mass */
    double extent[3]; /* from the lowest coordinate to the highest */

    /* The rest is about a periodic box from 0 to `box`, if that is not 0. */
    double box;
    double outside;     /* the share of the bodies that wrapping would move */
    double fullest[3];  /* the largest share in any quarter of the box's side, once wrapped */
    double emptiest[3]; /* and the least */
    double gap[3]; /* a place in an empty half of the side, with bodies below and above; or 0 */
} BodySurvey;

/* Collective. Of all ranks' runs together. */
Status body_survey(World *world, const Bodies *bodies, double box, BodySurvey *survey);

/* Collective. Each rank reads and checks its share of the bodies, a bounded piece at a time. */
typedef void PieceVisitor(void *context, const Bodies *piece);
Status body_survey_pieces(World *world, const BodyFile *file, PieceVisitor *visit, void *context);

/* Collective. Of all those pieces. */
Status body_survey_file(World *world, const BodyFile *file, double box, BodySurvey *survey);

/* A rough size of the system: the median distance from their middle of a few bodies. */
Status body_survey_radius(const BodyFile *file, double *radius);
