# shellcheck shell=bash disable=SC2034
# What differs between sites. Edit this file, or name a copy of it in $SLABWISE_SITE.
# Give the account and the partition to sbatch, or set SBATCH_ACCOUNT and SBATCH_PARTITION.

# The modules that slabwise was built with:
# module load gcc cuda openmpi hdf5 nccl

# The command that starts the ranks.
libraries=$(ldd "${program:?}" 2>&1)
if [[ $libraries =~ libmpi(ch)?_(gnu|cray|nvidia|intel|amd|aocc)|/cray/[^[:space:]]*/libmpi ]]; then
    launcher=(srun --kill-on-bad-exit=1) # Cray's MPI needs the site's own plugin, which is the default
elif [[ $libraries =~ libmpi(ch)?\.so\.12 && $libraries != *libpmix* ]]; then # MPICH and its kin
    launcher=(srun --mpi=pmi2 --kill-on-bad-exit=1)
elif [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then
    launcher=(srun --mpi=pmix --kill-on-bad-exit=1)
else
    launcher=(mpirun --bind-to none)
fi

# How often long.sbatch may start again.
most_requeues=100
