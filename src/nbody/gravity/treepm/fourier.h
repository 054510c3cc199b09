/* Fourier transforms of a real, periodic mesh that is spread over the ranks. Each rank has a pencil
 * of whole lines along z, then along y, then along x. Few ranks have slabs, and need one transpose
 * in place of two.
 *
 *     forward     along z; then, for the selected modes of that, along y
 *     filter      each batch of lines along x is transformed, worked on, and transformed back
 *     backward    along y, and along z
 *
 * Every line goes through the same complex transform, in batches whose shape depends on the mesh
 * alone, so the ranks change no bit. Nothing is normalised. These calls are collective, and only
 * queue their work. */
#pragma once

#include "kernels/treepm/modes.h"
#include "nbody/gravity/treepm/remap.h"

/* The ranks past along_x times along_y have nothing. */
typedef struct {
    int side;
    int ranks;
    int along_x;
    int along_y;
    Fold fold; /* a folded mesh only goes forward */
} PencilGrid;

PencilGrid pencil_grid(int side, int ranks);

static inline PencilGrid pencil_slabs(int side, int ranks)
{
    return (PencilGrid){side, ranks, ranks, 1, {1, 0}};
}

/* Along z. */
static inline int pencil_modes(PencilGrid grid)
{
    return row_modes(grid.side / grid.fold.halves);
}

static inline int pencil_transposes(PencilGrid grid)
{
    return (grid.along_x > 1) + (grid.along_y > 1);
}

/* A rank's real points, and the words that it takes for them. */
MeshPiece pencil_reals(PencilGrid grid, int rank);
int64_t pencil_words(PencilGrid grid, int rank);

/* Those of all ranks. Free them afterwards. */
Status pencil_list_reals(PencilGrid grid, MeshPiece **pieces);

typedef struct {
    Memory *memory;
    PencilGrid grid;
    Fft fft;
    Mode *lines;         /* along z */
    Buffer arrays[2];    /* of the pencils along x and y, unless they are the next one's */
    Pencil pencils[2];   /* along x and y, with the selected modes */
    Remap transposes[2]; /* to the pencils along x and y, from the next */
} Fourier;

/* On the device of the fullest rank, for this many selected modes, and without its lines. */
void fourier_count_memory(Memory *memory, PencilGrid grid, int selected);

/* Adds each rank's traffic in one transform there and back. */
Status fourier_add_traffic(PencilGrid grid, RankTraffic *traffic);

/* `lines` has room for pencil_words; with NULL it takes its own. Call fourier_destroy afterwards,
 * also if this fails, once the streams are idle. */
Status fourier_create(Memory *memory, PencilGrid grid, void *lines, Fourier *fourier);
void fourier_destroy(Fourier *fourier);

static inline void *fourier_reals(const Fourier *fourier)
{
    return fourier->lines;
}

/* Chooses modes along z, from the pencil_modes that there are. Taking a few at a time saves memory.
 * It waits for earlier work. */
Status fourier_select(Fourier *fourier, Range modes);

/* Queues work on the batch's modes. */
typedef Status BatchWork(void *context, const LineBatch *batch);

typedef enum { FILTER_READS = 1, FILTER_WRITES = 2 } FilterUse;

Status fourier_forward_along_z(Fourier *fourier);
Status fourier_forward(Fourier *fourier, Beside beside);

/* `use` is one FilterUse, or both. */
Status fourier_filter(Fourier *fourier, int use, BatchWork *work, void *context);

/* All modes must be selected. */
Status fourier_backward(Fourier *fourier, Beside beside);
