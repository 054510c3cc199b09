/* With d the linear density contrast, the first-order displacement is i k d / k^2. The second is
 * the same of the sum of the three minors of the tidal tensor, k_a k_b d / k^2. Each of these
 * twelve fields is one transform on the device. The host keeps them, and does the rest. */
#include "nbody/models/lcdm.h"

#include "kernels/treepm/table.h"
#include "nbody/gravity/treepm/fourier.h"
#include "nbody/gravity/treepm/split.h"
#include "runtime/items_by_rank.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_SIDE = 4 };

Status lcdm_side(int64_t bodies, int *side)
{
    int64_t nearest = size_min(size_max(llround(cbrt((double)bodies)), LEAST_SIDE), MOST_MESH);
    *side = (int)nearest;
    return nearest * nearest * nearest == bodies
               ? OK
               : bad_input("--n %" PRId64 ": lcdm needs a cube from %d^3 to %d^3, such as %d^3",
                           bodies, LEAST_SIDE, MOST_MESH, *side);
}

/* The lattice's last wave along an axis is not used. */
static int64_t last_square(const Lcdm *lcdm)
{
    int64_t last = (lcdm->side - 1) / 2;
    return 3 * last * last;
}

static double wave_of(const Lcdm *lcdm, int64_t square)
{
    return 2 * M_PI / lcdm->box_mpc * sqrt((double)square);
}

Status lcdm_plan(int64_t bodies, double box_mpc, int64_t seed, Lcdm *lcdm)
{
    *lcdm = (Lcdm){.seed = seed, .box_mpc = box_mpc};
    TRY(lcdm_side(bodies, &lcdm->side));
    lcdm->least_wave = wave_of(lcdm, 1);
    lcdm->most_wave = wave_of(lcdm, last_square(lcdm));
    return OK;
}

void lcdm_close(Lcdm *lcdm)
{
    spectrum_free(&lcdm->spectrum);
}

typedef struct {
    const Lcdm *lcdm;
    System *system;
    Growth growth;
    Memory memory;
    Fourier fourier;
    ModesDerive derive;
    float *amplitudes; /* on the device */
    Range points;      /* of the own planes */
    float *trace;

    /* Pinned, so that their copies never hold the host up behind a transpose. */
    float *field; /* the latest */
    float *minors;
} Maker;

static Status upload_amplitudes(Maker *maker)
{
    const Lcdm *lcdm = maker->lcdm;
    Cosmology cosmology = maker->system->gravity.expansion.cosmology;
    double grown = maker->growth.first / cosmology_growth(cosmology, 1).first;
    int64_t count = last_square(lcdm) + 1;
    float *amplitudes;
    TRY(ALLOCATE(amplitudes, count));
    for (int64_t square = 1; square < count; square++) {
        double power = spectrum_at(&lcdm->spectrum, wave_of(lcdm, square));
        amplitudes[square] = (float)(grown * sqrt(power / pow(lcdm->box_mpc, 3)));
    }
    MEMORY_TAKE(&maker->memory, maker->amplitudes, count);
    Status status = memory_check(&maker->memory);
    status = status ? status
                    : runtime_copy(maker->system->runtime, maker->amplitudes, amplitudes,
                                   BYTES_OF(*amplitudes, count));
    free(amplitudes);
    return status;
}

static Status prepare(Maker *maker)
{
    int64_t plane = (int64_t)maker->lcdm->side * maker->lcdm->side;
    TRY(fourier_create(&maker->memory, maker->lcdm->side, &maker->fourier));
    maker->points = (Range){maker->fourier.own.first * plane, maker->fourier.own.count * plane};
    MEMORY_TAKE_IN(&maker->memory, IN_HOST, maker->trace, maker->points.count);
    MEMORY_TAKE_IN(&maker->memory, IN_PINNED, maker->field, maker->points.count);
    MEMORY_TAKE_IN(&maker->memory, IN_PINNED, maker->minors, maker->points.count);
    TRY(memory_check(&maker->memory));
    memset(maker->minors, 0, (size_t)BYTES_OF(float, maker->points.count));
    return upload_amplitudes(maker);
}

static float *plane_of(const Maker *maker, float *field, int64_t plane)
{
    return field + (plane * maker->lcdm->side * maker->lcdm->side - maker->points.first);
}

static Status fill(void *context, const Fft *fft, int64_t first)
{
    const Maker *maker = context;
    return stream_copy(maker->system->runtime->compute, fft->real,
                       plane_of(maker, maker->minors, first), BYTES_OF(float, fft_reals(fft)));
}

static Status derive(void *context, const Fft *fft, int64_t first)
{
    Maker *maker = context;
    Runtime *runtime = maker->system->runtime;
    maker->derive.fft = *fft;
    maker->derive.first_row = (int)first;
    return treepm_kernels(runtime->device).modes_derive(runtime->compute, &maker->derive);
}

