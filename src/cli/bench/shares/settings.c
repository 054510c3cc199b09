#include "cli/bench/shares/settings.h"

#include "cli/bench/children/runner.h"

/* As many clients as MPS takes on every GPU since Volta. */
enum { MOST_SHARES = 48 };

#define SETTING(member) offsetof(SharesSettings, member)

static const Option OPTIONS[] = {
    {"shares", OPTION_COUNT, SETTING(shares), .placeholder = "N", .fallback = "8", .least = 2,
     .most = MOST_SHARES, .help = "The equal shares of the GPU, with a rank on each."},
    {"rows", OPTION_TEXT, SETTING(rows), .placeholder = "NAME,...",
     .help = "Some of direct, tree, treepm, product, cg and hermite; by default all."},
    {"sizes", OPTION_TEXT, SETTING(sizes), .placeholder = "NAME,...",
     .help = "Some of large, small and tiny. By default large and small, and on the CPU tiny."},
    {"transports", OPTION_TEXT, SETTING(transports), .placeholder = "NAME,...",
     .help = "Several transports to time, in place of --transport."},
    {"hold", OPTION_FLAG, SETTING(hold),
     .help = "Time nothing: start MPS, print as JSON the variables that give a rank one share, "
             "and end MPS when standard input closes."},
    {0},
};

OptionGroup shares_options(SharesSettings *settings)
{
    return (OptionGroup){"Shares of one GPU", OPTIONS, settings};
}

static Status list_cases(const SharesSettings *settings, SharesPlan *plan)
{
    unsigned rows = ~0U;
    unsigned sizes =
        plan->device == DEVICE_GPU ? 1U << SIZE_LARGE | 1U << SIZE_SMALL : 1U << SIZE_TINY;
    TRY(runner_choose("rows", settings->rows, CASE_ROW_NAMES, &rows));
    TRY(runner_choose("sizes", settings->sizes, CASE_SIZE_NAMES, &sizes));
    for (CaseSize size = SIZE_LARGE; size < SIZE_COUNT; size++) {
        for (int row = 0; row < ROW_COUNT; row++) {
            if (rows >> row & 1 && sizes >> size & 1 && case_problem((Case){row, size})) {
                plan->cases[plan->case_count++] = (Case){row, size};
            }
        }
    }
    return plan->case_count > 0 ? OK : bad_input("--sizes: those rows have no such size");
}

Status shares_plan(const SharesSettings *settings, const RuntimeSettings *runtime, SharesPlan *plan)
{
    *plan = (SharesPlan){.shares = (int)settings->shares, .transports = 1U << runtime->transport};
    if (*settings->transports && runtime->transport != TRANSPORT_AUTO) {
        return bad_input("give --transport or --transports, not both");
    }
    TRY(runner_choose("transports", settings->transports, TRANSPORT_NAMES, &plan->transports));
    TRY(runner_choose_device(runtime, &plan->device));
    if (settings->hold && plan->device != DEVICE_GPU) {
        return bad_input("--hold: needs a GPU");
    }
    return list_cases(settings, plan);
}
