/* Launching kernels on the CPU. The check back end runs the same kernels. */
#pragma once

#include "base/host.h"
#include "device/device.h"

/* Declares what a kernel touches, then queues it. */
Status cpu_launch(Stream *stream, const char *name, HostTask *task, const void *arguments,
                  size_t bytes, const Access *accesses, int access_count);

#define CPU_LAUNCH(stream, name, task, arguments, accesses)                                        \
    cpu_launch(stream, name, task, arguments, sizeof *(arguments), accesses, COUNT_OF(accesses))

/* Defines the task `run_FORMULA`, which applies a formula to each of `count` elements. That is an
 * expression in the arguments, `it`. */
#define CPU_EACH(Arguments, formula, count)                                                        \
    static void run_##formula(const void *arguments, int threads)                                  \
    {                                                                                              \
        const Arguments *it = arguments;                                                           \
        int64_t end = (count);                                                                     \
        _Pragma("omp parallel for num_threads(host_threads_for(end, threads))") for (int64_t i =   \
                                                                                         0;        \
                                                                                     i < end; i++) \
        {                                                                                          \
            formula(it, i);                                                                        \
        }                                                                                          \
    }
