#include "driver/plan.h"

#include "base/quantity.h"
#include "driver/capacity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SLABS_LISTED = 16 };

static int rank_count(const Needs *needs)
{
    return needs->slabs.ranks * needs->grid_columns;
}

static Range slab_of(const Needs *needs, int rank)
{
    return slabs_elements(needs->slabs, rank / needs->grid_columns);
}

/* Those of the launch are left out unless the user gave them. */
static Status add_options(const Options *options, json_t *plan)
{
    json_t *values = json_object();
    TRY(json_merge(plan, json_pack("{so}", "options", values)));
    Setting setting;
    for (int index = 0; options_at(options, index, &setting); index++) {
        char *text;
        Status status = option_format_argument(setting.option, setting.settings, &text);
        if (!status && *text && (setting.given || !setting.option->of_launch)) {
            json_object_set_new(values, setting.option->name, json_text(text));
        }
        free(text);
        TRY(status);
    }
    return OK;
}

static Status add_advice(RankAdvice advice, json_t *plan)
{
    int better = advice.better.ranks;
    return json_merge(plan, json_pack("{sf so}", "busy_share", advice.planned.busy_share,
                                      "better_ranks", better ? json_integer(better) : json_null()));
}

static Status add_step_cost(const StepCost *cost, json_t *plan)
{
    return json_merge(plan,
                      json_pack("{s{sf sf sf sf sf sf sf sf sf sf}}", "step", "work", cost->work,
                                "mean_work", cost->mean_work, "covering_work", cost->covering_work,
                                "exchanges", cost->exchanges, "messages", cost->messages, "bytes",
                                cost->bytes, "collectives", cost->collectives, "covering_share",
                                cost->covering_share, "halo_work", cost->halo_work,
                                "collective_bytes", cost->collective_bytes));
}

static void print_step_cost(const StepCost *cost, const char *elements)
{
    bool by_elements = cost->covering_share > 0;
    double share = cost->work > 0 ? cost->covering_work / cost->work : 0;
    printf(
        "a step of the busiest rank: %.3g times the mean work, %.0f%% of %s%s beside %g messages "
        "of %s in all; %g collectives\n",
        cost->work > 0 ? cost->work / cost->mean_work : 1,
        100 * (by_elements ? cost->covering_share : share), by_elements ? "its " : "it",
        by_elements ? elements : "", cost->messages, format_bytes(cost->bytes).text,
        cost->collectives);
}

static Status print_json(const RunPlan *plan)
{
    const Needs *needs = &plan->needs;
    Slabs slabs = needs->slabs;
    Footprint peak = memory_peak(&needs->memory);
    json_t *counts = json_array();
    for (int rank = 0; rank < rank_count(needs); rank++) {
        json_array_append_new(counts, json_integer(slab_of(needs, rank).count));
    }
    json_t *result =
        json_pack("{ss si si sI sI so sf sf so sf}", "device", DEVICE_NAMES[plan->device], "ranks",
                  rank_count(needs), "grid_columns", needs->grid_columns, needs->elements,
                  (json_int_t)slabs.elements, "tile", (json_int_t)slabs.tile, "slabs", counts,
                  "device_bytes", peak.device, "host_bytes", peak.host, "output_bytes",
                  json_measure(needs->output_bytes), "checkpoint_bytes", needs->checkpoint_bytes);
    Status status = add_options(plan->options, result);
    status = status ? status : json_merge(result, json_incref(plan->facts));
    status = status ? status : add_advice(plan->advice, result);
    status = status || !plan->cost ? status : add_step_cost(plan->cost, result);
    status = status ? status : json_write(result, stdout);
    json_decref(result);
    return status;
}

Status plan_print(const RunPlan *plan, bool as_json)
{
    if (as_json) {
        return print_json(plan);
    }
    const Needs *needs = &plan->needs;
    DeviceKind device = plan->device;
    Slabs slabs = needs->slabs;
    int ranks = rank_count(needs);
    printf("%" PRId64 " %s", slabs.elements, needs->elements);
    if (slabs.tile > 1) {
        printf(" in tiles of %" PRId64, slabs.tile);
    }
    printf(", on %d rank%s, device %s\n", ranks, ranks > 1 ? "s" : "", DEVICE_NAMES[device]);
    if (needs->grid_columns > 1) {
        printf("each slab's columns are cut among %d ranks\n", needs->grid_columns);
    }
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == SLABS_LISTED - 1 && ranks > SLABS_LISTED) {
            puts("  ...");
            rank = ranks - 1;
        }
        Range slab = slab_of(needs, rank);
        printf("  rank %d: %" PRId64 " %s", rank, slab.count, needs->elements);
        if (slab.count > 0) {
            printf(", %" PRId64 " to %" PRId64, slab.first + 1, range_end(slab));
        }
        putchar('\n');
    }
    if (*needs->remark) {
        puts(needs->remark);
    }
    bool on_gpu = device == DEVICE_GPU;
    printf("memory on each rank: ");
    if (on_gpu) {
        printf("%s on the GPU, ", format_bytes(memory_peak(&needs->memory).device).text);
    }
    printf("%s on the host\n", format_bytes(capacity_host_bytes(needs, on_gpu)).text);
    if (needs->optional.device > 0) {
        printf("  %s of that is for a quicker method, which a run leaves out if there is no room\n",
               format_bytes(needs->optional.device).text);
    }
    printf("output: %s\n", isnan(needs->output_bytes) ? "unknown until the step is chosen"
                                                      : format_bytes(needs->output_bytes).text);
    printf("checkpoints: %s each; two are kept, and a third while it is written\n",
           format_bytes(needs->checkpoint_bytes).text);
    if (plan->cost) {
        print_step_cost(plan->cost, needs->elements);
    }
    return OK;
}
