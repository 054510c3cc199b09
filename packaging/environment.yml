# All that the build and the tools need, but CUDA and NCCL. See docs/guides/installing.md.
name: slabwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.20
  - make
  - openmpi=5
  - hdf5=1.14.*=mpi_openmpi*
  - fftw
  - jansson
  - libhwloc
  - libzip
  - openblas
  - xxhash
  - zlib
  - python>=3.10
  - h5py>=3.7
  - matplotlib-base>=3.7
  - numpy>=1.24
  - pillow>=9.1
