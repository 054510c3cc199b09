#include "nbody/gravity/treepm/fourier.h"

#include "kernels/treepm/table.h"

#include <stdlib.h>

enum {
    BATCH_MODES = 1 << 19, /* they stay in a GPU's cache from one kernel to the next */
    MOST_SLABS = 16,       /* a slab's transpose has a message for every other */
    MODE_WORDS = sizeof(Mode) / sizeof(uint32_t),
};

PencilGrid pencil_grid(int side, int ranks)
{
    int along_x = ranks <= MOST_SLABS ? ranks : (int)ceil(sqrt(ranks));
    return (PencilGrid){side, ranks, along_x, ranks / along_x, {1, 0}};
}

static Range all_modes(PencilGrid grid)
{
    return (Range){0, pencil_modes(grid)};
}

/* A dense array of a rank's selected modes. */
static MeshPiece pencil_of(PencilGrid grid, int axis, int rank, Range selected)
{
    MeshPiece piece = {.rank = rank};
    if (rank >= grid.along_x * grid.along_y) {
        return piece;
    }
    Range whole = {0, grid.side};
    Range by_x = range_part(whole, grid.along_x, rank / grid.along_y);
    Range by_y = range_part(axis == 2 ? whole : selected, grid.along_y, rank % grid.along_y);
    const Range ranges[3][3] = {{whole, by_x, by_y}, {by_x, whole, by_y}, {by_x, by_y, selected}};
    for (int along = 0; along < 3; along++) {
        piece.brick.first[along] = (int)ranges[axis][along].first;
        piece.brick.count[along] = (int)ranges[axis][along].count;
    }
    piece.place.pitch[1] = piece.brick.count[2];
    piece.place.pitch[0] = piece.brick.count[1] * piece.place.pitch[1];
    return piece;
}

/* Whether the pencils along this axis, x or y, differ from those along the next. */
static bool is_transposed(PencilGrid grid, int axis)
{
    return (axis == 0 ? grid.along_x : grid.along_y) > 1;
}

/* That of the pencils whose array also holds those along `axis`. */
static int storing_axis(PencilGrid grid, int axis)
{
    while (axis < 2 && !is_transposed(grid, axis)) {
        axis++;
    }
    return axis;
}

/* The lines along z always have room for all their modes. */
static MeshPiece stored_pencil(PencilGrid grid, int axis, int rank, Range selected)
{
    axis = storing_axis(grid, axis);
    MeshPiece piece = pencil_of(grid, axis, rank, selected);
    if (axis == 2) {
        piece.place = pencil_of(grid, axis, rank, all_modes(grid)).place;
        piece.place.first = selected.first;
    }
    return piece;
}

MeshPiece pencil_reals(PencilGrid grid, int rank)
{
    MeshPiece piece = pencil_of(grid, 2, rank, all_modes(grid));
    piece.brick.count[2] = grid.side / grid.fold.halves;
    piece.place.pitch[0] *= MODE_WORDS;
    piece.place.pitch[1] *= MODE_WORDS;
    return piece;
}

int64_t pencil_words(PencilGrid grid, int rank)
{
    MeshPiece piece = pencil_reals(grid, rank);
    return piece.brick.count[0] * piece.place.pitch[0];
}

Status pencil_list_reals(PencilGrid grid, MeshPiece **pieces)
{
    TRY(ALLOCATE(*pieces, grid.ranks));
    for (int rank = 0; rank < grid.ranks; rank++) {
        (*pieces)[rank] = pencil_reals(grid, rank);
    }
    return OK;
}

/* To the pencils along `axis`. `pieces` has room for two of each rank. */
static RemapShape transpose_shape(PencilGrid grid, int axis, Range selected, MeshPiece *pieces)
{
    for (int rank = 0; rank < grid.ranks; rank++) {
        pieces[rank] = stored_pencil(grid, axis + 1, rank, selected);
        pieces[grid.ranks + rank] = stored_pencil(grid, axis, rank, selected);
    }
    return (RemapShape){grid.side,  MODE_WORDS,          grid.ranks, pieces,
                        grid.ranks, pieces + grid.ranks, {0}};
}

