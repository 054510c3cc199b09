/* SUMMA's panel broadcasts: B's along the columns of the grid, and A's along its rows. Each has two
 * buffers, so that the next panel travels while one is used. Where the grid has one row or one
 * column, that matrix is used in place. */
#pragma once

#include "dense/blocks.h"
#include "runtime/needs.h"

/* What a step multiplies on this rank. */
typedef struct {
    int64_t step;
    Range depth;
    BlockCyclic cyclic; /* the step's columns in this rank's block of C */
    int64_t width;      /* and their number */
} Stage;

enum { SCATTER, GATHER, PHASES };

/* Start it zeroed. It must not move. */
typedef struct {
    const Blocks *blocks;
    SummaSchedule schedule;
    Memory memory;
    char *buffers[MATRIX_B + 1][2];
    Exchange *phases[PHASES];
} Panels;

/* Of all the buffers of rank 0, which has the most. */
void panels_count_memory(Memory *counter, const Tiling *tiling, Precision precision,
                         SummaSchedule schedule);

/* Of a step whose panels this rank owns. Work is multiply-adds. */
StepCost panels_step_cost(const Tiling *tiling, Precision precision, SummaSchedule schedule);

/* The most columns that a step has on a rank. */
int64_t panels_widest(const Tiling *tiling, SummaSchedule schedule, int rank);

/* Call panels_destroy afterwards, also if this fails. */
Status panels_create(const Blocks *blocks, SummaSchedule schedule, Panels *panels);
void panels_destroy(Panels *panels);

Stage panels_stage(const Panels *panels, int64_t step);

/* Collective. Kernels that are queued between these two overlap the transfers. `follows` says that
 * the step before was fetched. The host must have waited for the last panels_end. */
Status panels_begin(Panels *panels, int64_t step, bool follows);
Status panels_end(Panels *panels);

/* A's panel comes in parts, one from each column of the grid that owns some of it. Most may be
 * empty, and with panels of one tile all but one are. `depth` is the part's, within the panel. */
View panels_a(const Panels *panels, Stage stage, int grid_column, Range *depth);

/* `cyclic` picks the step's columns from the view. */
View panels_b(const Panels *panels, Stage stage, BlockCyclic *cyclic);
