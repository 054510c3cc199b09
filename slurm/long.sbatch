#!/usr/bin/env bash
# A run that checkpoints at the time limit or on SIGUSR1, and requeues itself until it is done.
#
#   sbatch --time=4:00:00 --ntasks-per-node=4 --gpus-per-node=4 slurm/long.sbatch nbody big.ini
#
#SBATCH --job-name=slabwise-long
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --open-mode=append
#SBATCH --requeue

# Slurm runs a copy of this file, but remembers where it came from.
root=${SLABWISE_HOME:-$(squeue -h -j "${SLURM_JOB_ID:?submit this with sbatch}" -o %o)}
root=${root%%/slurm/long.sbatch*}
# shellcheck source=slurm/job.sh
. "$root/slurm/job.sh" || exit 2

SLABWISE_LAUNCHER=$(submit_command long.sbatch) launch "$@"
status=$?
requeue_if_stopped
exit "$status"