Status fourier_add_traffic(PencilGrid grid, RankTraffic *traffic)
{
    MeshPiece *pieces;
    Status status = ALLOCATE(pieces, 2 * (int64_t)grid.ranks);
    for (int axis = 0; !status && axis < 2; axis++) {
        status = remap_add_traffic(transpose_shape(grid, axis, all_modes(grid), pieces), traffic);
    }
    free(pieces);
    return status;
}

static void take_batch(Memory *memory, int side, Fft *fft)
{
    *fft = (Fft){.side = side, .lines = (int)size_min((int64_t)side * side, BATCH_MODES / side)};
    memory_take_zeroed(memory, (double)fft_modes(fft), sizeof(Mode), &fft->modes);
}

void fourier_count_memory(Memory *memory, PencilGrid grid, int selected)
{
    take_batch(memory, grid.side, &(Fft){0});
    for (int axis = 0; axis < 2; axis++) {
        Brick brick = pencil_of(grid, axis, 0, (Range){0, selected}).brick;
        double modes = is_transposed(grid, axis) ? (double)brick_volume(&brick) : 0;
        int peers = axis == 0 ? grid.along_x : grid.along_y;
        memory_reserve(memory, modes, sizeof(Mode), &(Buffer){0});
        remap_count_memory(memory, REMAP_ENDS * MODE_WORDS * modes * (peers - 1) / peers);
    }
}

Status fourier_create(Memory *memory, PencilGrid grid, void *lines, Fourier *fourier)
{
    Remap transpose = {.memory = memory, .name = "transpose"};
    *fourier = (Fourier){
        .memory = memory, .grid = grid, .lines = lines, .transposes = {transpose, transpose}};
    if (!lines) {
        memory_take_zeroed(memory, (double)pencil_words(grid, memory->runtime->world->rank),
                           sizeof(uint32_t), &fourier->lines);
    }
    take_batch(memory, grid.side, &fourier->fft);
    TRY(memory_check(memory));
    return treepm_kernels(memory->runtime->device).fft_open(&fourier->fft);
}

void fourier_destroy(Fourier *fourier)
{
    if (fourier->memory) {
        remap_destroy(&fourier->transposes[0]);
        remap_destroy(&fourier->transposes[1]);
        treepm_kernels(fourier->memory->runtime->device).fft_close(&fourier->fft);
    }
}

static Mode *array_of(const Fourier *fourier, int axis)
{
    axis = storing_axis(fourier->grid, axis);
    return axis == 2 ? fourier->lines : fourier->arrays[axis].data;
}

static Pencil own_pencil(const Fourier *fourier, int axis, Range selected)
{
    MeshPiece piece =
        stored_pencil(fourier->grid, axis, fourier->memory->runtime->world->rank, selected);
    return (Pencil){axis,
                    fourier->grid.fold,
                    piece.brick,
                    {piece.place.pitch[0], piece.place.pitch[1]},
                    array_of(fourier, axis) + piece.place.first};
}

static Status plan_transpose(Fourier *fourier, int axis, Range selected)
{
    PencilGrid grid = fourier->grid;
    Brick own = pencil_of(grid, axis, fourier->memory->runtime->world->rank, selected).brick;
    memory_reserve(fourier->memory, (double)brick_volume(&own), sizeof(Mode),
                   &fourier->arrays[axis]);
    TRY(memory_check(fourier->memory));
    MeshPiece *pieces;
    TRY(ALLOCATE(pieces, 2 * (int64_t)grid.ranks));
    Status status =
        remap_plan(&fourier->transposes[axis], transpose_shape(grid, axis, selected, pieces));
    free(pieces);
    return status;
}

