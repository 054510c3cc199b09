/* The options of bench shares, and what they come to. */
#pragma once

#include "cli/bench/shares/cases.h"
#include "io/options/options.h"
#include "runtime/runtime.h"

typedef struct {
    int64_t shares;
    Path rows;
    Path sizes;
    Path transports;
    bool hold;
} SharesSettings;

OptionGroup shares_options(SharesSettings *settings);

typedef struct {
    int shares;
    DeviceKind device;
    Case cases[ROW_COUNT * SIZE_COUNT];
    int case_count;
    unsigned transports; /* a bit for each TransportKind */
} SharesPlan;

Status shares_plan(const SharesSettings *settings, const RuntimeSettings *runtime,
                   SharesPlan *plan);
