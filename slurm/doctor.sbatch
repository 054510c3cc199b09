#!/usr/bin/env bash
# A health check of the nodes. Ask for the layout that your runs will have.
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 slurm/doctor.sbatch --dir /scratch/me
#
#SBATCH --job-name=slabwise-doctor
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --open-mode=append

# Slurm runs a copy of this file, but remembers where it came from.
root=${SLABWISE_HOME:-$(squeue -h -j "${SLURM_JOB_ID:?submit this with sbatch}" -o %o)}
root=${root%%/slurm/doctor.sbatch*}
# shellcheck source=slurm/job.sh
. "$root/slurm/job.sh" || exit 2

launch doctor "$@"
