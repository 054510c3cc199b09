/* Gravity done the plain way, with G = 1: the benchmarks' baseline, and their judge. */
#pragma once

#include "io/bodies.h"
#include "nbody/direct.h"

enum { TEXTBOOK_BODY_BYTES = 7 * 8 };

/* The median relative error of a sample of `acceleration`, which belongs to `range` of `all`. */
double textbook_error(const Bodies *all, double softening, Range range, const double *acceleration);

typedef struct {
    double rate; /* interactions/s */
    double error;
} TextbookResult;

/* Collective. Times the textbook kernel on rank 0's device, while the others wait. */
Status textbook_measure(Runtime *runtime, Bodies *all, Gravity gravity, TextbookResult *result);
