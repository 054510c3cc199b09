/* The formulas of kernels/treepm/mesh.h. */
#pragma once

#include "kernels/treepm/cells_math.h"
#include "kernels/treepm/mesh.h"

enum { CLOUD = 2 * ASSIGN_REACH + 1, STENCIL = 2 * GATHER_REACH + 1, CONTRASTS_AT_ONCE = 4 };

/* Of a tile with its margin, along one axis. */
FORMULA int padded_width(const CellMap *cells, int margin)
{
    return cells->width + 2 * margin;
}

FORMULA int64_t heaviest_find_count(const HeaviestFind *job)
{
    int64_t padded = padded_width(&job->cells, job->margin);
    return job->margin > 0 ? job->cells.tiles * padded * padded * padded
                           : job->cells.own.trees.cells;
}

/* A crowded cell's mass is that of its tree's full nodes, from the largest down. */
FORMULA float cell_mass(const CellBlock *block, const int32_t *starts)
{
    int32_t first = starts[0] - block->trees.leaves.origin;
    int32_t left = starts[1] - starts[0];
    float mass = 0;
    for (int level = left > CROWDED ? TREE_LEVELS - 1 : 0; level >= 0; level--) {
        for (int32_t size = 1 << CHILD_BITS * level; left >= size; left -= size, first += size) {
            mass += node_at(block, level, first).point.mass;
        }
    }
    return mass;
}

FORMULA void heaviest_find_at(const HeaviestFind *job, int64_t i)
{
    const CellMap *cells = &job->cells;
    ColumnPlace column = {0, 0, 0};
    int32_t code = (int32_t)(2 * i);
    if (job->margin > 0) {
        int padded = padded_width(cells, job->margin);
        int line = (int)(i / padded);
        column.tile = line / padded / padded;
        column.x = line / padded % padded - job->margin;
        column.y = line % padded - job->margin;
        code = cell_code(cells, column, (int)(i - (int64_t)line * padded) - job->margin);
    }
    float mass = cell_mass(code_block(cells, code), code_starts(cells, code));
    raise_atomically(&job->heaviest[column.tile], bits_of_double((double)mass * job->sums));
}

/* A mesh point takes at most 27/64 of each of eight cells, so its sum stays under 2^31. */
FORMULA int mass_unit_exponent(const int64_t *heaviest)
{
    const int least = -90;
    int exponent = exponent_of(double_of_bits(*heaviest));
    return (exponent > least ? exponent : least) - 28;
}

FORMULA float integers_per_mass(const int64_t *heaviest)
{
    return (float)power_of_two(-mass_unit_exponent(heaviest));
}

/* `cell` counts from the box's first. Returns the nearest point. */
FORMULA int cloud_in_box(double points_per_cell, int cell, float at, float weights[CLOUD])
{
    double scaled = mesh_coordinate(points_per_cell, cell + 0.5 + at);
    int nearest = mesh_nearest(scaled);
    float off = (float)(scaled - nearest);
    weights[0] = 0.5F * (0.5F - off) * (0.5F - off);
    weights[1] = 0.75F - off * off;
    weights[2] = 0.5F * (0.5F + off) * (0.5F + off);
    return nearest;
}

/* The same, from the tile's first cell and the patch's first point. */
FORMULA int cloud_weights(const MeshPatch *patch, int axis, int cell, float at,
                          float weights[CLOUD])
{
    return cloud_in_box(patch->points_per_cell, patch->corner[axis] + cell, at, weights) -
           patch->brick.first[axis];
}

/* The cells of one x and y that are assigned: those below the tile, in it, and above it. */
typedef struct {
    ColumnPlace place;
    int32_t codes[3];
    int32_t counts[3];
} AssignedColumn;

FORMULA int64_t assigned_column_count(const MeshAssign *job)
{
    int64_t padded = padded_width(&job->cells, job->margin);
    return job->margin > 0 ? padded * padded : job->columns.count;
}

FORMULA int part_first_z(const MeshAssign *job, int part)
{
    return part == 0 ? -job->margin : part == 1 ? 0 : job->cells.width;
}

