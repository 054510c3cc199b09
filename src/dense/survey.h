/* What the emulated product needs to know of each row of A, or each column of B: two passes over
 * the matrix, in integers, so that the outcome does not depend on who holds which part. */
#pragma once

#include "dense/blocks.h"
#include "kernels/dense/ozaki.h"

/* One line. Its sizes are the absolute values of its entries, and its clipped sizes are those cut
 * off at about twice their geometric mean. All is rounded so that bounds built from it hold. */
typedef struct {
    bool is_zero;
    int bottom;  /* 2^bottom divides every entry */
    double norm; /* Euclidean, in units of 2^norm_unit */
    int norm_unit;
    double mean; /* of the clipped sizes, in units of 2^mean_unit */
    int mean_unit;
    double variation; /* their standard deviation, over that mean */
    double excess;    /* the mean of the sizes, over that mean */
} Line;

/* This rank's lines of one matrix. Start it zeroed. */
typedef struct {
    const Blocks *blocks;
    Which which;
    int64_t count;
    Line *lines;

    int64_t *fields; /* pinned */
    Gauge *gauges;   /* pinned */
    int64_t *device_fields;
    Gauge *device_gauges;
} Surveyor;

enum {
    SURVEY_DEVICE_BYTES = SURVEY_FIELDS * sizeof(int64_t) + sizeof(Gauge), /* for each line */
    SURVEY_HOST_BYTES = SURVEY_DEVICE_BYTES + sizeof(Line)
};

/* Call surveyor_destroy afterwards, also if this fails. */
Status surveyor_create(const Blocks *blocks, Which which, Surveyor *surveyor);
void surveyor_destroy(Surveyor *surveyor);

/* Collective. Fills in the lines of A's and B's surveyors, unless an entry is not finite. */
Status surveyors_run(Surveyor surveyors[2], bool *is_finite);
