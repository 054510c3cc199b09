/* libFuzzer's entry to each parser of slabwise; `--parser=NAME` picks one. Whatever the bytes, a
 * parser must take them, or refuse them as bad input. */
#include "fuzz/parsers.h"
#include "base/decimal.h"
#include "cli/command.h"
#include "driver/folder.h"
#include "driver/process.h"
#include "driver/series.h"
#include "fuzz/hdf5_recipe.h"
#include "fuzz/zip_recipe.h"
#include "io/archive.h"
#include "io/bodies/body_survey.h"
#include "io/bodies/power.h"
#include "io/matrices/matrix_file.h"
#include "io/matrices/matrix_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 16, MOST_READ = 1 << 16 };

/* The working folder is a scratch one. This is the first file of a set, and the second too. */
static const char FILE_NAME[] = "input.0";

static World world;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "broken: %s\n", what);
        abort();
    }
}

/* Returns whether the input was taken. */
static bool judge(Status status)
{
    require(!status || status->code == EXIT_BAD_INPUT, status ? status->message : "");
    require(!status || *status->message, "a refusal names its cause");
    status_free(status);
    return !status;
}

static void save(const char *name, const char *text, size_t bytes)
{
    FILE *file = fopen(name, "wb");
    require(file && fwrite(text, 1, bytes, file) == bytes && fclose(file) == 0, name);
}

static bool read_types(int types)
{
    BodyFile file;
    BodySurvey survey;
    double radius;
    Status status =
        body_file_open(&world, FILE_NAME, &(BodyReading){.units = -1, .types = types}, &file);
    if (!status && file.header.count <= MOST_READ) {
        status = body_survey_file(&world, &file, file.header.box, &survey);
        require(status || survey.mass >= 0, "the mass is a number, and not negative");
    }
    status = status ? status : body_survey_radius(&file, &radius);
    body_file_close(&file);
    return judge(status);
}

static bool read_bodies(void)
{
    read_types(1 << 1 | 1 << 4);
    return read_types(0);
}

static Status check_run(void *context, MatrixRun run)
{
    const MatrixFile *file = context;
    require(run.row >= 0 && run.row < file->rows && run.column >= 0 && run.column < file->columns,
            "an entry lies within the matrix");
    return OK;
}

static bool read_matrix(void)
{
    MatrixFile file;
    int64_t nonzeros = 0;
    Status status = matrix_file_open(&world, FILE_NAME, &(TableOptions){0}, &file);
    if (!status && (file.format != &H5_MATRIX_FORMAT || file.rows * file.columns <= MOST_READ)) {
        status = matrix_file_count(&world, &file, PRECISION_SINGLE, &nonzeros);
        require(status || (double)nonzeros <= (double)file.rows * (double)file.columns,
                "the nonzeros fit in the matrix");
    }
    if (!status && file.is_sparse) {
        status = matrix_file_deal(&world, &file, check_run, &file);
    }
    if (!status && file.rows <= MOST_READ && file.columns <= MOST_READ &&
        file.rows * file.columns <= MOST_READ) {
        MatrixBlock block = {PRECISION_DOUBLE, file.rows,
                             file.columns,     {{0, file.rows}, {0, file.columns}},
                             file.columns,     NULL};
        status = host_allocate(file.rows * file.columns, sizeof(double), &block.data);
        status = status ? status : matrix_file_read(&world, &file, &block);
        free(block.data);
    }
    matrix_file_close(&file);
    return judge(status);
}

static bool try_bodies(char *text, size_t bytes)
{
    save(FILE_NAME, text, bytes);
    return read_bodies();
}

static bool try_matrix(char *text, size_t bytes)
{
    save(FILE_NAME, text, bytes);
    return read_matrix();
}

/* An archive as it is, or a recipe for one. */
static bool try_npz(char *text, size_t bytes)
{
    if (archive_recognise((const unsigned char *)text, bytes)) {
        return try_matrix(text, bytes);
    }
    return zip_recipe_write(FILE_NAME, text, bytes) && read_matrix();
}

static bool try_sparse_hdf5(char *text, size_t bytes)
{
    (void)bytes;
    require(hdf5_recipe_write(FILE_NAME, text), "the HDF5 file is written");
    return read_matrix();
}

static bool try_hdf5(char *text, size_t bytes)
{
    (void)bytes;
    require(hdf5_recipe_write(FILE_NAME, text), "the HDF5 file is written");
    bool has_bodies = read_bodies();
    return read_matrix() || has_bodies;
}

static bool try_power(char *text, size_t bytes)
{
    save(FILE_NAME, text, bytes);
    Power power;
    bool is_taken = judge(power_read(FILE_NAME, &power));
    for (int64_t row = 1; is_taken && row < power.table.count; row++) {
        require(power.table.rows[row].wave > power.table.rows[row - 1].wave, "k rises");
    }
    free(power.table.rows);
    return is_taken;
}

