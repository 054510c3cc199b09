#include "nbody/gravity/treepm/fourier.h"

#include "kernels/treepm/table.h"

#include <stdlib.h>

/* A batch of this many points stays in a GPU's cache from one kernel to the next. */
enum { BATCH_POINTS = 1 << 21, LEAST_BATCHES = 32, WIDTH_UNIT = 4 };

static Fft shape_of(int side)
{
    int batch = (int)size_max(1, size_min(BATCH_POINTS / side / side, side / LEAST_BATCHES));
    while (side % batch) {
        batch--;
    }
    return (Fft){
        .side = side, .batch = batch, .width = (int)size_round_up(side / 2 + 1, WIDTH_UNIT)};
}

Slabs fourier_slabs(int side, int ranks)
{
    return (Slabs){side, shape_of(side).batch, ranks, NULL};
}

static int64_t stored_modes(const Fft *fft, int64_t own)
{
    return own * (2 * (int64_t)fft->side - own) * fft->width;
}

static Fourier lay_out(int side, int rank, int ranks)
{
    Slabs slabs = fourier_slabs(side, ranks);
    return (Fourier){.slabs = slabs, .own = slabs_elements(slabs, rank), .fft = shape_of(side)};
}

static void take_arrays(Memory *memory, Fourier *fourier)
{
    Fft *fft = &fourier->fft;
    MEMORY_TAKE(memory, fourier->store, stored_modes(fft, fourier->own.count));
    MEMORY_TAKE(memory, fourier->places, fft->side + fourier->own.count);
    MEMORY_TAKE(memory, fft->real, fft_reals(fft));
    memory_take_zeroed(memory, (double)fft_modes(fft), sizeof(Mode), &fft->modes);
}

void fourier_count_memory(Memory *memory, int side)
{
    Fourier fourier = lay_out(side, 0, memory->ranks);
    take_arrays(memory, &fourier);
}

/* The planes that a rank transforms in one stage. */
static Range stage_planes(Slabs slabs, int rank, int stage)
{
    Range tiles = range_part(slabs_tiles(slabs, rank), FOURIER_STAGES, stage);
    return (Range){tiles.first * slabs.tile, tiles.count * slabs.tile};
}

void fourier_add_step_cost(int side, int ranks, StepCost *cost)
{
    Slabs slabs = fourier_slabs(side, ranks);
    int64_t own = slabs_elements(slabs, 0).count;
    int64_t stages = size_min(FOURIER_STAGES, slabs_tiles(slabs, 0).count);
    for (int peer = 1; peer < size_min(ranks, slabs_tile_count(slabs)); peer++) {
        cost->messages +=
            (double)(stages + size_min(FOURIER_STAGES, slabs_tiles(slabs, peer).count));
    }
    cost->exchanges += own < side ? 2 * (double)stages : 0;
    cost->bytes += 2 * (double)own * (double)(side - own) * shape_of(side).width * sizeof(Mode);
}

/* Of a rank's first row, in the first own plane. */
static RowPlace place_of(const Fourier *fourier, int rank)
{
    Range own = fourier->own;
    Range rows = slabs_elements(fourier->slabs, rank);
    int64_t width = fourier->fft.width;
    int own_rank = fourier->runtime->world->rank;
    int64_t others_before = rows.first - (rank > own_rank ? own.count : 0);
    int64_t first = rank == own_rank ? own.first : fourier->fft.side + others_before;
    return (RowPlace){first * own.count * width, rows.count * width};
}

static Status make_places(Fourier *fourier)
{
    int side = fourier->fft.side;
    int64_t width = fourier->fft.width;
    int64_t count = side + fourier->own.count;
    RowPlace *places;
    TRY(ALLOCATE(places, count));
    for (int rank = 0; rank < fourier->slabs.ranks; rank++) {
        Range rows = slabs_elements(fourier->slabs, rank);
        RowPlace first = place_of(fourier, rank);
        for (int64_t row = 0; row < rows.count; row++) {
            places[rows.first + row] = (RowPlace){first.first + row * width, first.stride};
        }
    }
    for (int64_t row = 0; row < fourier->own.count; row++) {
        places[side + row] = (RowPlace){row * width, fourier->own.count * width};
    }
    Status status =
        runtime_copy(fourier->runtime, fourier->places, places, BYTES_OF(*places, count));
    free(places);
    return status;
}

/* Each rank starts with the next one, so that they do not all send to the same at once. */
static Status plan_stage(Fourier *fourier, int stage, Transfer *transfers)
{
    const World *world = fourier->runtime->world;
    Range planes = stage_planes(fourier->slabs, world->rank, stage);
    int64_t own_stride = fourier->own.count * fourier->fft.width;
    int count = 0;
    for (int ahead = 1; ahead < world->size; ahead++) {
        int peer = (world->rank + ahead) % world->size;
        RowPlace rows = place_of(fourier, peer);
        Range theirs = stage_planes(fourier->slabs, peer, stage);
        transfers[count++] = (Transfer){SEND, peer,
                                        fourier->store + rows.first +
                                            (planes.first - fourier->own.first) * rows.stride,
                                        BYTES_OF(Mode, planes.count * rows.stride)};
        transfers[count++] = (Transfer){RECEIVE, peer, fourier->store + theirs.first * own_stride,
                                        BYTES_OF(Mode, theirs.count * own_stride)};
    }
    Comm *comm = fourier->runtime->comm;
    TRY(exchange_create(comm, "transpose", transfers, count, &fourier->out[stage]));
    for (int t = 0; t < count; t++) {
        transfers[t].direction = transfers[t].direction == SEND ? RECEIVE : SEND;
    }
    return exchange_create(comm, "transpose", transfers, count, &fourier->home[stage]);
}

