/* The formulas of kernels/particles/box_sort.h, for one element each. */
#pragma once

#include "kernels/particles/box_sort.h"
#include "kernels/particles/partition_math.h"

FORMULA void box_weigh_at(const BoxWeigh *job, int64_t i)
{
    int columns = grid_tile_columns(&job->partition.grid);
    int32_t column = column_cell(&job->partition, job->particles[i].position).column;
    int32_t slot = job->slots ? job->slots[column / columns] : 0;
    if (slot < 0) {
        return;
    }
    int32_t entry = job->slots ? slot * columns + column % columns : column / columns;
    take_ticket(job->weights, entry);
    if (job->costs && i % COST_STRIDE == 0) {
        add_atomically(&job->weights[entry],
                       ((int64_t)COST_STRIDE * job->costs[i] + job->unit / 2) / job->unit);
    }
}

/* Counted from the rank's first; past its last for a cell of another rank. */
FORMULA uint64_t own_cell(const Partition *partition, ColumnCell cell)
{
    int64_t own = partition->columns.own.count;
    int64_t column = cell.column - partition->columns.own.first;
    int width = partition->grid.width;
    return (uint64_t)(column >= 0 && column < own ? column * width + cell.depth : own * width);
}

FORMULA void box_key_at(const BoxKey *job, int64_t within)
{
    int64_t i = job->run.first + within;
    const Partition *partition = &job->partition;
    const double *x = job->particles[i].position;
    double position[3] = {x[0], x[1], x[2]};
    ColumnCell cell = column_cell(partition, position);
    if (job->keys) {
        job->keys[i] = own_cell(partition, cell) << job->curve_bits |
                       grid_place(&partition->grid, position, job->curve_bits);
        job->order[i] = (int32_t)i;
    }
    if (job->buckets.copies) {
        buckets_offer(&job->buckets, column_owner(&partition->columns, cell.column),
                      &job->particles[i]);
    }
}

FORMULA void box_rekey_at(const BoxRekey *job, int64_t i)
{
    const Partition *partition = &job->partition;
    if (job->kind == KEY_OF_INDEX) {
        job->order[i] = (int32_t)i;
    }
    const Particle *particle = &job->particles[job->order[i]];
    job->keys[i] = job->kind == KEY_OF_INDEX ? (uint64_t)particle->index
                   : job->kind == KEY_OF_PLACE
                       ? grid_place(&partition->grid, particle->position, FULL_CURVE_BITS)
                       : own_cell(partition, column_cell(partition, particle->position));
}

FORMULA void box_break_ties_at(const BoxBreakTies *job, int64_t i)
{
    uint64_t key = job->keys[i];
    int64_t first = i;
    int64_t end = i + 1;
    while (first > 0 && end - first <= LONGEST_TIE && job->keys[first - 1] == key) {
        first--;
    }
    while (end < job->count && end - first <= LONGEST_TIE && job->keys[end] == key) {
        end++;
    }
    if (end - first > LONGEST_TIE) {
        raise_atomically(job->is_too_long, 1);
        return;
    }
    int64_t before = 0;
    if (end - first > 1) {
        const Particle *own = &job->particles[job->order[i]];
        uint64_t place = grid_place(&job->grid, own->position, FULL_CURVE_BITS);
        for (int64_t k = first; k < end - 1; k++) {
            const Particle *other = &job->particles[job->order[k + (k >= i)]];
            uint64_t other_place = grid_place(&job->grid, other->position, FULL_CURVE_BITS);
            before += other_place == place ? other->index < own->index : other_place < place;
        }
    }
    job->settled[first + before] = job->order[i];
}

FORMULA float point_coordinate(const CellGrid *grid, double x)
{
    return (float)(grid_within(grid, x) - 0.5);
}

/* Each of these three has two elements for each particle. */
FORMULA void first_halves_at(const BoxPermute *job, int64_t i)
{
    job->halves[i] = ((const Quarter *)&job->particles[job->order[i / 2]])[i % 2];
}

FORMULA void second_halves_at(const BoxPermute *job, int64_t i)
{
    ((Quarter *)&job->particles[i / 2])[i % 2] =
        ((const Quarter *)&job->particles[job->order[i / 2]])[2 + i % 2];
}

/* The first quarter has x and y, the second z, and the last the mass and the index. */
FORMULA void halves_join_at(const BoxPermute *job, int64_t i)
{
    Quarter *stored = (Quarter *)&job->particles[i / 2] + i % 2;
    Quarter early = job->halves[i];
    Quarter late = stored[0];
    stored[0] = early;
    stored[2] = late;

    Point *point = &job->points[i / 2];
    float first = point_coordinate(&job->grid, double_of_bits(early.words[0]));
    if (i % 2 == 0) {
        point->at[0] = first;
        point->at[1] = point_coordinate(&job->grid, double_of_bits(early.words[1]));
    } else {
        point->at[2] = first;
        point->mass = (float)(double_of_bits(late.words[0]) * job->mass_scale);
        if (job->tags.table.kinds > 1) {
            int type = softening_type(&job->tags.softenings, late.words[1]);
            point->mass = mass_with_tag(point->mass, job->tags.of_type[type]);
        }
    }
}