/* Returns the settings as a run file, which the caller frees; NULL if they are refused. */
static char *resolve(const Command *command, int count, char **words, bool takes_run_file)
{
    void *settings = calloc(1, command->settings_bytes);
    Options options = command->options(settings);
    options.takes_run_file &= takes_run_file;
    const char *operand;
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    require(settings && out, "there is memory");
    fputs("# As in run.ini, a heading fills the first bytes, by which text is recognised.\n", out);
    Status status = options_parse(&options, count, words, &operand);
    bool is_taken = judge(status ? status : options_write(&options, false, out));
    fclose(out);
    free(settings);
    if (!is_taken) {
        free(text);
    }
    return is_taken ? text : NULL;
}

static char *resolve_file(const Command *command, const char *text, size_t bytes)
{
    save("run.ini", text, bytes);
    return resolve(command, 2, (char *[]){"--config", "run.ini"}, true);
}

/* Frees the text. */
static bool reads_back(const Command *command, char *written)
{
    if (!written) {
        return false;
    }
    char *again = resolve_file(command, written, strlen(written));
    if (!again || strcmp(again, written) != 0) {
        fprintf(stderr, "%s\n%s\n", written, again ? again : "is refused");
        require(false, "a run file that slabwise wrote reads back");
    }
    free(again);
    free(written);
    return true;
}

static const Command *const COMMANDS[] = {&NBODY_COMMAND, &MATMUL_COMMAND, &SOLVE_COMMAND};

static bool try_run_file(char *text, size_t bytes)
{
    bool is_taken = false;
    for (int c = 0; c < COUNT_OF(COMMANDS); c++) {
        is_taken |= reads_back(COMMANDS[c], resolve_file(COMMANDS[c], text, bytes));
    }
    return is_taken;
}

static void check_number(const char *word)
{
    double value;
    double again;
    int64_t sizes[3];
    if (decimal_parse(word, &value)) {
        again = strtod(word, NULL);
        require(value == again && signbit(value) == signbit(again), "strtod finds the same");
    }
    if (parse_real(word, &value) && isfinite(value)) {
        require(parse_real(format_real(value).text, &again) && again == value, "a real reads back");
    }
    if (matrix_name_sizes(word, POISSON_PREFIX, 3, SPARSE_ROW_LIMIT, sizes)) {
        require(sizes[0] > 0 && sizes[1] > 0 && sizes[2] <= SPARSE_ROW_LIMIT, "sizes are in range");
    }
}

/* A command line, with a zero after each word. */
static bool try_words(char *text, size_t bytes)
{
    char *words[MOST_WORDS];
    int count = 0;
    for (char *word = text; word < text + bytes && count < MOST_WORDS; word += strlen(word) + 1) {
        check_number(word);
        words[count++] = word;
    }
    bool is_taken = false;
    for (int c = 0; c < COUNT_OF(COMMANDS); c++) {
        is_taken |= reads_back(COMMANDS[c], resolve(COMMANDS[c], count, words, false));
    }
    return is_taken;
}

/* What a resumed run finds of its diagnostics.csv. */
static bool try_series(char *text, size_t bytes)
{
    save(DIAGNOSTICS_NAME, text, bytes);
    Series series = {0};
    OutputTarget target = {.folder = ".", .replanned = true};
    require(judge(series_open(&world.log, &target, "step,x", 2, &series)), "the table goes on");
    series_close(&series);
    remove(SET_ASIDE_NAME "/" DIAGNOSTICS_NAME);
    return path_starts_with(DIAGNOSTICS_NAME, "step,x\n0,");
}

static const struct {
    const char *name;
    bool (*try)(char *text, size_t bytes);
} PARSERS[] = {
    {"text", try_bodies},   {"gadget", try_bodies},
    {"tipsy", try_bodies},  {"hdf5", try_hdf5},
    {"csv", try_matrix},    {"market", try_matrix},
    {"npy", try_matrix},    {"power", try_power},
    {"words", try_words},   {"run-file", try_run_file},
    {"series", try_series}, {"npz", try_npz},
    {"petsc", try_matrix},  {"sparse-hdf5", try_sparse_hdf5},
};

static int chosen = -1;

/* NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, cert-dcl*) */
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char option[] = "--parser=";
    for (int a = 1; a < *argc; a++) {
        for (int p = 0; p < COUNT_OF(PARSERS); p++) {
            if (strncmp((*argv)[a], option, strlen(option)) == 0 &&
                strcmp((*argv)[a] + strlen(option), PARSERS[p].name) == 0) {
                chosen = p;
            }
        }
    }
    require(chosen >= 0, "--parser names a parser");
    remove("input.1");
    require(symlink(FILE_NAME, "input.1") == 0, "the working folder can be written");

    /* MPI never frees what it starts with. */
    if (__lsan_disable) {
        __lsan_disable();
    }
    require(!process_start(argc, argv, &world), "MPI starts");
    if (__lsan_enable) {
        __lsan_enable();
    }
    world.log.speaks = false;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    parsers_try(data, bytes);
    return 0;
}
/* NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, cert-dcl*) */

bool parsers_try(const uint8_t *data, size_t bytes)
{
    char *text = calloc(bytes + 1, 1);
    require(text != NULL, "there is memory");
    bool is_taken = PARSERS[chosen].try(memcpy(text, data, bytes), bytes);
    free(text);
    return is_taken;
}

int parsers_finish(void)
{
    return process_finish(&world, OK);
}
