# Finds the libraries, and sets HAVE_CUDA and HAVE_NCCL.

# Makes a target of a library that has no CMake package on every system.
function(import_library name header required)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ARGN}
    PATH_SUFFIXES include ${name} include/${name} ${required})
  find_library(${name}_LIBRARY ${name} HINTS ${ARGN} PATH_SUFFIXES lib lib64 ${required})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(MPI 3.0 REQUIRED COMPONENTS C)

# FindHDF5 has h5pcc compile a file in the build folder, and h5pcc splits that path at its spaces.
if(PROJECT_BINARY_DIR MATCHES " ")
  find_program(HDF5_C_COMPILER_EXECUTABLE h5pcc HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES bin)
  if(HDF5_C_COMPILER_EXECUTABLE)
    configure_file(cmake/h5pcc.in h5pcc @ONLY)
    set(HDF5_C_COMPILER_EXECUTABLE ${PROJECT_BINARY_DIR}/h5pcc)
  endif()
endif()
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Point HDF5_ROOT at one that "
                      "was built with this MPI.")
endif()
add_library(hdf5_parallel INTERFACE IMPORTED)
target_include_directories(hdf5_parallel INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(hdf5_parallel INTERFACE ${HDF5_LIBRARIES})

# A process loads only one hwloc, so take MPI's own where it has one.
import_library(hwloc hwloc.h REQUIRED ${MPI_C_HEADER_DIR}/..)
import_library(jansson jansson.h REQUIRED)
import_library(xxhash xxhash.h REQUIRED)
import_library(openblas openblas_config.h REQUIRED)
import_library(fftw3f fftw3.h REQUIRED)
import_library(zip zip.h REQUIRED)
find_package(ZLIB REQUIRED)

set(HAVE_CUDA OFF)
set(HAVE_NCCL OFF)
if(SLABWISE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(HAVE_CUDA ON)
  elseif(NOT SLABWISE_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "SLABWISE_CUDA is ON, but nvcc was not found. Put it on the PATH.")
  endif()
endif()

if(HAVE_CUDA)
  # Machine code for Ampere, Ada and Hopper, and PTX from which a driver builds the rest.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90-real" CACHE STRING "")
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit 11.8 REQUIRED)

  if(SLABWISE_NCCL)
    import_library(nccl nccl.h "" ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME}
                   ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..)
    if(TARGET nccl)
      set(HAVE_NCCL ON)
    endif()
  endif()
endif()
if(SLABWISE_NCCL AND NOT SLABWISE_NCCL STREQUAL AUTO AND NOT HAVE_NCCL)
  message(FATAL_ERROR "SLABWISE_NCCL is ON, but CUDA or NCCL was not found. Set NCCL_ROOT.")
endif()

message(STATUS "slabwise: CUDA ${HAVE_CUDA}, NCCL ${HAVE_NCCL}")
