#include "nbody/gravity/treepm/mesh.h"

#include "kernels/direct/table.h"
#include "kernels/treepm/table.h"

#include <stdlib.h>

enum { SOURCE_ENTRIES = 2048 };

/* A little over the longest wave vector, which is to the mesh's corner. */
static const double LONGEST_WAVE = 1.74 * M_PI;

static const struct {
    const char *name;
    int reach;
    int64_t point_bytes;
} FIELDS[] = {
    [FIELD_OF_MASS] = {"mass halo", ASSIGN_REACH, sizeof(int64_t)},
    [FIELD_OF_POTENTIAL] = {"potential halo", GATHER_REACH, sizeof(float)},
};

static int shell_count(int side)
{
    return side / 2 + 1;
}

static void take_tables(Memory *memory, int side, Mesh *mesh)
{
    MEMORY_TAKE(memory, mesh->source, SOURCE_ENTRIES + 1);
    MEMORY_TAKE(memory, mesh->waves, side);
    MEMORY_TAKE(memory, mesh->shells, shell_count(side));
    for (MeshFieldKind kind = 0; kind < MESH_FIELDS; kind++) {
        MEMORY_TAKE(memory, mesh->fields[kind].slots, side);
    }
}

/* The fields take turns in one buffer. */
static void reserve_planes(Memory *memory, int side, const double planes[MESH_FIELDS], Mesh *mesh)
{
    double bytes = 0;
    for (MeshFieldKind kind = 0; kind < MESH_FIELDS; kind++) {
        bytes = fmax(bytes, planes[kind] * side * side * (double)FIELDS[kind].point_bytes);
    }
    memory_reserve(memory, bytes, 1, &mesh->planes);
}

void mesh_count_memory(Memory *memory, int side, int cells)
{
    /* Two ranks' cuts differ by up to a batch and a cell, and both lend and borrow. */
    Slabs slabs = fourier_slabs(side, memory->ranks);
    double halo = 4 * (ASSIGN_REACH + 1) + 2 * ((double)slabs.tile + floor((double)side / cells));
    double planes = (double)slabs_elements(slabs, 0).count + (memory->ranks > 1 ? halo : 0);
    Mesh mesh = {0};
    take_tables(memory, side, &mesh);
    reserve_planes(memory, side, (double[MESH_FIELDS]){planes, planes}, &mesh);
    fourier_count_memory(memory, side);
}

/* Counts what is sent. */
static Status add_halo_step_cost(HaloShape shape, MeshFieldKind kind, int rank, StepCost *cost)
{
    PlaneHalo halo;
    shape.reach = FIELDS[kind].reach;
    Status status = plane_halo_make(shape, rank, &halo);
    for (int r = 0; !status && r < halo.count; r++) {
        if (halo.runs[r].is_lent == (kind == FIELD_OF_POTENTIAL)) {
            cost->messages++;
            cost->bytes += (double)(halo.runs[r].planes.count * shape.mesh.elements *
                                    shape.mesh.elements * FIELDS[kind].point_bytes);
        }
    }
    cost->exchanges += halo.count > 0;
    free(halo.runs);
    return status;
}

Status mesh_add_step_cost(HaloShape shape, StepCost *cost)
{
    fourier_add_step_cost((int)shape.mesh.elements, shape.mesh.ranks, cost);
    StepCost busiest = *cost;
    for (int rank = 0; rank < size_min(shape.mesh.ranks, shape.mesh.elements); rank++) {
        StepCost own = *cost;
        TRY(add_halo_step_cost(shape, FIELD_OF_MASS, rank, &own));
        TRY(add_halo_step_cost(shape, FIELD_OF_POTENTIAL, rank, &own));
        busiest = own.bytes > busiest.bytes ? own : busiest;
    }
    *cost = busiest;
    return OK;
}

static Wave wave_at(int index, int side)
{
    double wave = 2 * M_PI * (2 * index > side ? index - side : index) / side;
    double sine = sin(wave / 2);
    double cloud = index ? pow(sine / (wave / 2), 3) : 1;
    double aliases = 1 - sine * sine + 2.0 / 15 * pow(sine, 4);
    double difference = 2 * index == side ? 0 : (8 * sin(wave) - sin(2 * wave)) / 6;
    return (Wave){(float)wave, (float)difference, (float)pow(cloud / aliases, 2), (float)aliases};
}

