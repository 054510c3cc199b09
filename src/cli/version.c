#include "cli/version.h"

#include "cli/doctor/facts.h"

#include <cblas.h>
#include <fftw3.h>
#include <jansson.h>
#include <stdio.h>
#include <xxhash.h>
#include <zip.h>
#include <zlib.h>

ShortText version_of_cuda(int code)
{
    ShortText version = {"none"};
    if (code) {
        snprintf(version.text, sizeof version.text, "%d.%d", code / 1000, code % 1000 / 10);
    }
    return version;
}

/* Two decimal digits for each part after the first. */
static ShortText in_three_parts(int code)
{
    ShortText version;
    snprintf(version.text, sizeof version.text, "%d.%d.%d", code / 10000, code / 100 % 100,
             code % 100);
    return version;
}

ShortText version_of_nccl(int code)
{
    return code ? in_three_parts(code) : (ShortText){"none"};
}

static void print_line(const char *name, const char *value)
{
    printf("%-9s %s\n", name, value);
}

void version_print(void)
{
    Software software = facts_of_software();
    puts("slabwise " SLABWISE_VERSION);
    print_line("commit", VERSION_COMMIT);
    print_line("CUDA", version_of_cuda(software.gpu.cuda).text);
    print_line("NCCL", version_of_nccl(software.nccl).text);
    print_line("MPI", software.mpi);
    print_line("HDF5", software.hdf5.text);
    print_line("BLAS", openblas_get_config());
    print_line("FFTW", fftwf_version);
    print_line("Jansson", JANSSON_VERSION);
    print_line("xxHash", in_three_parts((int)XXH_versionNumber()).text);
    print_line("libzip", zip_libzip_version());
    print_line("zlib", zlibVersion());
}
