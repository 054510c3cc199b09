#include "run/capacity.h"

#include "base/host.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>

/* For libraries' buffers and the kernels' code. */
static const double RESERVE_BYTES = 64 << 20;

enum { MOST_RANKS = 1 << 30, SLABS_LISTED = 16 };

/* What one rank may take. */
typedef struct {
    bool on_gpu;
    double gpu_bytes;
    double host_bytes;
} Room;

static double host_need(const Needs *needs, bool on_gpu)
{
    return needs->host_bytes + (on_gpu ? 0 : needs->device_bytes);
}

static bool fits_gpu(const Needs *needs, const Room *room)
{
    return !room->on_gpu || needs->device_bytes <= room->gpu_bytes;
}

static bool fits(Needs needs, const Room *room)
{
    return fits_gpu(&needs, room) && host_need(&needs, room->on_gpu) <= room->host_bytes;
}

static Status measure_room(Runtime *runtime, Room *room)
{
    *room = (Room){.on_gpu = runtime->placement.kind == DEVICE_GPU};
    if (room->on_gpu) {
        TRY(device_memory_free(runtime->device, &room->gpu_bytes));
        room->gpu_bytes = fmax(0, room->gpu_bytes / runtime->placement.gpu_sharers - RESERVE_BYTES);
    }
    double share = host_memory_available() / runtime->world->node_size;
    room->host_bytes = fmax(0, fmin(share, host_memory_process_limit()) - RESERVE_BYTES);
    return OK;
}

static Status check_rank(Runtime *runtime, NeedsOf *needs_of, const void *problem)
{
    Room room;
    TRY(measure_room(runtime, &room));
    Needs needs = needs_of(problem, runtime->world->size);
    if (fits(needs, &room)) {
        return OK;
    }

    int too_few = runtime->world->size;
    int enough = MOST_RANKS;
    while (enough - too_few > 1) {
        int middle = too_few + (enough - too_few) / 2;
        *(fits(needs_of(problem, middle), &room) ? &enough : &too_few) = middle;
    }
    bool gpu = !fits_gpu(&needs, &room);
    return failure("not enough memory: %" PRId64 " %s need %s of %s memory on each rank, and rank "
                   "%d has %s; it would take %s%d ranks with that much each",
                   needs.slabs.elements, needs.elements,
                   format_bytes(gpu ? needs.device_bytes : host_need(&needs, room.on_gpu)).text,
                   gpu ? "GPU" : "host", runtime->world->rank,
                   format_bytes(gpu ? room.gpu_bytes : room.host_bytes).text,
                   enough == MOST_RANKS ? "over " : "", enough);
}

Status capacity_check(Runtime *runtime, NeedsOf *needs_of, const void *problem)
{
    return world_agree(runtime->world, check_rank(runtime, needs_of, problem));
}

static int rank_count(const Needs *needs)
{
    return needs->slabs.ranks * needs->grid_columns;
}

static Range slab_of(const Needs *needs, int rank)
{
    return slabs_elements(needs->slabs, rank / needs->grid_columns);
}

static Status print_json(const Needs *needs, DeviceKind device)
{
    Slabs slabs = needs->slabs;
    json_t *counts = json_array();
    for (int rank = 0; rank < rank_count(needs); rank++) {
        json_array_append_new(counts, json_integer(slab_of(needs, rank).count));
    }
    json_t *plan = json_pack(
        "{ss si si sI sI so sf sf so sf}", "device", DEVICE_NAMES[device], "ranks",
        rank_count(needs), "grid_columns", needs->grid_columns, needs->elements,
        (json_int_t)slabs.elements, "tile", (json_int_t)slabs.tile, "slabs", counts, "device_bytes",
        needs->device_bytes, "host_bytes", needs->host_bytes, "output_bytes",
        json_measure(needs->output_bytes), "checkpoint_bytes", needs->checkpoint_bytes);
    Status status = json_write(plan, stdout);
    json_decref(plan);
    return status;
}

Status capacity_print(const Needs *needs, DeviceKind device, bool as_json)
{
    if (as_json) {
        return print_json(needs, device);
    }
    Slabs slabs = needs->slabs;
    int ranks = rank_count(needs);
    printf("%" PRId64 " %s in tiles of %" PRId64 ", on %d rank%s, device %s\n", slabs.elements,
           needs->elements, slabs.tile, ranks, ranks > 1 ? "s" : "", DEVICE_NAMES[device]);
    if (needs->grid_columns > 1) {
        printf("each slab's columns are cut among %d ranks\n", needs->grid_columns);
    }
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == SLABS_LISTED - 1 && ranks > SLABS_LISTED) {
            puts("  ...");
            rank = ranks - 1;
        }
        Range slab = slab_of(needs, rank);
        printf("  rank %d: %" PRId64 " %s", rank, slab.count, needs->elements);
        if (slab.count > 0) {
            printf(", %" PRId64 " to %" PRId64, slab.first + 1, range_end(slab));
        }
        putchar('\n');
    }
    bool on_gpu = device == DEVICE_GPU;
    printf("memory on each rank: ");
    if (on_gpu) {
        printf("%s on the GPU, ", format_bytes(needs->device_bytes).text);
    }
    printf("%s on the host\n", format_bytes(host_need(needs, on_gpu)).text);
    printf("output: %s\n", isnan(needs->output_bytes) ? "unknown until the step is chosen"
                                                      : format_bytes(needs->output_bytes).text);
    printf("checkpoints: %s each; two are kept, and a third while it is written\n",
           format_bytes(needs->checkpoint_bytes).text);
    return OK;
}
