#include "driver/solve/settings.h"

#include "sparse/krylov/methods.h"

#define SETTING(member) .offset = offsetof(SolveSettings, member)
#define OPERAND(name) SETTING(operands[name]), .on_resume = FIXED, .names_matrix = true

static const Option OPTIONS[] = {
    {"a", OPTION_PATH, OPERAND(OPERAND_A), .is_operand = true, .placeholder = "MATRIX",
     .help = "The square matrix, usually given as the first argument: a file in .mtx, .mtx.gz, "
             ".npz, .npy, .csv or PETSc's binary format, FILE.h5 or FILE.h5:/dataset, "
             "poisson:NXxNYxNZ, or random:NxN."},
    {"b", OPTION_PATH, OPERAND(OPERAND_B), .is_operand = true, .placeholder = "VECTOR",
     .help = "The right-hand side, usually the second argument: a row, or a column for each of "
             "several, in any of those files, or random:NxK. By default the Vec that follows A in "
             "a file of PETSc, or else A times a vector of ones."},
    {"output", OPTION_PATH, SETTING(output), .placeholder = "FILE",
     .help = "The solution, in the format of its extension. A file that exists is refused without "
             "--overwrite. With no output, the solution is not kept."},
    {"method", OPTION_CHOICE, SETTING(method), .on_resume = FIXED, .fallback = "auto",
     .choices = SOLVE_METHOD_NAMES,
     .help = "auto is cg if the matrix is symmetric to rounding, else bicgstab, and after a "
             "breakdown gmres. minres is for symmetric matrices that are not definite."},
    {"preconditioner", OPTION_CHOICE, SETTING(preconditioner), .on_resume = FIXED,
     .fallback = "auto", .choices = PRECONDITIONER_NAMES,
     .help = "amg is algebraic multigrid, and schur a diagonal for saddle points. auto starts with "
             "jacobi, or schur for minres, and takes amg where that pays, or with --block-size, "
             "--coordinates or --near-null. It falls back where amg fails."},
    {"reorder", OPTION_CHOICE, SETTING(reorder), .on_resume = FIXED, .fallback = "auto",
     CHOICES("auto", "on", "off"),
     .help = "Renumbers the rows so that ranks exchange less; x stays in the input's order. auto "
             "does so for a grid, and for a file whose entries lie far from the diagonal, on any "
             "number of ranks."},
    {"gmres-restart", OPTION_COUNT, SETTING(gmres_restart), .on_resume = FIXED, .placeholder = "N",
     .fallback = "100", .least = 1, .most = 10000,
     .help = "The iterations of gmres between two restarts. Each takes the memory of a vector."},
    {"initial-guess", OPTION_PATH, OPERAND(OPERAND_GUESS), .placeholder = "VECTOR",
     .help = "The x to start from, in any form of b. By default zero."},
    {"block-size", OPTION_COUNT, SETTING(block_size), .on_resume = FIXED, .placeholder = "N",
     .least = 1, .most = NEAR_NULL_LIMIT,
     .help = "For amg: the unknowns of one node, which are consecutive rows. By default 1, or the "
             "columns of --coordinates."},
    {"coordinates", OPTION_PATH, OPERAND(OPERAND_COORDINATES), .placeholder = "FILE",
     .rival = "near-null",
     .help = "For amg in elasticity: a matrix with each node's 2 or 3 coordinates in a row. They "
             "give the rigid-body modes."},
    {"near-null", OPTION_PATH, OPERAND(OPERAND_NEAR_NULL), .placeholder = "FILE",
     .rival = "coordinates",
     .help = "For amg: a matrix whose columns are vectors that A nearly annihilates. By default a "
             "constant for each of a node's unknowns."},
    {"tolerance", OPTION_POSITIVE, SETTING(tolerance), .on_resume = FIXED, .placeholder = "X",
     .fallback = "1e-8",
     .help = "For the 2-norm of the true residual b - Ax over that of b, both as they stand and "
             "with the system equilibrated."},
    {"max-iterations", OPTION_COUNT, SETTING(max_iterations), .on_resume = INCIDENTAL,
     .placeholder = "N",
     .help = "By default ten times the rows, and at least 1,000. A run that ends here goes on with "
             "--resume and a larger number."},
    {"seed", OPTION_COUNT, SETTING(seed), .on_resume = FIXED, .placeholder = "N", .fallback = "1",
     .help = "Of random:MxN, whose entries are standard normal."},
    {0},
};

OptionGroup solve_options(SolveSettings *settings)
{
    return (OptionGroup){"The system", OPTIONS, settings};
}
