/* The plain loop, left to the compiler at -O3. */
#include "cli/bench/baselines/table.h"
#include "kernels/common/cpu.h"
#include "kernels/common/real.h"

static void run_textbook(const void *arguments, int threads)
{
    (void)threads;
    const Textbook *problem = arguments;
    const Real(*bodies)[4] = problem->bodies;
    Real(*acceleration)[3] = problem->acceleration;
    Real softening_squared = (Real)(problem->softening * problem->softening);

    for (int64_t i = 0; i < problem->targets; i++) {
        Real ax = 0;
        Real ay = 0;
        Real az = 0;
        for (int64_t j = 0; j < problem->count; j++) {
            Real dx = bodies[j][0] - bodies[i][0];
            Real dy = bodies[j][1] - bodies[i][1];
            Real dz = bodies[j][2] - bodies[i][2];
            Real inverse = 1 / REAL_CALL(sqrt)(dx * dx + dy * dy + dz * dz + softening_squared);
            Real weight = bodies[j][3] * inverse * inverse * inverse;
            ax += weight * dx;
            ay += weight * dy;
            az += weight * dz;
        }
        acceleration[i][0] = ax;
        acceleration[i][1] = ay;
        acceleration[i][2] = az;
    }
}

static Status textbook(Stream *stream, const Textbook *problem)
{
    Access accesses[] = {READS(problem->bodies, BYTES_OF(Real, 4 * problem->count)),
                         WRITES(problem->acceleration, BYTES_OF(Real, 3 * problem->targets))};
    return CPU_LAUNCH(stream, "textbook", run_textbook, problem, accesses);
}

void FOR_REAL(cpu_add_textbook)(BaselineKernels *kernels)
{
    kernels->textbook[REAL_PRECISION] = textbook;
}
