/* Linked into every program of a build with AddressSanitizer, this keeps MPI's own leaks out of
 * LeakSanitizer's reports. It excuses what is allocated while MPI starts and ends,
 * and by PMIx, which has a thread of its own. A communicator that we do not free is reported. */
#include <dlfcn.h>
#include <mpi.h>

/* Declared here, since not every compiler brings LeakSanitizer's header. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_options(void);
void __lsan_disable(void);
void __lsan_enable(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix.so\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

int MPI_Init(int *argc, char ***argv)
{
    __lsan_disable();
    int error = PMPI_Init(argc, argv);
    __lsan_enable();
    return error;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int error = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return error;
}

int MPI_Finalize(void)
{
    __lsan_disable();
    int error = PMPI_Finalize();
    __lsan_enable();
    return error;
}

/* MPI's plugins stay loaded. Unloading one would orphan all that its variables point to. */
int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
