#include "cli/bench/runs/compare.h"

#include "base/statistics.h"
#include "driver/folder.h"
#include "io/bodies/body_file.h"
#include "nbody/gravity/gravity.h"

#include <stdlib.h>

enum { LAST = 1 };

static const double SHARES[] = {0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9};

static double distance_from(const Bodies *bodies, int64_t i, const double centre[3])
{
    const double *x = &bodies->position[3 * i];
    return norm3((double[]){x[0] - centre[0], x[1] - centre[1], x[2] - centre[2]});
}

/* By shrinking spheres (Power et al. 2003), down to the bodies of the first share. */
static void find_centre(const Bodies *bodies, double centre[3])
{
    double least = fmax(SHARES[0] * (double)bodies->range.count, 30);
    for (double radius = 1;; radius *= 0.8) {
        double sum[3] = {0};
        double held = 0;
        for (int64_t i = 0; i < bodies->range.count; i++) {
            if (distance_from(bodies, i, centre) < radius) {
                for (int axis = 0; axis < 3; axis++) {
                    sum[axis] += bodies->position[3 * i + axis];
                }
                held++;
            }
        }
        if (held < least) {
            return;
        }
        for (int axis = 0; axis < 3; axis++) {
            centre[axis] = sum[axis] / held;
        }
    }
}

/* The masses make room for the distances. */
static void measure_radii(Bodies *bodies, double radii[])
{
    double centre[3] = {0};
    find_centre(bodies, centre);
    for (int64_t i = 0; i < bodies->range.count; i++) {
        bodies->mass[i] = distance_from(bodies, i, centre);
    }
    statistics_sort(bodies->mass, bodies->range.count);
    for (int s = 0; s < COUNT_OF(SHARES); s++) {
        radii[s] = statistics_quantile(bodies->mass, bodies->range.count, SHARES[s]);
    }
}

static Status read_radii(World *world, const char *folder, double radii[])
{
    Path path;
    TRY(folder_snapshot_path(folder, LAST, path));
    BodyFile file;
    Bodies bodies;
    Memory memory = {0};
    Status status = body_file_open(world, path, &(BodyReading){0}, &file);
    if (!status) {
        bodies_take_state(&memory, (Range){0, file.header.count}, &bodies);
        status = memory_check(&memory);
    }
    status = status ? status : body_file_read(world, &file, &bodies);
    if (!status) {
        measure_radii(&bodies, radii);
    }
    body_file_close(&file);
    memory_release(&memory);
    return status;
}

Status compare_radii(World *world, const char *folder, const char *reference, double errors[2])
{
    double found[COUNT_OF(SHARES)];
    double right[COUNT_OF(SHARES)];
    TRY(read_radii(world, folder, found));
    TRY(read_radii(world, reference, right));
    errors[0] = 0;
    for (int s = 1; s < COUNT_OF(SHARES); s++) {
        errors[0] = fmax(errors[0], fabs(found[s] / right[s] - 1));
    }
    errors[1] = fabs(found[0] / right[0] - 1);
    return OK;
}

/* False for the header, and at the end. */
static bool next_row(FILE *file, PowerRow *row)
{
    char line[256];
    char *rest = line;
    row->wave = fgets(line, sizeof line, file) ? strtod(line, &rest) : 0;
    row->power = rest > line ? strtod(rest + 1, NULL) : 0;
    return rest > line;
}

static Status open_power(const char *folder, FILE **file)
{
    Path path;
    int64_t bytes;
    TRY(folder_power_path(folder, LAST, path));
    TRY(path_open_input(path, file, &bytes));
    next_row(*file, &(PowerRow){0});
    return OK;
}

Status compare_power(const char *folder, const char *reference, double most_wave, double *error)
{
    FILE *files[2] = {NULL, NULL};
    Status status = open_power(folder, &files[0]);
    status = status ? status : open_power(reference, &files[1]);
    *error = NAN;
    for (PowerRow found, right; !status && next_row(files[0], &found) &&
                                next_row(files[1], &right) && right.wave <= most_wave;) {
        *error = fmax(*error, fabs(found.power / right.power - 1));
    }
    for (int f = 0; f < COUNT_OF(files) && files[f]; f++) {
        fclose(files[f]);
    }
    return status;
}
