/* Linked into a copy of the program, whose last rank is short of memory. With FAILING_ALLOCATION=N
 * its Nth allocation on the device fails. With HOST_BYTES=N the host says that it has so many. */
#include "base/host.h"
#include "device/device.h"

#include <mpi.h>
#include <stdlib.h>

Status __real_device_allocate(Device *device, int64_t bytes, void *pointer);
Status __wrap_device_allocate(Device *device, int64_t bytes, void *pointer);
double __real_host_memory_available(void);
double __wrap_host_memory_available(void);

static double setting(const char *name)
{
    int rank;
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *text = getenv(name);
    return text && rank == ranks - 1 ? strtod(text, NULL) : 0;
}

Status __wrap_device_allocate(Device *device, int64_t bytes, void *pointer)
{
    static double count;
    return ++count == setting("FAILING_ALLOCATION")
               ? failure("the device is full")
               : __real_device_allocate(device, bytes, pointer);
}

double __wrap_host_memory_available(void)
{
    double bytes = setting("HOST_BYTES");
    return bytes > 0 ? bytes : __real_host_memory_available();
}