static Status make_tables(Mesh *mesh, const ForceSplit *split)
{
    Runtime *runtime = mesh->domain->sorted->runtime;
    double per_cell = (double)split->mesh / split->grid.side;
    double scale = -4 * M_PI / (pow(split->grid.side, 3) * pow(split->mesh, 3) * pow(per_cell, 2));
    float source[SOURCE_ENTRIES + 1];
    for (int entry = 0; entry <= SOURCE_ENTRIES; entry++) {
        double wave = entry * LONGEST_WAVE / SOURCE_ENTRIES;
        source[entry] = (float)(scale * split_source(split, wave * per_cell));
    }
    TRY(runtime_copy(runtime, mesh->source, source, sizeof source));

    Wave *waves;
    TRY(ALLOCATE(waves, split->mesh));
    for (int index = 0; index < split->mesh; index++) {
        waves[index] = wave_at(index, split->mesh);
    }
    Status status = runtime_copy(runtime, mesh->waves, waves, BYTES_OF(*waves, split->mesh));
    free(waves);
    return status;
}

/* The potential has a mean of zero, and leaves out a particle's own, though not its images'. */
Status mesh_create(PlaneDomain *domain, const ForceSplit *split, Mesh *mesh)
{
    *mesh = (Mesh){.domain = domain,
                   .self = split_self_potential(split) * domain->sorted->mass_scale,
                   .background = split_short_transform(split, 0) / pow(split->grid.side, 3)};
    Memory *memory = domain->sorted->memory;
    TRY(fourier_create(memory, split->mesh, &mesh->fourier));
    take_tables(memory, split->mesh, mesh);
    TRY(memory_check(memory));
    return make_tables(mesh, split);
}

static void forget_plans(Mesh *mesh)
{
    for (MeshField *field = mesh->fields; field < mesh->fields + MESH_FIELDS; field++) {
        exchange_destroy(field->exchange);
        free(field->halo.runs);
        *field = (MeshField){.slots = field->slots};
    }
}

void mesh_destroy(Mesh *mesh)
{
    forget_plans(mesh);
    fourier_destroy(&mesh->fourier);
}

static int64_t plane_points(const Mesh *mesh)
{
    return (int64_t)mesh->fourier.fft.side * mesh->fourier.fft.side;
}

static void *plane_in_slot(const Mesh *mesh, MeshFieldKind kind, int64_t slot)
{
    return (char *)mesh->planes.data + slot * plane_points(mesh) * FIELDS[kind].point_bytes;
}

static void *own_plane(const Mesh *mesh, MeshFieldKind kind, int64_t plane)
{
    return plane_in_slot(mesh, kind, plane - mesh->fourier.own.first);
}

/* Masses go from the borrower to the lender, and the potential the other way. */
static Status plan_field(Mesh *mesh, MeshFieldKind kind, int32_t *slots, Transfer *transfers)
{
    Runtime *runtime = mesh->domain->sorted->runtime;
    MeshField *field = &mesh->fields[kind];
    int side = mesh->fourier.fft.side;
    for (int plane = 0; plane < side; plane++) {
        slots[plane] = (int32_t)(plane - mesh->fourier.own.first);
    }
    for (int r = 0; r < field->halo.count; r++) {
        HaloPlanes run = field->halo.runs[r];
        for (int64_t plane = 0; !run.is_lent && plane < run.planes.count; plane++) {
            slots[run.planes.first + plane] = (int32_t)(run.slot + plane);
        }
        bool sends = run.is_lent == (kind == FIELD_OF_POTENTIAL);
        transfers[r] = (Transfer){sends ? SEND : RECEIVE, run.peer,
                                  sends && run.is_lent ? own_plane(mesh, kind, run.planes.first)
                                                       : plane_in_slot(mesh, kind, run.slot),
                                  run.planes.count * plane_points(mesh) * FIELDS[kind].point_bytes};
    }
    field->patch =
        (MeshPatch){side, side / planes_grid(mesh->domain).box, field->halo.held, field->slots};
    TRY(runtime_copy(runtime, field->slots, slots, BYTES_OF(*slots, side)));
    return exchange_create(runtime->comm, FIELDS[kind].name, transfers, field->halo.count,
                           &field->exchange);
}

