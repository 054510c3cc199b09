#include "driver/nbody/forecast.h"

#include "base/quantity.h"
#include "nbody/integrate/criterion.h"
#include "nbody/integrate/individual.h"
#include "nbody/integrate/step_estimate.h"
#include "nbody/integrate/time_step.h"
#include "nbody/units.h"

enum { SAMPLE_BODIES = 2048 };

static Status estimate_from_sample(const SampleSource *source, double span, StepEstimate *estimate)
{
    const Nbody *nbody = source->nbody;
    int64_t stride = size_divide_up(nbody->header.count, SAMPLE_BODIES);
    Memory memory = {0};
    Bodies sample;
    bodies_take(&memory, (Range){0, size_divide_up(nbody->header.count, stride)}, &sample);
    int64_t *massive_before = NULL;
    MEMORY_TAKE_IN(&memory, IN_HOST, massive_before, nbody->world->size + 1);
    Status status = world_agree(nbody->world, memory_check(&memory));
    status = status ? status
                    : world_agree(nbody->world, sample_of(source).take(source, stride, &sample));
    Bodies counted = sample; /* every rank has all of it */
    counted.range.count = nbody->world->rank == 0 ? sample.range.count : 0;
    MassSurvey masses;
    status = status
                 ? status
                 : mass_survey(nbody->world, &counted, sample.range.count, massive_before, &masses);
    if (!status) {
        *estimate = step_estimate_open(nbody->spec, &sample, stride, &masses, span);
    }
    memory_release(&memory);
    return status;
}

/* Of the steps that are left. `whole` is NaN if the run will choose their length. */
static Status estimate_steps(const SampleSource *source, double *whole, StepEstimate *estimate)
{
    const Nbody *nbody = source->nbody;
    const NbodySettings *settings = nbody->settings;
    const BodyHeader *header = &nbody->header;
    bool has_levels = nbody->spec.integrator->has_levels;
    double dt = isnan(settings->dt) && has_levels && header->is_comoving
                    ? time_step_for_rate(BOX_STEP_RATE * criterion_fineness(nbody->spec.eta))
                    : settings->dt;
    double end = fmax(nbody_end_time(settings), header->time);
    double span = settings->steps >= 0  ? (double)settings->steps * dt
                  : header->is_comoving ? log(end / header->time)
                                        : end - header->time;
    *whole = settings->steps >= 0 ? (double)settings->steps : ceil(span / dt * (1 - 1e-12));
    *whole -= (double)nbody->step;
    span -= nbody->step > 0 ? (double)nbody->step * dt : 0;
    *estimate = (StepEstimate){*whole, *whole};
    if (!integrator_is_adaptive(nbody->spec.integrator) || !(span > 0)) {
        return OK;
    }
    if (header->is_comoving) {
        double box_mpc = header->box * UNITS[header->units].length_parsecs / 1e6;
        double last = header->time * exp((double)nbody->step * dt + span);
        *estimate =
            step_estimate_box(nbody->spec, *whole, last, box_mpc / cbrt((double)header->count));
        return OK;
    }
    *estimate = (StepEstimate){NAN, NAN};
    if (header->box == 0) {
        TRY(estimate_from_sample(source, span, estimate));
        *estimate = (StepEstimate){fmax(estimate->mean, *whole), fmax(estimate->most, *whole)};
    }
    return OK;
}

static void tell(const Nbody *nbody, double whole, StepEstimate estimate)
{
    Log *log = &nbody->world->log;
    if (!integrator_is_adaptive(nbody->spec.integrator)) {
        if (isnan(whole)) {
            log_note(log, "The fixed step is chosen when the run starts");
        } else {
            log_note(log, "%.0f fixed steps", whole);
        }
        return;
    }
    if (!isnan(whole)) {
        log_note(log, "%.0f whole steps", whole);
    }
    if (!isnan(estimate.most)) {
        log_note(log,
                 "If the bodies stay as they are, they take about %.0f steps on average, and the "
                 "fastest %.0f",
                 round_to_digits(estimate.mean, 2), round_to_digits(estimate.most, 2));
    } else if (!isnan(estimate.mean)) {
        log_note(log, "As haloes form, the bodies take about %.0f steps on average",
                 round_to_digits(estimate.mean, 2));
    }
}

Status forecast_describe(const SampleSource *source, json_t *facts)
{
    const Nbody *nbody = source->nbody;
    double whole;
    StepEstimate estimate;
    TRY(estimate_steps(source, &whole, &estimate));
    tell(nbody, whole, estimate);
    return json_merge(facts,
                      json_pack("{sf so so}", "G", nbody->spec.gravity.constant, "steps",
                                json_measure(whole), "body_steps",
                                json_measure(round(estimate.mean * (double)nbody->header.count))));
}