static Status drain(void *context, const Fft *fft, int64_t first)
{
    const Maker *maker = context;
    return stream_copy(maker->system->runtime->compute, plane_of(maker, maker->field, first),
                       fft->real, BYTES_OF(float, fft_reals(fft)));
}

typedef enum { FIRST_ORDER, SECOND_ORDER } Order;

static Status compute_field(Maker *maker, Order order, int axis, int other_axis)
{
    bool draws = order == FIRST_ORDER;
    maker->derive = (ModesDerive){.axes = {axis, other_axis},
                                  .amplitudes = draws ? maker->amplitudes : NULL,
                                  .seed = maker->lcdm->seed};
    TRY(draws ? OK : fourier_forward(&maker->fourier, fill, maker));
    TRY(fourier_filter(&maker->fourier, FILTER_WRITES | (draws ? 0 : FILTER_READS), derive, maker));
    TRY(fourier_backward(&maker->fourier, drain, maker));
    return runtime_synchronize(maker->system->runtime);
}

static Status sum_minors(Maker *maker)
{
    const float *field = maker->field;
    for (int axis = 0; axis < 3; axis++) {
        TRY(compute_field(maker, FIRST_ORDER, axis, axis));
        for (int64_t i = 0; i < maker->points.count; i++) {
            maker->minors[i] += maker->trace[i] * field[i];
            maker->trace[i] += field[i];
        }
        TRY(compute_field(maker, FIRST_ORDER, axis, (axis + 1) % 3));
        for (int64_t i = 0; i < maker->points.count; i++) {
            maker->minors[i] -= field[i] * field[i];
        }
    }
    return OK;
}

static Status address(const Maker *maker, ItemsByRank *by_rank)
{
    Slabs homes = maker->system->particles.slabs;
    TRY(items_by_rank_create(homes.ranks, maker->points.count, sizeof(float), by_rank));
    memcpy(by_rank->items, maker->field, (size_t)by_rank->total * sizeof(float));
    for (int rank = 0; rank < homes.ranks; rank++) {
        by_rank->counts[rank] = range_overlap(maker->points, slabs_elements(homes, rank)).count;
    }
    return OK;
}

static Status displace(Maker *maker, Order order, int axis)
{
    System *system = maker->system;
    Growth growth = maker->growth;
    double a = system->epoch.scale_factor;
    double length = system->gravity.box / (2 * M_PI);
    double speed = sqrt(a) * expansion_rate(system->gravity.expansion, a);
    if (order == FIRST_ORDER) {
        speed *= growth.first_rate / growth.first;
    } else {
        length *= growth.second / pow(growth.first, 2) / pow(maker->lcdm->side, 3);
        speed *= growth.second_rate / growth.second;
    }
    TRY(compute_field(maker, order, axis, NO_AXIS));

    World *world = system->runtime->world;
    ItemsByRank by_rank = {0};
    Status status = world_agree(world, address(maker, &by_rank));
    status = status ? status : items_by_rank_swap(world, sizeof(float), &by_rank);
    for (int64_t i = 0; !status && i < by_rank.total; i++) {
        double shift = length * ((const float *)by_rank.items)[i];
        system->particles.host.position[3 * i + axis] += shift;
        system->particles.host.velocity[3 * i + axis] += speed * shift;
    }
    items_by_rank_free(&by_rank);
    return status;
}

static void lay_lattice(int side, Gravity gravity, Bodies *bodies)
{
    double mass = expansion_mass(gravity.expansion, gravity.constant, gravity.box) / pow(side, 3);
    for (int64_t i = 0; i < bodies->range.count; i++) {
        int64_t rest = bodies->range.first + i;
        for (int axis = 2; axis >= 0; axis--, rest /= side) {
            bodies->position[3 * i + axis] = (double)(rest % side) * gravity.box / side;
        }
        bodies->mass[i] = mass;
    }
    bodies_number(bodies);
}

static Status make(Maker *maker)
{
    System *system = maker->system;
    TRY(world_agree(system->runtime->world, prepare(maker)));
    lay_lattice(maker->lcdm->side, system->gravity, &system->particles.host);
    TRY(sum_minors(maker));
    for (int axis = 0; axis < 3; axis++) {
        TRY(displace(maker, FIRST_ORDER, axis));
        TRY(displace(maker, SECOND_ORDER, axis));
    }
    return OK;
}

Status lcdm_make(const Lcdm *lcdm, System *system)
{
    Maker maker = {.lcdm = lcdm,
                   .system = system,
                   .memory.runtime = system->runtime,
                   .growth = cosmology_growth(system->gravity.expansion.cosmology,
                                              system->epoch.scale_factor)};
    Status status = runtime_drain(system->runtime, make(&maker));
    fourier_destroy(&maker.fourier);
    memory_release(&maker.memory);
    return status;
}
