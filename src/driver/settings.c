#include "driver/settings.h"

#include <math.h>

#define SETTING(member) .offset = offsetof(RunSettings, member), .of_launch = true

static const Option OPTIONS[] = {
    {"dir", OPTION_PATH, SETTING(dir), .placeholder = "DIR",
     .help = "The run's folder; by default the next free runs/COMMAND-NNN. One that holds a run "
             "is refused without --resume or --overwrite."},
    {"resume", OPTION_FLAG, SETTING(resume),
     .help = "Go on from the checkpoint in --dir, or start if it has none. Options that are left "
             "out are the run's own. A later end extends it; changed physics is refused."},
    {"overwrite", OPTION_FLAG, SETTING(overwrite),
     .help = "Replace an earlier run, and the --output. In the folder, only files that slabwise "
             "wrote are removed."},
    {"requeueable", OPTION_FLAG, SETTING(requeueable),
     .help = "In a Slurm job: the default folder is runs/COMMAND-jobID, and if the job has started "
             "again the run resumes, whatever --overwrite says."},
    {"checkpoint-every", OPTION_INTERVAL, offsetof(RunSettings, checkpoint_every),
     .placeholder = "INTERVAL", .fallback = "30m", .on_resume = INCIDENTAL,
     .help = "A duration, a number of steps such as 100steps, or never. Unless it is never, nbody "
             "also writes a checkpoint at its end, and solve at --max-iterations."},
    {"wall-limit", OPTION_DURATION, SETTING(wall_limit), .placeholder = "DURATION",
     .help = "Write a checkpoint and exit 75 before this much time is over. A Slurm job's time "
             "limit counts too, unless this is never."},
    {"trace", OPTION_PATH, SETTING(trace), .placeholder = "FILE",
     .help = "Write a timeline of every rank and stream, as Chrome trace JSON."},
    {"dry-run", OPTION_FLAG, SETTING(dry_run),
     .help = "Check the input; print the slabs, the memory for each rank and the size of the "
             "output. Nothing is written."},
    {"ranks", OPTION_COUNT, SETTING(ranks), .placeholder = "N", .least = 1,
     .most = MOST_PLANNED_RANKS,
     .help = "With --dry-run: plan for this many ranks. With --device gpu it needs no GPU."},
    {"traffic", OPTION_FLAG, SETTING(traffic),
     .help = "With --dry-run, on one process: count a step's work, messages and bytes, in place of "
             "checking the input. solve then holds a file's whole matrix in memory."},
    {"json", OPTION_FLAG, SETTING(json), .help = "Print the summary as JSON on standard output."},
    {"quiet", OPTION_FLAG, SETTING(quiet), .help = "Show no progress; only warnings and errors."},
    {0},
};

OptionGroup run_options(RunSettings *settings)
{
    return (OptionGroup){"The run", OPTIONS, settings};
}

Status run_settings_check(const RunSettings *settings, int ranks)
{
    if (settings->ranks >= 0 && !settings->dry_run) {
        return bad_input("--ranks goes with --dry-run; a run has as many ranks as mpirun or srun "
                         "starts");
    }
    if (settings->traffic && (!settings->dry_run || ranks > 1)) {
        return bad_input("--traffic goes with --dry-run, on one process; --ranks plans for more");
    }
    if (settings->resume && !*settings->dir) {
        return bad_input("--resume needs --dir, the folder of the run");
    }
    if (settings->resume && settings->overwrite) {
        return bad_input("give --resume or --overwrite, not both");
    }
    return OK;
}

bool run_keeps_checkpoints(const RunSettings *settings)
{
    return settings->checkpoint_every.steps > 0 || isfinite(settings->checkpoint_every.seconds);
}
