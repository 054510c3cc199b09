#include "kernels/common/cpu.h"
#include "kernels/treepm/mesh_math.h"
#include "kernels/treepm/table.h"

CPU_EACH(HeaviestFind, heaviest_find_at, heaviest_find_count(it))
CPU_EACH(MeshContrast, mesh_contrast_at, mesh_contrast_count(it))

CPU_EACH(CoarseDifferences, coarse_differences_at, coarse_field_count(it->tiles, it->width))

static void run_restrict(const void *arguments, int threads)
{
    const MeshRestrict *job = arguments;
    int lines = restrict_line_count(job);
#pragma omp parallel for collapse(2)                                                               \
    num_threads(host_threads_for((int64_t)lines * job->taps, threads))
    for (int chunk = 0; chunk < job->chunks; chunk++) {
        for (int line = 0; line < lines; line++) {
            restrict_chunk(job, line, chunk, job->weights + (ptrdiff_t)chunk * job->taps);
        }
    }
}

static void run_gather(const void *arguments, int threads)
{
    const MeshGather *job = arguments;
    const CellMap *cells = &job->cells;
    PatchView view = whole_patch(&job->patch);
#pragma omp parallel for schedule(dynamic, 4)                                                      \
    num_threads(host_threads_for(cells->own.trees.count, threads))
    for (int64_t column = job->columns.first; column < range_end(job->columns); column++) {
        ColumnPlace place = own_column_place(cells, (int32_t)column);
        const int32_t *starts = cells->own.trees.leaves.starts + column * cells->width;
        for (int z = 0; z < cells->width; z++) {
            for (int32_t index = starts[z]; index < starts[z + 1]; index++) {
                mesh_gather_one(job, &view, (int[]){place.x, place.y, z}, index);
            }
        }
    }
}

static void run_coarse_gather(const void *arguments, int threads)
{
    const CoarseGather *job = arguments;
    int64_t slots = group_slot_count(&job->cells);
#pragma omp parallel for num_threads(host_threads_for(slots *GROUP, threads))
    for (int64_t slot = 0; slot < slots; slot++) {
        Group group = group_in_slot(&job->cells, slot);
        for (int member = 0; member < group.count; member++) {
            coarse_gather_at(job, &group, group.first + member);
        }
    }
}

static Status heaviest_find(Stream *stream, const HeaviestFind *job)
{
    Access accesses[] = {
        WRITES(job->heaviest, BYTES_OF(int64_t, job->margin > 0 ? job->cells.tiles : 1))};
    TRY(cpu_declare_cells(stream, &job->cells, job->margin > 0));
    return CPU_LAUNCH(stream, "heaviest cell", run_heaviest_find_at, job, accesses);
}

static void assign_column(const MeshAssign *job, int number)
{
    const MeshPatch *patch = &job->patch;
    AssignedColumn column = assigned_column(job, number);
    float scale = integers_per_mass(job->heaviest);
    for (int32_t point = 0; point < assigned_point_count(&column); point++) {
        Cloud cloud = assigned_cloud(job, &column, point, scale);
        for (int k = 0; k < CLOUD * CLOUD; k++) {
            int x = k / CLOUD;
            int y = k % CLOUD;
            MeshWord *row = patch->words + (int64_t)(cloud.first[0] + x) * patch->pitch[0] +
                            (int64_t)(cloud.first[1] + y) * patch->pitch[1] + cloud.first[2];
            for (int z = 0; z < CLOUD; z++) {
                row[z].mass += cloud_share(&cloud, x, y, z);
            }
        }
    }
}

/* A cell is wider than a cloud, so columns whose x and y have the same parities touch no common
 * point, and need no atomics. */
