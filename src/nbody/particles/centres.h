/* The active centres of kernels/particles/step_criterion.h, as one list on every device. */
#pragma once

#include "kernels/particles/active.h"
#include "nbody/particles/counters.h"

typedef struct {
    int most;
    Counters found; /* a survey lists this rank's here */
    int64_t *offsets;
    Centre *list; /* on the device */
} Centres;

Status centres_create(Memory *memory, int most, Centres *centres);

/* Collective. Gathers those that the ranks have found into `list`. */
Status centres_share(Centres *centres, RankedCentres *ranked);

/* Sets their weights, and puts them in an order that no rank count changes. */
RankedCentres centres_rank(Centre *list, int count);