FORMULA int part_cells(const MeshAssign *job, int part)
{
    return part == 1 ? job->cells.width : job->margin;
}

FORMULA ColumnPlace assigned_place(const MeshAssign *job, int number)
{
    int padded = padded_width(&job->cells, job->margin);
    ColumnPlace place = {job->patch.tile, number / padded - job->margin,
                         number % padded - job->margin};
    return job->margin > 0 ? place
                           : own_column_place(&job->cells, (int32_t)job->columns.first + number);
}

FORMULA AssignedColumn assigned_column(const MeshAssign *job, int number)
{
    AssignedColumn column = {assigned_place(job, number), {0, 0, 0}, {0, 0, 0}};
    UNROLLED
    for (int part = 0; part < 3; part++) {
        if (part_cells(job, part) > 0) {
            column.codes[part] = cell_code(&job->cells, column.place, part_first_z(job, part));
            const int32_t *starts = code_starts(&job->cells, column.codes[part]);
            column.counts[part] = starts[part_cells(job, part)] - starts[0];
        }
    }
    return column;
}

FORMULA int32_t assigned_point_count(const AssignedColumn *column)
{
    return column->counts[0] + column->counts[1] + column->counts[2];
}

typedef struct {
    int first[3]; /* mesh point, from the patch's first */
    float weights[3][CLOUD];
    float mass; /* in integers */
} Cloud;

/* Of a column's points, counted through its three parts. */
FORMULA Cloud assigned_cloud(const MeshAssign *job, const AssignedColumn *column, int32_t number,
                             float scale)
{
    int32_t below = column->counts[0];
    int32_t not_above = below + column->counts[1];
    int part = (number >= below) + (number >= not_above);
    int32_t code = part == 0 ? column->codes[0] : part == 1 ? column->codes[1] : column->codes[2];
    const CellBlock *block = code_block(&job->cells, code);
    const int32_t *starts = code_starts(&job->cells, code);
    int32_t index = starts[0] + number - (part == 0 ? 0 : part == 1 ? below : not_above);
    Point point = block->points[index - block->trees.leaves.origin];
    int cell[3] = {column->place.x, column->place.y,
                   part_first_z(job, part) + run_holding(starts, part_cells(job, part), index)};
    Cloud cloud;
    cloud.mass = point.mass * scale;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        cloud.first[axis] =
            cloud_weights(&job->patch, axis, cell[axis], point.at[axis], cloud.weights[axis]) -
            ASSIGN_REACH;
    }
    return cloud;
}

FORMULA int32_t cloud_share(const Cloud *cloud, int x, int y, int z)
{
    return (int32_t)(cloud->mass * cloud->weights[0][x] * cloud->weights[1][y] *
                         cloud->weights[2][z] +
                     0.5F);
}

FORMULA int64_t mesh_contrast_count(const MeshContrast *job)
{
    return (job->count + CONTRASTS_AT_ONCE - 1) / CONTRASTS_AT_ONCE;
}

/* An element's words lie far apart, so that neighbouring elements have neighbouring words. */
FORMULA void mesh_contrast_at(const MeshContrast *job, int64_t i)
{
    float unit = (float)(job->points * power_of_two(mass_unit_exponent(job->heaviest)));
    int64_t apart = mesh_contrast_count(job);
    int32_t masses[CONTRASTS_AT_ONCE];
    UNROLLED
    for (int k = 0; k < CONTRASTS_AT_ONCE; k++) {
        masses[k] = i + k * apart < job->count ? job->words[i + k * apart].mass : 0;
    }
    UNROLLED
    for (int k = 0; k < CONTRASTS_AT_ONCE; k++) {
        if (i + k * apart < job->count) {
            job->words[i + k * apart].value = (float)masses[k] * unit - job->offset;
        }
    }
}

/* `centre` is the nearest mesh point. Sums are taken from its potential, to keep the digits of the
 * differences. */