Status mesh_follow_cuts(Mesh *mesh)
{
    const PlaneDomain *domain = mesh->domain;
    Runtime *runtime = domain->sorted->runtime;
    if (mesh->planned_cuts == domain->recuts) {
        return OK;
    }
    TRY(runtime_synchronize(runtime));
    forget_plans(mesh);
    double planes[MESH_FIELDS];
    for (MeshFieldKind kind = 0; kind < MESH_FIELDS; kind++) {
        PlaneHalo *halo = &mesh->fields[kind].halo;
        HaloShape shape = {mesh->fourier.slabs, domain->sorted->cuts, planes_grid(domain).side,
                           FIELDS[kind].reach};
        TRY(plane_halo_make(shape, runtime->world->rank, halo));
        planes[kind] = (double)(halo->held + (kind == FIELD_OF_MASS ? halo->lent : 0));
    }
    reserve_planes(domain->sorted->memory, mesh->fourier.fft.side, planes, mesh);
    TRY(memory_check(domain->sorted->memory));

    Status status = OK;
    for (MeshFieldKind kind = 0; !status && kind < MESH_FIELDS; kind++) {
        int32_t *slots = NULL;
        Transfer *transfers = NULL;
        status = status_first(ALLOCATE(slots, mesh->fourier.fft.side),
                              ALLOCATE(transfers, mesh->fields[kind].halo.count));
        status = status ? status : plan_field(mesh, kind, slots, transfers);
        free(slots);
        free(transfers);
    }
    mesh->planned_cuts = domain->recuts;
    return status;
}

Status mesh_assign(Mesh *mesh)
{
    const PlaneDomain *domain = mesh->domain;
    Runtime *runtime = domain->sorted->runtime;
    Stream *compute = runtime->compute;
    const MeshField *field = &mesh->fields[FIELD_OF_MASS];
    MeshAssign assign = {domain->sorted->count, field->patch,
                         MESH_TOTAL_MASS * domain->sorted->mass_scale,
                         domain->sorted->particles.data, mesh->planes.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "assign"));
    TRY(stream_zero(compute, assign.mass,
                    BYTES_OF(*assign.mass, field->halo.held * plane_points(mesh))));
    TRY(treepm_kernels(runtime->device).mesh_assign(compute, &assign));
    TRY(span_end(compute));
    return exchange_begin(field->exchange, compute);
}

static Status fill_contrast(void *context, const Fft *fft, int64_t first)
{
    const Mesh *mesh = context;
    Runtime *runtime = mesh->domain->sorted->runtime;
    MeshContrast contrast = {fft_reals(fft), MESH_TOTAL_MASS / pow(fft->side, 3),
                             own_plane(mesh, FIELD_OF_MASS, first), fft->real};
    return treepm_kernels(runtime->device).mesh_contrast(runtime->compute, &contrast);
}

static Status transform_masses(Mesh *mesh)
{
    Runtime *runtime = mesh->domain->sorted->runtime;
    const MeshField *field = &mesh->fields[FIELD_OF_MASS];
    TRY(exchange_end(field->exchange, runtime->compute));
    for (const HaloPlanes *run = field->halo.runs; run < field->halo.runs + field->halo.count;
         run++) {
        if (run->is_lent) {
            AddIntegers add = {run->planes.count * plane_points(mesh),
                               plane_in_slot(mesh, FIELD_OF_MASS, run->slot),
                               own_plane(mesh, FIELD_OF_MASS, run->planes.first), .lists = 1};
            TRY_COMPUTE(runtime->compute, "assign",
                        direct_kernels(runtime->device).add_integers(runtime->compute, &add));
        }
    }
    return fourier_forward(&mesh->fourier, fill_contrast, mesh);
}

