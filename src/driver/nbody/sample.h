/* Samples of a run's first bodies, from which a dry run counts a step. */
#pragma once

#include "driver/nbody/nbody.h"
#include "nbody/models/models.h"

typedef struct {
    const Nbody *nbody;
    Model model; /* unless they come from a file */
} SampleSource;

/* It borrows the source. */
BodySampler sample_of(const SampleSource *source);
