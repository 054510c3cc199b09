/* Linked into copies of the program, in which our own code frees no memory and no communicator. */
#include <mpi.h>

void __wrap_free(void *memory);
int __wrap_MPI_Comm_free(MPI_Comm *communicator);

void __wrap_free(void *memory)
{
    (void)memory;
}

int __wrap_MPI_Comm_free(MPI_Comm *communicator)
{
    *communicator = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
