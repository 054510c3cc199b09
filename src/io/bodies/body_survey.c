#include "io/bodies/body_survey.h"

#include "base/statistics.h"
#include "runtime/exact.h"

enum { PIECE_BODIES = 1 << 20, BINS = 32, RADIUS_SAMPLE = 31 };

/* One rank's part. */
typedef struct {
    double box;
    ExactSum mass;
    double highest[2][3]; /* of the coordinates, and of their negatives */
    double lightest;      /* of those with mass */
    struct {
        int64_t bodies;
        int64_t massless;
        int64_t outside;
        int64_t histogram[3][BINS];
    } counts;
} Sums;

static Sums sums_begin(double box)
{
    return (Sums){
        box, .lightest = INFINITY,
        .highest = {{-INFINITY, -INFINITY, -INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
}

static void add_to_histogram(Sums *sums, const double position[3])
{
    bool is_outside = false;
    for (int axis = 0; axis < 3; axis++) {
        double boxes = position[axis] / sums->box;
        double wrapped = isfinite(boxes) ? boxes - floor(boxes) : 0;
        sums->counts.histogram[axis][(int)(wrapped * BINS) % BINS]++;
        is_outside |= boxes < 0 || boxes > 1;
    }
    sums->counts.outside += is_outside;
}

static void sums_merge(Sums *sums, const Sums *part)
{
    exact_sum_merge(&sums->mass, &part->mass);
    sums->lightest = fmin(sums->lightest, part->lightest);
    sums->counts.bodies += part->counts.bodies;
    sums->counts.massless += part->counts.massless;
    sums->counts.outside += part->counts.outside;
    for (int axis = 0; axis < 3; axis++) {
        for (int sign = 0; sign < 2; sign++) {
            sums->highest[sign][axis] = fmax(sums->highest[sign][axis], part->highest[sign][axis]);
        }
        for (int bin = 0; bin < BINS; bin++) {
            sums->counts.histogram[axis][bin] += part->counts.histogram[axis][bin];
        }
    }
}

static void add_part(const Bodies *bodies, Range part, void *all)
{
    Sums own = sums_begin(((const Sums *)all)->box);
    Sums *sums = &own;
    sums->counts.bodies = part.count;
    for (int64_t i = part.first; i < range_end(part); i++) {
        const double *position = &bodies->position[3 * i];
        exact_sum_add(&sums->mass, bodies->mass[i]);
        sums->lightest =
            bodies->mass[i] > 0 ? fmin(sums->lightest, bodies->mass[i]) : sums->lightest;
        sums->counts.massless += bodies->mass[i] == 0;
        for (int axis = 0; axis < 3; axis++) {
            sums->highest[0][axis] = fmax(sums->highest[0][axis], position[axis]);
            sums->highest[1][axis] = fmax(sums->highest[1][axis], -position[axis]);
        }
        if (sums->box > 0) {
            add_to_histogram(sums, position);
        }
    }
#pragma omp critical
    sums_merge(all, sums);
}

static void sums_add(void *sums, const Bodies *bodies)
{
    bodies_share_out(bodies, add_part, sums);
}

/* The fewest and the most bodies in any quarter of the side. */
static void count_quarters(const int64_t histogram[BINS], int64_t *fewest, int64_t *most)
{
    *fewest = INT64_MAX;
    *most = 0;
    for (int first = 0; first < BINS; first++) {
        int64_t held = 0;
        for (int bin = first; bin < first + BINS / 4; bin++) {
            held += histogram[bin % BINS];
        }
        *fewest = size_min(*fewest, held);
        *most = size_max(*most, held);
    }
}

/* As a share of the side. */
static double find_gap(const int64_t histogram[BINS])
{
    for (int bin = 0, below = -1; bin < BINS; bin++) {
        if (histogram[bin] > 0 && below >= 0 && bin - below > BINS / 2) {
            return (below + 1 + bin) / (2.0 * BINS);
        }
        below = histogram[bin] > 0 ? bin : below;
    }
    return 0;
}

static Status sums_finish(World *world, Sums *sums, BodySurvey *survey)
{
    double negative = -sums->lightest;
    TRY(world_max_real(world, &negative, 1));
    TRY(world_max_real(world, &sums->highest[0][0], 6));
    TRY(world_reduce(world, (int64_t *)&sums->counts, sizeof sums->counts / sizeof(int64_t),
                     REDUCE_SUM));
    double count = (double)sums->counts.bodies;
    *survey = (BodySurvey){.count = sums->counts.bodies,
                           .massless = sums->counts.massless,
                           .lightest = -negative,
                           .box = sums->box,
                           .outside = (double)sums->counts.outside / count};
    for (int axis = 0; axis < 3; axis++) {
        survey->extent[axis] = sums->highest[0][axis] + sums->highest[1][axis];
        int64_t fewest;
        int64_t most;
        count_quarters(sums->counts.histogram[axis], &fewest, &most);
        survey->emptiest[axis] = (double)fewest / count;
        survey->fullest[axis] = (double)most / count;
        survey->gap[axis] = sums->box * find_gap(sums->counts.histogram[axis]);
    }
    return exact_totals(world, &sums->mass, 1, &survey->mass);
}

Status body_survey(World *world, const Bodies *bodies, double box, BodySurvey *survey)
{
    Sums sums = sums_begin(box);
    sums_add(&sums, bodies);
    return sums_finish(world, &sums, survey);
}

Status body_survey_pieces(World *world, const BodyFile *file, PieceVisitor *visit, void *context)
{
    Range share = range_part((Range){0, file->header.count}, world->size, world->rank);
    int64_t most = size_max(PIECE_BODIES, file->chunk_bodies);
    Bodies piece;
    Memory memory = {0};
    bodies_take(&memory, (Range){0, size_min(share.count, most)}, &piece);
    Status status = memory_check(&memory);
    for (int64_t first = share.first; !status && first < range_end(share); first += most) {
        piece.range = range_overlap(share, (Range){first, most});
        status = body_file_read_alone(file, &piece);
        if (!status) {
            visit(context, &piece);
        }
    }
    memory_release(&memory);
    return world_agree(world, status);
}

Status body_survey_file(World *world, const BodyFile *file, double box, BodySurvey *survey)
{
    Sums sums = sums_begin(box);
    TRY(body_survey_pieces(world, file, sums_add, &sums));
    return sums_finish(world, &sums, survey);
}

static double median(double values[RADIUS_SAMPLE])
{
    statistics_sort(values, RADIUS_SAMPLE);
    return values[RADIUS_SAMPLE / 2];
}

static Status read_sample(const BodyFile *file, double sample[3][RADIUS_SAMPLE])
{
    Range all = {0, file->header.count};
    int64_t most = size_max(1, size_min(file->chunk_bodies, all.count));
    Bodies piece;
    Memory memory = {0};
    bodies_take(&memory, (Range){0, most}, &piece);
    Status status = memory_check(&memory);
    for (int k = 0; !status && k < RADIUS_SAMPLE; k++) {
        int64_t index = k * all.count / RADIUS_SAMPLE;
        if (k == 0 || !range_holds(piece.range, index)) {
            piece.range = range_overlap(all, (Range){index, most});
            status = body_file_read_alone(file, &piece);
        }
        for (int axis = 0; axis < 3; axis++) {
            sample[axis][k] = piece.position[3 * (index - piece.range.first) + axis];
        }
    }
    memory_release(&memory);
    return status;
}

Status body_survey_radius(const BodyFile *file, double *radius)
{
    double sample[3][RADIUS_SAMPLE];
    TRY(read_sample(file, sample));
    double distances[RADIUS_SAMPLE] = {0};
    for (int axis = 0; axis < 3; axis++) {
        double sorted[RADIUS_SAMPLE];
        double middle = median(memcpy(sorted, sample[axis], sizeof sorted));
        for (int k = 0; k < RADIUS_SAMPLE; k++) {
            distances[k] = hypot(distances[k], sample[axis][k] - middle);
        }
    }
    *radius = median(distances);
    return OK;
}