Status fourier_select(Fourier *fourier, Range modes)
{
    for (int axis = 1; axis >= 0; axis--) {
        TRY(is_transposed(fourier->grid, axis) ? plan_transpose(fourier, axis, modes) : OK);
        fourier->pencils[axis] = own_pencil(fourier, axis, modes);
    }
    return OK;
}

/* What happens to each batch of a pencil's lines. */
typedef struct {
    bool reads;
    bool goes_forward;
    BatchWork *work;
    void *context;
    bool goes_back;
    bool writes;
} Pass;

static Status pass_batch(Runtime *runtime, const LineBatch *batch, const Pass *pass)
{
    Stream *compute = runtime->compute;
    TreepmKernels kernels = treepm_kernels(runtime->device);
    bool is_along_z = batch->pencil.axis == 2;
    if (pass->reads) {
        TRY(kernels.lines_move(compute,
                               &(LinesMove){*batch, true, is_along_z && pass->goes_forward}));
    }
    TRY(pass->goes_forward ? kernels.fft_run(compute, &(FftRun){batch->fft, true, batch->count})
                           : OK);
    TRY(pass->work ? pass->work(pass->context, batch) : OK);
    TRY(pass->goes_back ? kernels.fft_run(compute, &(FftRun){batch->fft, false, batch->count})
                        : OK);
    return pass->writes ? kernels.lines_move(
                              compute, &(LinesMove){*batch, false, is_along_z && pass->goes_back})
                        : OK;
}

static Status pass_lines(const Fourier *fourier, Pencil pencil, Pass pass)
{
    Runtime *runtime = fourier->memory->runtime;
    const int *count = pencil.brick.count;
    int64_t lines = (int64_t)count[(pencil.axis + 1) % 3] * count[(pencil.axis + 2) % 3];
    TRY(span_begin(runtime->compute, SPAN_COMPUTE, "transforms"));
    for (int64_t first = 0; first < lines; first += fourier->fft.lines) {
        LineBatch batch = {fourier->fft, pencil, first,
                           (int)size_min(fourier->fft.lines, lines - first)};
        TRY(pass_batch(runtime, &batch, &pass));
    }
    return span_end(runtime->compute);
}

static const Pass FORWARD = {.reads = true, .goes_forward = true, .writes = true};
static const Pass BACKWARD = {.reads = true, .goes_back = true, .writes = true};

static Status transpose(Fourier *fourier, int axis, RemapEnd target, Beside beside)
{
    void *arrays[] = {array_of(fourier, axis + 1), array_of(fourier, axis)};
    return is_transposed(fourier->grid, axis)
               ? remap_run(&fourier->transposes[axis], arrays, target, false, beside)
               : OK;
}

Status fourier_forward_along_z(Fourier *fourier)
{
    return pass_lines(fourier, own_pencil(fourier, 2, all_modes(fourier->grid)), FORWARD);
}

Status fourier_forward(Fourier *fourier, Beside beside)
{
    TRY(transpose(fourier, 1, PENCILS, beside));
    TRY(pass_lines(fourier, fourier->pencils[1], FORWARD));
    return transpose(fourier, 0, PENCILS, beside);
}

Status fourier_filter(Fourier *fourier, int use, BatchWork *work, void *context)
{
    bool reads = use & FILTER_READS;
    bool writes = use & FILTER_WRITES;
    return pass_lines(fourier, fourier->pencils[0],
                      (Pass){reads, reads, work, context, writes, writes});
}

Status fourier_backward(Fourier *fourier, Beside beside)
{
    TRY(transpose(fourier, 0, PATCHES, beside));
    TRY(pass_lines(fourier, fourier->pencils[1], BACKWARD));
    TRY(transpose(fourier, 1, PATCHES, beside));
    return pass_lines(fourier, own_pencil(fourier, 2, all_modes(fourier->grid)), BACKWARD);
}
