/* Brings each step's panels to the ranks that multiply them: B's along the columns of the grid,
 * and A's along its rows. Each has two buffers, so that the next travels while one is used. Where
 * the grid has one row or one column, that matrix is used where it lies. */
#pragma once

#include "dense/blocks.h"
#include "driver/workload.h"

/* What a step multiplies on this rank. */
typedef struct {
    int64_t step;
    Range depth;
    Comb comb;     /* the step's columns in this rank's block of C */
    int64_t width; /* and their number */
} Stage;

enum { SCATTER, GATHER, LEGS };

/* Start it zeroed. */
typedef struct {
    const Blocks *blocks;
    Cut cut;
    char *buffers[MATRIX_B + 1][2];
    Exchange *legs[LEGS];
} Panels;

/* Of all of a rank's buffers. */
int64_t panels_bytes(const Tiling *tiling, Precision precision, Cut cut, int rank);

/* Of a step whose panels this rank owns. Work is multiply-adds. */
StepCost panels_load(const Tiling *tiling, Precision precision, Cut cut);

/* The most columns that a step has on a rank. */
int64_t panels_widest(const Tiling *tiling, Cut cut, int rank);

/* Call panels_destroy afterwards, also if this fails. */
Status panels_create(const Blocks *blocks, Cut cut, Panels *panels);
void panels_destroy(Panels *panels);

Stage panels_stage(const Panels *panels, int64_t step);

/* Collective. Kernels that are queued between these two overlap the transfers. `follows` says that
 * the step before was fetched. The host must have waited for the last panels_end. */
Status panels_begin(Panels *panels, int64_t step, bool follows);
Status panels_end(Panels *panels);

/* A's panel comes in parts, one from each column of the grid. Most may be empty, and with panels of
 * one tile all but one are. `depth` is the part's, within the panel. */
View panels_a(const Panels *panels, Stage stage, int grid_column, Range *depth);

/* `comb` picks the step's columns from the view. */
View panels_b(const Panels *panels, Stage stage, Comb *comb);
