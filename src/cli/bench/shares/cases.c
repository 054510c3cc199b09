#include "cli/bench/shares/cases.h"

#include "io/text/spelling.h"

typedef struct {
    const char *label;
    const char *words[4]; /* ends with NULL */
} Problem;

typedef struct {
    const char *const *words;
    Problem sizes[SIZE_COUNT];
} Row;

#define NBODY "nbody", "--snapshot-every=never"
#define LEAPFROG NBODY, "--integrator=leapfrog", "--time-steps=fixed"

const char *const CASE_SIZE_NAMES[] = {"large", "small", "tiny", NULL};
const char *const CASE_ROW_NAMES[] = {"direct", "tree", "treepm", "product", "cg", "hermite", NULL};

/* In the order of the names. A run's step is the median of those after its second. */
static const Row ROWS[ROW_COUNT] = {
    {WORDS(LEAPFROG, "--model=plummer", "--gravity=direct"),
     {{"512k", {"--n=512k", "--steps=9"}},
      {"181k", {"--n=181k", "--steps=29"}},
      {"1k", {"--n=1k", "--steps=5"}}}},
    {WORDS(LEAPFROG, "--model=plummer", "--gravity=tree"),
     {{"16M", {"--n=16M", "--steps=19"}},
      {"2M", {"--n=2M", "--steps=49"}},
      {"2k", {"--n=2k", "--steps=5"}}}},
    {WORDS(LEAPFROG, "--model=lcdm"),
     {{"256^3", {"--n=256^3", "--box=256Mpc", "--steps=19"}},
      {"128^3", {"--n=128^3", "--box=128Mpc", "--steps=19"}},
      {"16^3", {"--n=16^3", "--box=16Mpc", "--steps=5"}}}},
    {WORDS("matmul", "--method=native", "--precision=double"),
     {{"16384", {"random:16384x16384", "random:16384x16384"}},
      {"8192", {"random:8192x8192", "random:8192x8192"}},
      {"256", {"random:256x256", "random:256x256"}}}},
    {WORDS("solve", "--method=cg", "--preconditioner=jacobi"),
     {{"256^3", {"poisson:256x256x256"}},
      {"128^3", {"poisson:128x128x128"}},
      {"16^3", {"poisson:16x16x16"}}}},
    {WORDS(NBODY, "--model=plummer", "--integrator=hermite", "--softening=0", "--dt=0.015625"),
     {[SIZE_LARGE] = {"64k", {"--n=64k", "--steps=7"}},
      [SIZE_TINY] = {"128", {"--n=128", "--steps=3"}}}},
};

const char *case_problem(Case which)
{
    return ROWS[which.row].sizes[which.size].label;
}

void case_add_arguments(Case which, Arguments *words)
{
    arguments_add_all(words, ROWS[which.row].words);
    arguments_add_all(words, ROWS[which.row].sizes[which.size].words);
    arguments_add(words, "--checkpoint-every=never");
}
