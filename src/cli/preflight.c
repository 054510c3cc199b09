/* As it loads, OpenBLAS maps a buffer for each thread that it might run, and tries for ever if that
 * fails. So a limit on the address space is checked before any library's constructor runs. */
#include "base/host.h"
#include "kernels/dense/matrix.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For MPI's plugins, threads and shared memory. */
static const double START_BYTES = 384 << 20;

/* By which what is mapped may differ between two starts. */
static const double SLACK_BYTES = 1 << 20;

/* Debian's OpenBLAS is built for so many. */
enum { MOST_BLAS_THREADS = 64 };

static long count_blas_threads(char **environment)
{
    static const char ASKED[] = "OMP_NUM_THREADS=";
    cpu_set_t cores;
    long threads =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MOST_BLAS_THREADS;
    for (char **variable = environment; *variable; variable++) {
        long asked =
            strstr(*variable, ASKED) == *variable ? strtol(*variable + strlen(ASKED), NULL, 10) : 0;
        threads = asked > 0 && asked < threads ? asked : threads;
    }
    return threads < MOST_BLAS_THREADS ? threads : MOST_BLAS_THREADS;
}

static void check_address_space(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    MappingLimit limit = host_mapping_limit();
    long threads = count_blas_threads(environment);
    double missing = START_BYTES + (double)threads * BLAS_THREAD_BYTES - limit.left;
    if (missing > 0) {
        dprintf(STDERR_FILENO,
                "slabwise: error: not enough memory: the libraries need %s %.0f to start%s\n",
                limit.name, (limit.bytes + missing + SLACK_BYTES) / 1024,
                threads > 1 ? ", or less with OMP_NUM_THREADS=1" : "");
        _exit(EXIT_FAILED);
    }
}

__attribute__((used, section(".preinit_array"))) static void (*const PREFLIGHT)(
    int, char **, char **) = check_address_space;
