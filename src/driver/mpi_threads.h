/* Whether to ask MPI for a second thread, which lets files be written during later steps. */
#pragma once

#include <stdbool.h>

/* Call it before MPI starts. */
bool mpi_threads_wanted(void);
