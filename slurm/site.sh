# shellcheck shell=bash disable=SC2034
# What differs between sites. Edit this file, or name a copy of it in $SLABWISE_SITE.
# Give the account and the partition to sbatch, or set SBATCH_ACCOUNT and SBATCH_PARTITION.

# The modules that slabwise was built with:
# module load gcc cuda openmpi hdf5 nccl

# The command that starts the ranks. MPICH and Cray's MPI want srun --mpi=pmi2, or plain srun.
if [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then
    launcher=(srun --mpi=pmix --kill-on-bad-exit=1)
else
    launcher=(mpirun --bind-to none)
fi

# How often long.sbatch may start again.
most_requeues=100
