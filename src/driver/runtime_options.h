/* The options that every command with a device has. */
#pragma once

#include "io/options/options.h"
#include "runtime/runtime.h"

OptionGroup runtime_options(RuntimeSettings *settings);

/* As runtime_open, with the instruction set that SLABWISE_SIMD allows. */
Status runtime_start(World *world, RuntimeSettings *settings, Runtime *runtime);
