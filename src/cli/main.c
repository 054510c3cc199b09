#include "cli/command.h"
#include "cli/version.h"
#include "driver/environment.h"
#include "driver/process.h"
#include "driver/signals.h"
#include "io/text/spelling.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const Command *const COMMANDS[] = {&NBODY_COMMAND,   &MATMUL_COMMAND, &SOLVE_COMMAND,
                                          &INSPECT_COMMAND, &DOCTOR_COMMAND, &BENCH_COMMAND};

static void print_overview(void)
{
    puts("slabwise: N-body simulations, matrix products and sparse solves on many GPUs,\n"
         "with the same bits on any number of them\n\n"
         "Usage: [mpirun -np RANKS] slabwise COMMAND [OPTIONS]\n");
    for (int c = 0; c < COUNT_OF(COMMANDS); c++) {
        printf("  %-9s %s\n", COMMANDS[c]->name, COMMANDS[c]->purpose);
    }
    puts("\n  COMMAND --help   the command's options\n"
         "  --reference      all options, as Markdown\n"
         "  --version        the version, the commit and the libraries");
}

static Status print_help(const Command *command)
{
    void *settings;
    TRY(host_allocate(1, command->settings_bytes, &settings));
    Options options = command->options(settings);
    printf("%s\n\nUsage: slabwise %s %s\n", command->purpose, command->name, command->usage);
    for (int g = 0; g < OPTION_GROUP_LIMIT && options.groups[g].table; g++) {
        options_print_help(&options.groups[g], stdout);
    }
    free(settings);
    return OK;
}

/* The first of the commands before `end` that has this table of options; else `end`. */
static int first_with_table(const Options *of_each, int end, const Option *table)
{
    for (int c = 0; c < end; c++) {
        for (int g = 0; g < OPTION_GROUP_LIMIT; g++) {
            if (of_each[c].groups[g].table == table) {
                return c;
            }
        }
    }
    return end;
}

/* A group of options that several commands share is listed under the first. */
static Status print_reference(void)
{
    puts("# Options\n\nThis page is the output of `slabwise --reference`. [Running](running.md) "
         "describes run files\nand the forms of values.");
    Options of_each[COUNT_OF(COMMANDS)];
    for (int c = 0; c < COUNT_OF(COMMANDS); c++) {
        const Command *command = COMMANDS[c];
        void *settings;
        TRY(host_allocate(1, command->settings_bytes, &settings));
        of_each[c] = command->options(settings);
        printf("\n## %s\n\n%s\n\n    slabwise %s %s\n", command->name, command->purpose,
               command->name, command->usage);
        for (int g = 0; g < OPTION_GROUP_LIMIT && of_each[c].groups[g].table; g++) {
            const OptionGroup *group = &of_each[c].groups[g];
            int first = first_with_table(of_each, c, group->table);
            if (first < c) {
                printf("\n### %s\n\nAs for %s.\n", group->title, COMMANDS[first]->name);
            } else {
                options_print_markdown(group, stdout);
            }
        }
        free(settings);
    }
    return OK;
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static Status run_command(World *world, const Command *command, int argc, char **argv)
{
    for (int a = 0; a < argc; a++) {
        if (asks_for_help(argv[a])) {
            return world->rank == 0 ? print_help(command) : OK;
        }
    }
    void *settings;
    TRY(host_allocate(1, command->settings_bytes, &settings));
    Options options = command->options(settings);
    const char *operand;
    Status status = world_agree(world, options_parse(&options, argc, argv, &operand));
    if (command != &DOCTOR_COMMAND && world_is_scattered(world) && world->launcher.rank == 0) {
        log_warning(&world->log,
                    "%s started %d processes, but each runs alone; if they should be one job, "
                    "'slabwise doctor' says what to do",
                    world->launcher.name, world->launcher.size);
    }
    if (!status) {
        status = command->run(world, settings, &options, operand);
    }
    free(settings);
    return status;
}

static Status dispatch(World *world, int argc, char **argv)
{
    if (argc == 0) {
        return bad_input("no command; try 'slabwise --help'");
    }
    Suggestion suggestion = {.typed = argv[0]};
    for (int c = 0; c < COUNT_OF(COMMANDS); c++) {
        if (strcmp(argv[0], COMMANDS[c]->name) == 0) {
            return run_command(world, COMMANDS[c], argc - 1, argv + 1);
        }
        suggestion_offer(&suggestion, COMMANDS[c]->name);
    }

    bool help = asks_for_help(argv[0]) || strcmp(argv[0], "help") == 0;
    bool version = strcmp(argv[0], "--version") == 0;
    if (!help && !version && strcmp(argv[0], "--reference") != 0) {
        return bad_input("unknown command '%s'; did you mean '%s'?", argv[0], suggestion.nearest);
    }
    if (world->rank != 0) {
        return OK;
    }
    if (help) {
        print_overview();
    } else if (version) {
        version_print();
    } else {
        return print_reference();
    }
    return OK;
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* whole lines, so that launchers do not mix them */
    World world;
    Environment environment = {0};
    Status status = signal_catch(SIGUSR1); /* a request to stop may come while MPI starts */
    status = status_first(status, environment_secure(&environment));
    status = status_first(status, process_start(&argc, &argv, &world));
    if (!status) {
        environment_report(&world.log, &environment);
        status = dispatch(&world, argc - 1, argv + 1);
    }
    if (fflush(stdout) != 0 && !status) {
        status = path_failure("standard output", "write");
    }
    return process_finish(&world, status);
}