FORMULA void cloud_gather(const MeshGather *job, const MeshWord *centre, const int pitch[3],
                          const float weights[3][CLOUD], int32_t index, float mass)
{
    const int skip = GATHER_REACH - ASSIGN_REACH;
    float level = centre->value;
    float potential = 0;
    Force force = job->forces[index];
    ALWAYS_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3;
        int last = (axis + 2) % 3;
        float line[STENCIL] = {0};
        ALWAYS_UNROLLED
        for (int across = 0; across < CLOUD * CLOUD; across++) {
            float weight = weights[next][across / CLOUD] * weights[last][across % CLOUD];
            int start = (across / CLOUD - ASSIGN_REACH) * pitch[next] +
                        (across % CLOUD - ASSIGN_REACH) * pitch[last];
            ALWAYS_UNROLLED
            for (int k = 0; k < STENCIL; k++) {
                float value = centre[start + (k - GATHER_REACH) * pitch[axis]].value;
                line[k] = multiply_add_single(weight, value - level, line[k]);
            }
        }
        float slope = 0;
        potential = 0;
        ALWAYS_UNROLLED
        for (int k = 0; k < CLOUD; k++) {
            slope += weights[axis][k] * (8 * (line[k + 3] - line[k + 1]) - (line[k + 4] - line[k]));
            potential += weights[axis][k] * line[k + skip];
        }
        force.acceleration[axis] -= slope * (float)(job->patch.points_per_cell / 12);
    }
    force.potential += potential + level + job->background + job->self * mass;
    job->forces[index] = force;
}

/* Some of a patch's points, or a copy of them. */
typedef struct {
    const MeshWord *words;
    int first[3]; /* from the patch's first */
    int pitch[3];
} PatchView;

FORMULA PatchView whole_patch(const MeshPatch *patch)
{
    PatchView view = {patch->words, {0, 0, 0}, {patch->pitch[0], patch->pitch[1], 1}};
    return view;
}

/* For an own point, whose cell counts from its tile's first. */
FORMULA void mesh_gather_one(const MeshGather *job, const PatchView *view, const int cell[3],
                             int32_t index)
{
    Point point = job->cells.own.points[index];
    float weights[3][CLOUD];
    int centre = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int nearest = cloud_weights(&job->patch, axis, cell[axis], point.at[axis], weights[axis]);
        centre += view->pitch[axis] * (nearest - view->first[axis]);
    }
    cloud_gather(job, view->words + centre, view->pitch, weights, index, point.mass);
}

FORMULA int64_t coarse_field_count(int tiles, int width)
{
    int64_t side = field_cube_side(width);
    return tiles * side * side * side;
}

FORMULA void coarse_differences_at(const CoarseDifferences *job, int64_t i)
{
    int side = field_cube_side(job->width);
    int wider = coarse_cube_side(job->width);
    int pitch[3] = {wider * wider, wider, 1};
    int tile = (int)(i / coarse_field_count(1, job->width));
    int within = (int)(i - coarse_field_count(tile, job->width));
    int at[3] = {within / side / side, within / side % side, within % side};
    int64_t centre = (int64_t)tile * wider * pitch[0];
    for (int axis = 0; axis < 3; axis++) {
        centre += (int64_t)(at[axis] + DIFFERENCE_REACH) * pitch[axis];
    }
    Field4 field = {{0, 0, 0, job->cubes[centre]}};
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        UNROLLED
        for (int k = DIFFERENCE_REACH; k > 0; k--) {
            int apart = k * pitch[axis];
            field.of[axis] +=
                job->stencil[k - 1] * (job->cubes[centre - apart] - job->cubes[centre + apart]);
        }
    }
    job->fields[i] = field;
}

