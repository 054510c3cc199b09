/* The textbook's gravity as a baseline, and the judge of direct forces in the benchmarks. */
#pragma once

#include "cli/bench/baselines/baselines.h"
#include "cli/bench/timing.h"
#include "nbody/particles/bodies.h"

/* The median relative error of a sample of these bodies' accelerations, against sums over `all` in
 * extended precision. */
double textbook_error(const Bodies *all, double softening, Range range, const double *acceleration);

/* The bodies on one processor, with room for the accelerations of as many as it does quickly. */
typedef struct {
    const Worker *worker;
    Precision precision;
    Bodies *all;
    Status (*kernel)(Stream *stream, const Textbook *problem);
    Textbook problem;
    Memory memory;
    void *bodies; /* on the device */
    void *reals;  /* on the host */
} TextbookJob;

/* Call textbook_destroy afterwards, also if this fails. */
Status textbook_create(const Worker *worker, Precision precision, double softening, Bodies *all,
                       TextbookJob *job);
void textbook_destroy(TextbookJob *job);

/* Counts a job as a stage. A CPU worker's arrays are all on the host, also beside a GPU. */
void textbook_count_memory(Memory *counter, const Worker *worker, Precision precision,
                           int64_t count);

Status textbook_queue(const TextbookJob *job);

/* Waits for the accelerations, fails if they are wrong, and wipes them for the next kernel. */
Status textbook_judge(TextbookJob *job, double *error);

/* Interactions a second. */
double textbook_rate(const TextbookJob *job, double seconds);
