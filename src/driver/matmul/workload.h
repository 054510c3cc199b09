/* The dense product as a workload. Its settings are a MatmulSettings. */
#pragma once

#include "driver/workload.h"

extern const Workload MATMUL_WORKLOAD;