/* A particle's shares in its WINDOW coarse points, by way of its cloud. */
FORMULA RestrictWeights window_weights(const CoarseGather *job, int cell, float at)
{
    float cloud[CLOUD];
    int along = cloud_in_box(job->points_per_cell, cell, at, cloud) -
                mesh_nearest(mesh_coordinate(job->points_per_cell, cell));
    const RestrictWeights *rows =
        job->weights + (cell * footprint(job->points_per_cell, 1, ASSIGN_REACH) + along);
    RestrictWeights sum = {{0}};
    UNROLLED
    for (int point = 0; point < CLOUD; point++) {
        RestrictWeights row = rows[point];
        VECTORISED
        for (int k = 0; k < RESTRICTED_AT_ONCE; k++) {
            sum.of[k] = multiply_add_single(cloud[point], row.of[k], sum.of[k]);
        }
    }
    return sum;
}

FORMULA void field_add(Field4 *sum, float weight, Field4 term)
{
    VECTORISED
    for (int k = 0; k < 4; k++) {
        sum->of[k] = multiply_add_single(weight, term.of[k], sum->of[k]);
    }
}

FORMULA void coarse_gather_at(const CoarseGather *job, const Group *group, int32_t index)
{
    Point point = job->cells.own.points[index];
    int cell[3] = {group->column.x, group->column.y, group_depth(&job->cells, group, index)};
    int side = field_cube_side(job->cells.width);
    RestrictWeights weights[3];
    int64_t first = group->column.tile;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int corner = job->cells.corners[3 * group->column.tile + axis];
        weights[axis] = window_weights(job, corner + cell[axis], point.at[axis]);
        first = first * side + cell[axis];
    }

    Field4 sum = {{0}};
    UNROLLED
    for (int x = 0; x < WINDOW; x++) {
        Field4 plane = {{0}};
        UNROLLED
        for (int y = 0; y < WINDOW; y++) {
            const Field4 *fields = job->fields + first + (ptrdiff_t)((x * side + y) * side);
            Field4 row = {{0}};
            ALWAYS_UNROLLED
            for (int z = 0; z < WINDOW; z++) {
                field_add(&row, weights[2].of[z], fields[z]);
            }
            field_add(&plane, weights[1].of[y], row);
        }
        field_add(&sum, weights[0].of[x], plane);
    }
    Force force = job->forces[index];
    for (int axis = 0; axis < 3; axis++) {
        force.acceleration[axis] += sum.of[axis];
    }
    force.potential += sum.of[3];
    job->forces[index] = force;
}

FORMULA int restrict_line_count(const MeshRestrict *job)
{
    return job->outer[0] * job->outer[1] * job->inner;
}

/* `weights` are the chunk's. The loads of a batch of taps are all under way at once. */
FORMULA void restrict_chunk(const MeshRestrict *job, int line, int chunk,
                            const RestrictWeights *weights)
{
    int inner = line % job->inner;
    int outer[2] = {line / job->inner / job->outer[1], line / job->inner % job->outer[1]};
    int first = outer[0] * job->fine_pitch[0] + outer[1] * job->fine_pitch[1] +
                job->first_taps[chunk] * job->fine_pitch[2] + inner;
    float sums[RESTRICTED_AT_ONCE] = {0};
    for (int tap = 0; tap < job->taps; tap += TAPS_AT_ONCE) {
        float values[TAPS_AT_ONCE];
        UNROLLED
        for (int t = 0; t < TAPS_AT_ONCE; t++) {
            values[t] = job->fine[first + (tap + t) * job->fine_pitch[2]];
        }
        UNROLLED
        for (int t = 0; t < TAPS_AT_ONCE; t++) {
            RestrictWeights shares = weights[tap + t];
            VECTORISED
            for (int k = 0; k < RESTRICTED_AT_ONCE; k++) {
                sums[k] = multiply_add_single(shares.of[k], values[t], sums[k]);
            }
        }
    }
    int each = restrict_chunk_points(job->points, job->chunks);
    first = outer[0] * job->coarse_pitch[0] + outer[1] * job->coarse_pitch[1] + inner;
    UNROLLED
    for (int k = 0; k < RESTRICTED_AT_ONCE; k++) {
        if (k < each && chunk * each + k < job->points) {
            job->coarse[first + (chunk * each + k) * job->coarse_pitch[2]] = sums[k];
        }
    }
}