static Status solve_rows(void *context, const Fft *fft, int64_t first)
{
    const Mesh *mesh = context;
    Runtime *runtime = mesh->domain->sorted->runtime;
    ModesSolve solve = {*fft, (int)first, mesh->waves, mesh->source,
                        (float)(SOURCE_ENTRIES / LONGEST_WAVE)};
    return treepm_kernels(runtime->device).modes_solve(runtime->compute, &solve);
}

static Status drain_potential(void *context, const Fft *fft, int64_t first)
{
    const Mesh *mesh = context;
    return stream_copy(mesh->domain->sorted->runtime->compute,
                       own_plane(mesh, FIELD_OF_POTENTIAL, first), fft->real,
                       BYTES_OF(*fft->real, fft_reals(fft)));
}

Status mesh_solve(Mesh *mesh)
{
    TRY(transform_masses(mesh));
    TRY(fourier_filter(&mesh->fourier, FILTER_READS | FILTER_WRITES, solve_rows, mesh));
    TRY(fourier_backward(&mesh->fourier, drain_potential, mesh));
    return exchange_begin(mesh->fields[FIELD_OF_POTENTIAL].exchange,
                          mesh->domain->sorted->runtime->compute);
}

Status mesh_gather(Mesh *mesh)
{
    const PlaneDomain *domain = mesh->domain;
    Runtime *runtime = domain->sorted->runtime;
    const MeshField *field = &mesh->fields[FIELD_OF_POTENTIAL];
    MeshGather gather = {.count = domain->sorted->count,
                         .patch = field->patch,
                         .points_per_cell =
                             (float)field->patch.side / (float)planes_grid(domain).side,
                         .background = (float)mesh->background,
                         .self = mesh->self,
                         .particles = domain->sorted->particles.data,
                         .potential = mesh->planes.data,
                         .forces = domain->sorted->forces.data};
    TRY(exchange_end(field->exchange, runtime->compute));
    TRY_COMPUTE(runtime->compute, "gather",
                treepm_kernels(runtime->device).mesh_gather(runtime->compute, &gather));
    return OK;
}

static Status bin_rows(void *context, const Fft *fft, int64_t first)
{
    const Mesh *mesh = context;
    Runtime *runtime = mesh->domain->sorted->runtime;
    ModesBin bin = {*fft, (int)first, mesh->waves, mesh->shells};
    return treepm_kernels(runtime->device).modes_bin(runtime->compute, &bin);
}

/* `shells` is on the host. */
static Status bin_modes(Mesh *mesh, Shell *shells, PowerTable *power)
{
    Runtime *runtime = mesh->domain->sorted->runtime;
    int side = mesh->fourier.fft.side;
    int64_t bytes = BYTES_OF(Shell, shell_count(side));
    power->count = side / 2;
    TRY(ALLOCATE(power->rows, power->count));
    TRY(stream_zero(runtime->compute, mesh->shells, bytes));

    TRY(mesh_assign(mesh));
    TRY(transform_masses(mesh));
    TRY(fourier_filter(&mesh->fourier, FILTER_READS, bin_rows, mesh));
    TRY(runtime_synchronize(runtime)); /* the copy would block, where the watchdog cannot end it */
    TRY(stream_copy(runtime->compute, shells, mesh->shells, bytes));
    TRY(runtime_synchronize(runtime));
    TRY(world_reduce(runtime->world, (int64_t *)shells, (int)(bytes / 8), REDUCE_SUM));

    double box = planes_grid(mesh->domain).box;
    for (int n = 1; n <= power->count; n++) {
        const Shell *shell = &shells[n];
        double modes = (double)shell->modes;
        power->rows[n - 1] = (PowerRow){
            2 * M_PI / box * (n + (double)shell->excess / SHELL_RESOLUTION / modes),
            exact_sum_value(&shell->power) / modes * pow(box / side / side, 3), shell->modes};
    }
    return OK;
}

Status mesh_measure_power(Mesh *mesh, PowerTable *power)
{
    Shell *shells;
    *power = (PowerTable){0};
    TRY(ALLOCATE(shells, shell_count(mesh->fourier.fft.side)));
    Status status = runtime_drain(mesh->domain->sorted->runtime, bin_modes(mesh, shells, power));
    free(shells);
    return status;
}
