#include "dense/survey.h"

#include "kernels/dense/table.h"

#include <float.h>
#include <stdlib.h>

Status surveyor_create(const Blocks *blocks, Which which, Surveyor *surveyor)
{
    Window own = blocks->of[which].own;
    int64_t count = which == MATRIX_A ? own.rows.count : own.columns.count;
    int64_t field_bytes = BYTES_OF(int64_t, count * SURVEY_FIELDS);
    int64_t gauge_bytes = BYTES_OF(Gauge, count);
    Device *device = blocks->runtime->device;
    *surveyor = (Surveyor){.blocks = blocks, .which = which, .count = count};
    TRY(ALLOCATE(surveyor->lines, count));
    TRY(device_allocate_pinned(device, field_bytes, &surveyor->fields));
    TRY(device_allocate_pinned(device, gauge_bytes, &surveyor->gauges));
    TRY(device_allocate(device, field_bytes, &surveyor->device_fields));
    return device_allocate(device, gauge_bytes, &surveyor->device_gauges);
}

void surveyor_destroy(Surveyor *surveyor)
{
    if (surveyor->blocks) {
        Device *device = surveyor->blocks->runtime->device;
        free(surveyor->lines);
        device_release_pinned(device, surveyor->fields);
        device_release_pinned(device, surveyor->gauges);
        DEVICE_RELEASE(device, surveyor->device_fields, surveyor->device_gauges);
    }
    *surveyor = (Surveyor){0};
}

static Status queue_pass(Surveyor *surveyor, bool is_first)
{
    const Blocks *blocks = surveyor->blocks;
    Runtime *runtime = blocks->runtime;
    Stream *stream = runtime->compute;
    int64_t bytes = BYTES_OF(int64_t, surveyor->count * SURVEY_FIELDS);
    Survey survey = {blocks_view(blocks, surveyor->which), surveyor->which == MATRIX_B,
                     is_first ? NULL : surveyor->device_gauges, surveyor->device_fields};
    TRY(stream_copy(stream, surveyor->device_gauges, surveyor->gauges,
                    is_first ? 0 : BYTES_OF(Gauge, surveyor->count)));
    TRY(stream_zero(stream, survey.fields, bytes));
    TRY_COMPUTE(stream, "survey",
                dense_kernels(runtime->device).survey[blocks->precision](stream, &survey));
    return stream_copy(stream, surveyor->fields, survey.fields, bytes);
}

/* A line's parts lie along the grid's row, or down its column. */
static Status join_parts(Surveyor *surveyor, bool is_first)
{
    const Blocks *blocks = surveyor->blocks;
    const MatrixBlock *block = &blocks->of[surveyor->which];
    bool is_a = surveyor->which == MATRIX_A;
    int parts = is_a ? blocks->tiling.grid_columns : blocks->tiling.grid_rows;
    Range own = is_a ? block->own.rows : block->own.columns;
    for (int f = 0; parts > 1 && f < SURVEY_FIELDS; f++) {
        int64_t *values = surveyor->fields + f * surveyor->count;
        LineReduction lines = {
            {0, is_a ? block->rows : block->columns}, 1, own, values, own, values};
        TRY(blocks_reduce_lines(blocks->runtime->world, lines,
                                is_first && f < SURVEY_MAXIMA ? REDUCE_MAX : REDUCE_SUM));
    }
    return OK;
}

static Status make_pass(Surveyor surveyors[2], bool is_first)
{
    TRY(queue_pass(&surveyors[0], is_first));
    TRY(queue_pass(&surveyors[1], is_first));
    TRY(runtime_synchronize(surveyors->blocks->runtime));
    TRY(join_parts(&surveyors[0], is_first));
    return join_parts(&surveyors[1], is_first);
}

static int64_t field(const Surveyor *surveyor, int name, int64_t line)
{
    return surveyor->fields[name * surveyor->count + line];
}

/* Returns the largest exponent. */
static int64_t set_gauges(Surveyor *surveyor)
{
    int64_t highest = 0;
    for (int64_t i = 0; i < surveyor->count; i++) {
        int64_t count = size_max(1, field(surveyor, SURVEY_COUNT, i));
        int64_t exponents = field(surveyor, SURVEY_EXPONENTS, i);
        Gauge gauge = {
            .top = (int32_t)field(surveyor, SURVEY_TOP, i) - SURVEY_BIAS,
            .middle = (int32_t)(exponents / count) - SURVEY_BIAS,
            .clip = (uint32_t)((3 * (count + exponents % count) << CLIPPED_BITS) / count),
        };
        surveyor->gauges[i] = gauge;
        surveyor->lines[i] = (Line){.is_zero = field(surveyor, SURVEY_COUNT, i) == 0,
                                    .bottom = SURVEY_BIAS - (int)field(surveyor, SURVEY_BOTTOM, i),
                                    .norm_unit = gauge.top - SIZE_BITS,
                                    .mean_unit = gauge.middle - CLIPPED_BITS};
        highest = size_max(highest, gauge.top);
    }
    return highest;
}

static void finish_lines(Surveyor *surveyor)
{
    double length = (double)surveyor->blocks->tiling.size.depth;
    for (int64_t i = 0; i < surveyor->count; i++) {
        Line *line = &surveyor->lines[i];
        if (line->is_zero) {
            continue;
        }
        double clipped = (double)field(surveyor, SURVEY_CLIPPED, i);
        double squares = (double)field(surveyor, SURVEY_CLIPPED_SQUARES, i);
        line->norm = sqrt((double)field(surveyor, SURVEY_SQUARES, i));
        line->mean = clipped / length;
        line->variation = sqrt(fmax(0, length * squares / (clipped * clipped) - 1));
        line->excess = ldexp((double)field(surveyor, SURVEY_SIZES, i) / clipped,
                             line->norm_unit - line->mean_unit);
    }
}

Status surveyors_run(Surveyor surveyors[2], bool *is_finite)
{
    TRY(make_pass(surveyors, true));
    int64_t highest = size_max(set_gauges(&surveyors[0]), set_gauges(&surveyors[1]));
    TRY(world_reduce(surveyors->blocks->runtime->world, &highest, 1, REDUCE_MAX));
    *is_finite = highest < DBL_MAX_EXP;
    if (*is_finite) {
        TRY(make_pass(surveyors, false));
        finish_lines(&surveyors[0]);
        finish_lines(&surveyors[1]);
    }
    return OK;
}
