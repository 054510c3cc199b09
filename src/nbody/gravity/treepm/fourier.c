#include "nbody/gravity/treepm/fourier.h"

#include "kernels/treepm/table.h"

#include <stdlib.h>

/* A tile of this many points stays in a GPU's cache from one kernel to the next. */
enum { TILE_POINTS = 1 << 21, LEAST_TILES = 32, WIDTH_UNIT = 4 };

static Fft shape_of(int side)
{
    int tile = (int)size_max(1, size_min(TILE_POINTS / side / side, side / LEAST_TILES));
    while (side % tile) {
        tile--;
    }
    return (Fft){.side = side, .tile = tile, .width = (int)size_round_up(side / 2 + 1, WIDTH_UNIT)};
}

Slabs fourier_slabs(int side, int ranks)
{
    return (Slabs){side, shape_of(side).tile, ranks, NULL};
}

static int64_t stored_modes(const Fft *fft, int64_t own)
{
    return own * (2 * (int64_t)fft->side - own) * fft->width;
}

double fourier_bytes(int side, int ranks)
{
    Fft fft = shape_of(side);
    int64_t own = slabs_elements(fourier_slabs(side, ranks), 0).count;
    return (double)(stored_modes(&fft, own) + 2 * fft_modes(&fft)) * sizeof(Mode);
}

/* The planes that a rank transforms in one stage. */
static Range stage_planes(Slabs slabs, int rank, int stage)
{
    Range tiles = range_part(slabs_tiles(slabs, rank), FOURIER_STAGES, stage);
    return (Range){tiles.first * slabs.tile, tiles.count * slabs.tile};
}

void fourier_add_load(int side, int ranks, StepCost *load)
{
    Slabs slabs = fourier_slabs(side, ranks);
    int64_t own = slabs_elements(slabs, 0).count;
    int64_t stages = size_min(FOURIER_STAGES, slabs_tiles(slabs, 0).count);
    for (int peer = 1; peer < size_min(ranks, slabs_tile_count(slabs)); peer++) {
        load->messages +=
            (double)(stages + size_min(FOURIER_STAGES, slabs_tiles(slabs, peer).count));
    }
    load->exchanges += own < side ? 2 * (double)stages : 0;
    load->bytes += 2 * (double)own * (double)(side - own) * shape_of(side).width * sizeof(Mode);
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
        runtime_upload(fourier->runtime, places, BYTES_OF(*places, count), &fourier->places);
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

Status fourier_create(Runtime *runtime, int side, Fourier *fourier)
{
    Slabs slabs = fourier_slabs(side, runtime->world->size);
    *fourier = (Fourier){.runtime = runtime,
                         .slabs = slabs,
                         .own = slabs_elements(slabs, runtime->world->rank),
                         .fft = shape_of(side)};
    Fft *fft = &fourier->fft;
    int64_t stored = stored_modes(fft, fourier->own.count);
    TRY(device_allocate(runtime->device, BYTES_OF(Mode, stored), &fourier->store));
    TRY(device_allocate(runtime->device, BYTES_OF(float, fft_reals(fft)), &fft->real));
    TRY(runtime_allocate_zeroed(runtime, BYTES_OF(Mode, fft_modes(fft)), &fft->modes));
    TRY(make_places(fourier));
    TRY(treepm_kernels(runtime->device).fft_open(fft));

    Transfer *transfers;
    Status status = ALLOCATE(transfers, 2 * slabs.ranks);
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
    DEVICE_RELEASE(runtime->device, fourier->store, fourier->places, fourier->fft.real,
                   fourier->fft.modes);
}

static Status transform(Fourier *fourier, FftKind kind)
{
    return treepm_kernels(fourier->runtime->device)
        .fft_run(fourier->runtime->compute, &(FftRun){fourier->fft, kind});
}

static Status move_planes(Fourier *fourier, int64_t first, bool to_tile)
{
    ModesMove move = {fourier->fft,      to_tile,         (int)(first - fourier->own.first),
                      fourier->fft.side, fourier->places, fourier->store};
    return treepm_kernels(fourier->runtime->device).modes_move(fourier->runtime->compute, &move);
}

static Status move_rows(Fourier *fourier, int64_t first, bool to_tile)
{
    const RowPlace *places = fourier->places + fourier->fft.side + (first - fourier->own.first);
    ModesMove move = {fourier->fft, to_tile, 0, fourier->fft.tile, places, fourier->store};
    return treepm_kernels(fourier->runtime->device).modes_move(fourier->runtime->compute, &move);
}

Status fourier_forward(Fourier *fourier, TileWork *fill, void *context)
{
    Stream *compute = fourier->runtime->compute;
    for (int stage = 0; stage < FOURIER_STAGES; stage++) {
        Range planes = stage_planes(fourier->slabs, fourier->runtime->world->rank, stage);
        TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
        for (int64_t first = planes.first; first < range_end(planes); first += fourier->fft.tile) {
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

Status fourier_filter(Fourier *fourier, int use, TileWork *work, void *context)
{
    Stream *compute = fourier->runtime->compute;
    Range rows = fourier->own;
    TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
    for (int64_t first = rows.first; first < range_end(rows); first += fourier->fft.tile) {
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

Status fourier_backward(Fourier *fourier, TileWork *drain, void *context)
{
    Stream *compute = fourier->runtime->compute;
    TRY(exchange_begin(fourier->home[0], compute));
    for (int stage = 0; stage < FOURIER_STAGES; stage++) {
        Range planes = stage_planes(fourier->slabs, fourier->runtime->world->rank, stage);
        TRY(exchange_end(fourier->home[stage], compute));
        TRY(stage + 1 < FOURIER_STAGES ? exchange_begin(fourier->home[stage + 1], compute) : OK);
        TRY(span_begin(compute, SPAN_COMPUTE, "transforms"));
        for (int64_t first = planes.first; first < range_end(planes); first += fourier->fft.tile) {
            TRY(move_planes(fourier, first, true));
            TRY(transform(fourier, FFT_PLANES_BACKWARD));
            TRY(drain(context, &fourier->fft, first));
        }
        TRY(span_end(compute));
    }
    return OK;
}
