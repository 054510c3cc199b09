from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Slabwise(CMakePackage, CudaPackage):
    """N-body simulations, matrix products and sparse solves on many GPUs, with the same bits on
    any number of them."""

    git = f"file://{Path(__file__).resolve().parents[5]}"  # the clone that holds this recipe

    version("main", branch="main")

    variant("nccl", default=True, when="+cuda", description="Build the NCCL transport")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.20:", type="build")

    depends_on("mpi@3:", type=("build", "link", "run"))
    depends_on("hdf5@1.10: +mpi")
    depends_on("hwloc")
    depends_on("openblas threads=openmp")
    depends_on("fftw@3 precision=float")
    depends_on("jansson@2.11:")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("libzip@1.3.2:")
    depends_on("cuda@11.8:", when="+cuda")
    depends_on("nccl", when="+nccl")

    # For slabwise-plot and slabwise-scale.
    depends_on("python@3.10:", type="run")
    depends_on("py-h5py@3.7:", type="run")
    depends_on("py-matplotlib@3.7:", type="run")
    depends_on("py-numpy@1.24:", type="run")
    depends_on("py-pillow@9.1:", type="run")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=90")
    for arch in CudaPackage.cuda_arch_values:
        if arch.isdigit() and int(arch) < 75:
            conflicts(f"cuda_arch={arch}", when="+cuda", msg="slabwise needs Turing or later")
        else:
            depends_on(f"nccl cuda_arch={arch}", when=f"+nccl cuda_arch={arch}")

    def cmake_args(self) -> "list[str]":  # in quotes for Python 3.6, on which Spack runs
        arguments = [
            self.define_from_variant("SLABWISE_CUDA", "cuda"),
            self.define("SLABWISE_NCCL", self.spec.satisfies("+nccl")),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("HDF5_ROOT", self.spec["hdf5"].prefix),
        ]
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