static void run_assign(const void *arguments, int threads)
{
    const MeshAssign *job = arguments;
    int count = (int)assigned_column_count(job);
#pragma omp parallel num_threads(host_threads_for(patch_words(&job->patch), threads))
    for (int parities = 0; parities < 4; parities++) {
#pragma omp for schedule(dynamic, 16)
        for (int number = 0; number < count; number++) {
            ColumnPlace place = assigned_place(job, number);
            if (2 * (place.x & 1) + (place.y & 1) == parities) {
                assign_column(job, number);
            }
        }
    }
}

static Status assign(Stream *stream, const MeshAssign *job)
{
    Access accesses[] = {READS(job->heaviest, sizeof(int64_t)),
                         WRITES(job->patch.words, BYTES_OF(MeshWord, patch_words(&job->patch)))};
    TRY(cpu_declare_cells(stream, &job->cells, job->margin > 0));
    return CPU_LAUNCH(stream, "assign", run_assign, job, accesses);
}

static Status contrast(Stream *stream, const MeshContrast *job)
{
    Access accesses[] = {READS(job->heaviest, sizeof(int64_t)),
                         WRITES(job->words, BYTES_OF(MeshWord, job->count))};
    return CPU_LAUNCH(stream, "contrast", run_mesh_contrast_at, job, accesses);
}

/* Two streams may gather at once, each into its own tile's forces. The host does not know where
 * those lie, so it declares a read of all, which any other writer still conflicts with. */
static Status gather(Stream *stream, const MeshGather *job)
{
    Access accesses[] = {READS(job->patch.words, BYTES_OF(MeshWord, patch_words(&job->patch))),
                         READS(job->forces, BYTES_OF(Force, job->cells.own.trees.count))};
    TRY(cpu_declare_cells(stream, &job->cells, false));
    return CPU_LAUNCH(stream, "gather", run_gather, job, accesses);
}

static Status coarse_differences(Stream *stream, const CoarseDifferences *job)
{
    int64_t side = coarse_cube_side(job->width);
    Access accesses[] = {
        READS(job->cubes, BYTES_OF(float, job->tiles) * side * side * side),
        WRITES(job->fields, BYTES_OF(Field4, coarse_field_count(job->tiles, job->width)))};
    return CPU_LAUNCH(stream, "coarse differences", run_coarse_differences_at, job, accesses);
}

static Status coarse_gather(Stream *stream, const CoarseGather *job)
{
    int64_t fields = coarse_field_count(job->cells.tiles, job->cells.width);
    Access accesses[] = {READS(job->fields, BYTES_OF(Field4, fields)),
                         WRITES(job->forces, BYTES_OF(Force, job->cells.own.trees.count))};
    TRY(cpu_declare_cells(stream, &job->cells, false));
    return CPU_LAUNCH(stream, "coarse gather", run_coarse_gather, job, accesses);
}

/* To the end of the last line, whose last point is `along`. */
static int64_t restricted_bytes(const MeshRestrict *job, const int pitch[3], int64_t along)
{
    return BYTES_OF(float, (int64_t)(job->outer[0] - 1) * pitch[0] +
                               (int64_t)(job->outer[1] - 1) * pitch[1] + along * pitch[2] +
                               job->inner);
}

/* The taps never change, and on a CPU the host can read them. */
static Status restrict_lines(Stream *stream, const MeshRestrict *job)
{
    int last_tap = job->first_taps[job->chunks - 1] + job->taps - 1;
    Access accesses[] = {
        READS(job->fine, restricted_bytes(job, job->fine_pitch, last_tap)),
        WRITES(job->coarse, restricted_bytes(job, job->coarse_pitch, job->points - 1))};
    return CPU_LAUNCH(stream, "restrict", run_restrict, job, accesses);
}

void cpu_add_mesh_kernels(TreepmKernels *kernels)
{
    kernels->heaviest_find = heaviest_find;
    kernels->mesh_assign = assign;
    kernels->mesh_contrast = contrast;
    kernels->mesh_gather = gather;
    kernels->coarse_differences = coarse_differences;
    kernels->coarse_gather = coarse_gather;
    kernels->mesh_restrict = restrict_lines;
}
