/* Analyses: what a run measures of its system, without changing it. */
#pragma once

#include "nbody/analysis/force_check.h"

typedef enum { AT_DIAGNOSTICS, AT_SNAPSHOTS } Occasion;

/* Each analysis fills in its own member. The others stay zero. */
typedef struct {
    double invariants[INVARIANT_COUNT]; /* as from system_measure */
    PowerTable power;                   /* in the run's units */
    ForceErrors force_errors;
} Findings;

typedef struct {
    Occasion occasion;
    bool (*applies)(Gravity gravity);                      /* NULL for always */
    Status (*measure)(System *system, Findings *findings); /* collective */
    void (*count_memory)(Memory *memory, Slabs slabs); /* what it takes for a while; may be NULL */
} Analysis;

extern const Analysis FORCE_CHECK_ANALYSIS;

/* Collective. Runs those that apply. Call findings_free afterwards, also if this fails. */
Status analyses_run(System *system, Occasion occasion, Findings *findings);
void findings_free(Findings *findings);

/* Adds each that applies to a counter, as a stage. */
void analyses_count_memory(Memory *memory, Gravity gravity, Slabs slabs, Occasion occasion);
