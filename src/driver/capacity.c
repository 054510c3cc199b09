#include "driver/capacity.h"

#include "base/host.h"
#include "base/quantity.h"
#include "driver/settings.h"

#include <inttypes.h>
#include <math.h>

/* For libraries' buffers and the kernels' code. */
static const double RESERVE_BYTES = 64 << 20;

/* Of address space: each thread's stack, and the heap of the thread that writes. */
static const double STACK_BYTES = 8 << 20;
static const double HEAP_BYTES = 128 << 20;

/* What one rank may take. */
typedef struct {
    bool on_gpu;
    double gpu_bytes;
    double host_bytes;
} Room;

double capacity_host_bytes(const Needs *needs, bool on_gpu)
{
    Footprint peak = memory_peak(&needs->memory);
    return peak.host + (on_gpu ? 0 : peak.device);
}

static Needs least_needs(NeedsOf *needs_of, const void *problem, int ranks)
{
    Needs needs = needs_of(problem, ranks);
    needs.memory.held.device -= needs.optional.device;
    needs.memory.held.host -= needs.optional.host;
    return needs;
}

static bool fits_gpu(const Needs *needs, const Room *room)
{
    return !room->on_gpu || memory_peak(&needs->memory).device <= room->gpu_bytes;
}

static bool fits(Needs needs, const Room *room)
{
    return fits_gpu(&needs, room) && capacity_host_bytes(&needs, room->on_gpu) <= room->host_bytes;
}

/* A thread that cannot map its part does not fail: OpenBLAS tries for ever. */
static Status measure_address_space(const Runtime *runtime, const Needs *needs, double *bytes)
{
    MappingLimit limit = host_mapping_limit();
    double left = limit.left - HEAP_BYTES;
    double each = STACK_BYTES + needs->thread_bytes;
    double fitting = floor(
        (left - RESERVE_BYTES - capacity_host_bytes(needs, runtime->placement.kind == DEVICE_GPU)) /
        each);
    int threads = runtime->placement.threads;
    *bytes = left - threads * each;
    if (fitting >= 1 && fitting < threads) {
        return failure(
            "not enough memory: each of %d threads maps %s, and %s leaves room for %.0f; "
            "give --threads %.0f, or raise the limit",
            threads, format_bytes(each).text, limit.name, fitting, fitting);
    }
    return *bytes > RESERVE_BYTES ? OK
                                  : failure("not enough memory: %s leaves none once the "
                                            "libraries have mapped theirs; raise the limit",
                                            limit.name);
}

static Status measure_room(Runtime *runtime, const Needs *needs, Room *room)
{
    *room = (Room){.on_gpu = runtime->placement.kind == DEVICE_GPU};
    if (room->on_gpu) {
        TRY(device_memory_free(runtime->device, &room->gpu_bytes));
        room->gpu_bytes = fmax(0, room->gpu_bytes / runtime->placement.gpu_sharers - RESERVE_BYTES);
    }
    double share = host_memory_available() / runtime->world->node_size;
    double address_space;
    TRY(measure_address_space(runtime, needs, &address_space));
    room->host_bytes = fmax(0, fmin(share, address_space) - RESERVE_BYTES);
    return OK;
}

/* Zero if there is no such count. The search doubles before it bisects, since a rank also has
 * arrays with an entry for each peer: far too many ranks do not fit either. */
static int fewest_ranks_that_fit(NeedsOf *needs_of, const void *problem, const Room *room,
                                 int too_few)
{
    int enough = 2 * too_few;
    while (!fits(least_needs(needs_of, problem, enough), room)) {
        if (2 * enough > MOST_PLANNED_RANKS) {
            return 0;
        }
        too_few = enough;
        enough *= 2;
    }
    while (enough - too_few > 1) {
        int middle = too_few + (enough - too_few) / 2;
        *(fits(least_needs(needs_of, problem, middle), room) ? &enough : &too_few) = middle;
    }
    return enough;
}

Status capacity_check_alone(Runtime *runtime, NeedsOf *needs_of, const void *problem)
{
    Room room;
    Needs needs = least_needs(needs_of, problem, runtime->world->size);
    TRY(measure_room(runtime, &needs, &room));
    if (fits(needs, &room)) {
        return OK;
    }

    int enough = fewest_ranks_that_fit(needs_of, problem, &room, runtime->world->size);
    char remedy[64] = "more ranks would not help";
    if (enough) {
        snprintf(remedy, sizeof remedy, "it would take %d ranks with that much each", enough);
    }
    bool gpu = !fits_gpu(&needs, &room);
    return failure("not enough memory: %" PRId64 " %s need %s of %s memory on each rank, and rank "
                   "%d has %s; %s",
                   needs.slabs.elements, needs.elements,
                   format_bytes(gpu ? memory_peak(&needs.memory).device
                                    : capacity_host_bytes(&needs, room.on_gpu))
                       .text,
                   gpu ? "GPU" : "host", runtime->world->rank,
                   format_bytes(gpu ? room.gpu_bytes : room.host_bytes).text, remedy);
}

Status capacity_check(Runtime *runtime, NeedsOf *needs_of, const void *problem)
{
    return world_agree(runtime->world, capacity_check_alone(runtime, needs_of, problem));
}
