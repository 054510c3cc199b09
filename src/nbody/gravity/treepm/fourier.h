/* Fourier transforms of a real, periodic mesh whose planes are spread over the ranks.
 *
 *     forward     each batch of own planes is filled, transformed along y and z, and sent off
 *     filter      each batch of own rows is transformed along x, worked on, and transformed back
 *     backward    the batches come back, are transformed back, and are drained
 *
 * The transposes go in stages, each beside the transforms of the next or the last. A batch's shape
 * depends on the mesh alone, so the ranks change no bit. Nothing is normalised. All three are
 * collective, and only queue their work. */
#pragma once

#include "comm/slabs.h"
#include "kernels/treepm/mesh.h"
#include "runtime/memory.h"
#include "runtime/needs.h"

enum { FOURIER_STAGES = 4 };

typedef struct {
    Runtime *runtime;
    Slabs slabs; /* of the planes, and alike of the rows */
    Range own;
    Fft fft;
    Mode *store;      /* the own rows of all planes; then the others' rows of the own planes */
    RowPlace *places; /* of each row in the own planes; then of the own rows in all planes */
    Exchange *out[FOURIER_STAGES];
    Exchange *home[FOURIER_STAGES];
} Fourier;

Slabs fourier_slabs(int side, int ranks);

/* On the device of the fullest rank. */
void fourier_count_memory(Memory *memory, int side);

/* Adds that rank's traffic in one transform there and back. */
void fourier_add_step_cost(int side, int ranks, StepCost *cost);

/* Call fourier_destroy afterwards, also if this fails, once the streams are idle. */
Status fourier_create(Memory *memory, int side, Fourier *fourier);
void fourier_destroy(Fourier *fourier);

/* Queues work on fft->real or fft->modes, which hold the batch that starts at plane or row `first`.
 */
typedef Status BatchWork(void *context, const Fft *fft, int64_t first);

typedef enum { FILTER_READS = 1, FILTER_WRITES = 2 } FilterUse;

Status fourier_forward(Fourier *fourier, BatchWork *fill, void *context);

/* `use` is one FilterUse, or both. */
Status fourier_filter(Fourier *fourier, int use, BatchWork *work, void *context);
Status fourier_backward(Fourier *fourier, BatchWork *drain, void *context);
