/* With d the linear density contrast, the first-order displacement is i k d / k^2. The second is
 * the same of the sum of the three minors of the tidal tensor, k_a k_b d / k^2. Each of these
 * twelve fields is one transform on the device. The host keeps them, and does the rest on all its
 * threads. */
#include "nbody/models/lcdm.h"

#include "base/host.h"
#include "comm/all_to_all.h"
#include "kernels/treepm/table.h"
#include "nbody/gravity/treepm/fourier.h"
#include "nbody/gravity/treepm/split.h"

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
    int threads;
    Memory memory;
    Fourier fourier;
    ModesDerive derive;
    float *amplitudes; /* on the device */
    Range points;      /* of the own planes */
    int64_t values;    /* that a field has for those: its rows are padded */
    AllToAll homes;    /* from the points to the ranks that have their bodies */
    float *trace;      /* later a field without its padding */

    /* Pinned, so that their copies never hold the host up behind a transpose. */
    float *field; /* the latest; it also takes what arrives */
    float *minors;
    bool is_lent_to_mpi; /* after a failed transfer */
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

static void take_fields(Memory *memory, int side, Slabs homes, int rank, Maker *maker)
{
    Brick own = pencil_reals(pencil_slabs(side, homes.ranks), rank).brick;
    int64_t rows = (int64_t)own.count[0] * side;
    maker->points = (Range){(int64_t)own.first[0] * side * side, rows * side};
    maker->values = rows * 2 * row_modes(side);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, maker->trace, maker->values);
    MEMORY_TAKE_IN(memory, IN_PINNED, maker->minors, maker->values);
    MEMORY_TAKE_IN(memory, IN_PINNED, maker->field,
                   size_max(maker->values, slabs_elements(homes, rank).count));
}

/* The device is still empty then. */
void lcdm_count_memory(Memory *counter, const Lcdm *lcdm, Slabs homes)
{
    Memory stage = memory_counter(counter->ranks);
    take_fields(&stage, lcdm->side, homes, 0, &(Maker){0});
    memory_count_stage(counter, &stage);
}

static Status prepare(Maker *maker)
{
    const World *world = maker->system->runtime->world;
    int side = maker->lcdm->side;
    TRY(fourier_create(&maker->memory, pencil_slabs(side, world->size), NULL, &maker->fourier));
    TRY(fourier_select(&maker->fourier, (Range){0, row_modes(side)}));
    take_fields(&maker->memory, side, maker->system->particles.slabs, world->rank, maker);
    TRY(memory_check(&maker->memory));
    memset(maker->minors, 0, (size_t)BYTES_OF(float, maker->values));
    return upload_amplitudes(maker);
}

static Status plan_homes(Maker *maker)
{
    Slabs homes = maker->system->particles.slabs;
    int64_t *counts;
    TRY(ALLOCATE(counts, homes.ranks));
    for (int rank = 0; rank < homes.ranks; rank++) {
        counts[rank] = range_overlap(maker->points, slabs_elements(homes, rank)).count;
    }
    Status status = all_to_all_plan(maker->system->runtime->world, counts, &maker->homes);
    free(counts);
    return status;
}

static Status derive(void *context, const LineBatch *batch)
{
    Maker *maker = context;
    Runtime *runtime = maker->system->runtime;
    maker->derive.batch = *batch;
    return treepm_kernels(runtime->device).modes_derive(runtime->compute, &maker->derive);
}

typedef enum { FIRST_ORDER, SECOND_ORDER } Order;

static Status compute_field(Maker *maker, Order order, int axis, int other_axis)
{
    bool draws = order == FIRST_ORDER;
    maker->derive = (ModesDerive){.axes = {axis, other_axis},
                                  .amplitudes = draws ? maker->amplitudes : NULL,
                                  .seed = maker->lcdm->seed};
    Runtime *runtime = maker->system->runtime;
    Fourier *fourier = &maker->fourier;
    int64_t bytes = BYTES_OF(float, maker->values);
    if (!draws) {
        TRY(stream_copy(runtime->compute, fourier_reals(fourier), maker->minors, bytes));
        TRY(fourier_forward_along_z(fourier));
        TRY(fourier_forward(fourier, (Beside){0}));
    }
    TRY(fourier_filter(fourier, FILTER_WRITES | (draws ? 0 : FILTER_READS), derive, maker));
    TRY(fourier_backward(fourier, (Beside){0}));
    TRY(stream_copy(runtime->compute, maker->field, fourier_reals(fourier), bytes));
    return runtime_synchronize(runtime);
}

static Status sum_minors(Maker *maker)
{
    const float *field = maker->field;
    for (int axis = 0; axis < 3; axis++) {
        TRY(compute_field(maker, FIRST_ORDER, axis, axis));
#pragma omp parallel for num_threads(maker->threads)
        for (int64_t i = 0; i < maker->values; i++) {
            maker->minors[i] += maker->trace[i] * field[i];
            maker->trace[i] += field[i];
        }
        TRY(compute_field(maker, FIRST_ORDER, axis, (axis + 1) % 3));
#pragma omp parallel for num_threads(maker->threads)
        for (int64_t i = 0; i < maker->values; i++) {
            maker->minors[i] -= field[i] * field[i];
        }
    }
    return OK;
}

/* Leaves a value for each of the host's bodies in `field`. */
static Status send_home(Maker *maker)
{
    int side = maker->lcdm->side;
#pragma omp parallel for num_threads(maker->threads)
    for (int64_t row = 0; row < maker->points.count / side; row++) {
        memcpy(maker->trace + row * side, maker->field + row * 2 * row_modes(side),
               (size_t)BYTES_OF(float, side));
    }
    AllToAllArray array = {&maker->homes, sizeof(float), maker->trace, maker->field};
    Status status = all_to_all_on_hosts(maker->system->runtime->world, array);
    maker->is_lent_to_mpi = status != OK;
    return status;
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
    TRY(send_home(maker));
    Bodies *host = &system->particles.host;
#pragma omp parallel for num_threads(maker->threads)
    for (int64_t i = 0; i < host->range.count; i++) {
        double shift = length * maker->field[i];
        host->position[3 * i + axis] += shift;
        host->velocity[3 * i + axis] += speed * shift;
    }
    return OK;
}

static void lay_lattice(int side, Gravity gravity, Bodies *bodies)
{
    double mass = expansion_mass(gravity.expansion, gravity.constant, gravity.box) / pow(side, 3);
#pragma omp parallel for num_threads(host_threads_for(bodies->range.count, bodies->threads))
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
    TRY(plan_homes(maker));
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
                   .threads = host_threads_for(system->particles.host.range.count,
                                               system->particles.host.threads),
                   .memory.runtime = system->runtime,
                   .growth = cosmology_growth(system->gravity.expansion.cosmology,
                                              system->epoch.scale_factor)};
    Status status = runtime_drain(system->runtime, make(&maker));
    host_dismiss_threads();
    fourier_destroy(&maker.fourier);
    all_to_all_free(&maker.homes);
    (maker.is_lent_to_mpi ? memory_abandon : memory_release)(&maker.memory);
    return status;
}