Status fourier_create(Memory *memory, int side, Fourier *fourier)
{
    Runtime *runtime = memory->runtime;
    *fourier = lay_out(side, runtime->world->rank, runtime->world->size);
    fourier->runtime = runtime;
    take_arrays(memory, fourier);
    TRY(memory_check(memory));
    TRY(make_places(fourier));
    TRY(treepm_kernels(runtime->device).fft_open(&fourier->fft));

    Transfer *transfers;
    Status status = ALLOCATE(transfers, 2 * fourier->slabs.ranks);
    for (int stage = 0; !status && stage < FOURIER_STAGES; stage++) {
        status = plan_stage(fourier, stage, transfers);
    }
    free(transfers);
    return status;
}

void fourier_destroy(Fourier *fourier)
{
    Runtime *runtime = fourier->runtime;
    if (!runtime) {
        return;
    }
    for (int stage = 0; stage < FOURIER_STAGES; stage++) {
        exchange_destroy(fourier->out[stage]);
        exchange_destroy(fourier->home[stage]);
    }
    treepm_kernels(runtime->device).fft_close(&fourier->fft);
}

static Status transform(Fourier *fourier, FftKind kind)
{
    return treepm_kernels(fourier->runtime->device)
        .fft_run(fourier->runtime->compute, &(FftRun){fourier->fft, kind});
}

static Status move_planes(Fourier *fourier, int64_t first, bool to_batch)
{
    ModesMove move = {fourier->fft,      to_batch,        (int)(first - fourier->own.first),
                      fourier->fft.side, fourier->places, fourier->store};
    return treepm_kernels(fourier->runtime->device).modes_move(fourier->runtime->compute, &move);
}

static Status move_rows(Fourier *fourier, int64_t first, bool to_batch)
{
    const RowPlace *places = fourier->places + fourier->fft.side + (first - fourier->own.first);
    ModesMove move = {fourier->fft, to_batch, 0, fourier->fft.batch, places, fourier->store};
    return treepm_kernels(fourier->runtime->device).modes_move(fourier->runtime->compute, &move);
}

Status fourier_forward(Fourier *fourier, BatchWork *fill, void *context)
{
    Stream *compute = fourier->runtime->compute;
    for (int stage = 0; stage < FOURIER_STAGES; stage++) {
        Range planes = stage_planes(fourier->slabs, fourier->runtime->world->rank, stage);
        TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
        for (int64_t first = planes.first; first < range_end(planes); first += fourier->fft.batch) {
            TRY(fill(context, &fourier->fft, first));
            TRY(transform(fourier, FFT_PLANES_FORWARD));
            TRY(move_planes(fourier, first, false));
        }
        TRY(span_end(compute));
        TRY(stage > 0 ? exchange_end(fourier->out[stage - 1], compute) : OK);
        TRY(exchange_begin(fourier->out[stage], compute));
    }
    return exchange_end(fourier->out[FOURIER_STAGES - 1], compute);
}

Status fourier_filter(Fourier *fourier, int use, BatchWork *work, void *context)
{
    Stream *compute = fourier->runtime->compute;
    Range rows = fourier->own;
    TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
    for (int64_t first = rows.first; first < range_end(rows); first += fourier->fft.batch) {
        if (use & FILTER_READS) {
            TRY(move_rows(fourier, first, true));
            TRY(transform(fourier, FFT_ROWS_FORWARD));
        }
        TRY(work(context, &fourier->fft, first));
        if (use & FILTER_WRITES) {
            TRY(transform(fourier, FFT_ROWS_BACKWARD));
            TRY(move_rows(fourier, first, false));
        }
    }
    return span_end(compute);
}

Status fourier_backward(Fourier *fourier, BatchWork *drain, void *context)
{
    Stream *compute = fourier->runtime->compute;
    TRY(exchange_begin(fourier->home[0], compute));
    for (int stage = 0; stage < FOURIER_STAGES; stage++) {
        Range planes = stage_planes(fourier->slabs, fourier->runtime->world->rank, stage);
        TRY(exchange_end(fourier->home[stage], compute));
        TRY(stage + 1 < FOURIER_STAGES ? exchange_begin(fourier->home[stage + 1], compute) : OK);
        TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
        for (int64_t first = planes.first; first < range_end(planes); first += fourier->fft.batch) {
            TRY(move_planes(fourier, first, true));
            TRY(transform(fourier, FFT_PLANES_BACKWARD));
            TRY(drain(context, &fourier->fft, first));
        }
        TRY(span_end(compute));
    }
    return OK;
}
