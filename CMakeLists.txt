cmake_minimum_required(VERSION 3.20)
project(slabwise VERSION 0.1.0 LANGUAGES C)

set(SLABWISE_CUDA AUTO CACHE STRING "Build the GPU back end: AUTO, ON or OFF")
set(SLABWISE_NCCL AUTO CACHE STRING "Build the NCCL transport: AUTO, ON or OFF")
set(SLABWISE_SANITIZE "" CACHE STRING "Sanitizers for the C code, such as address,undefined")
option(SLABWISE_TESTS "Build the unit tests; needs cmocka" OFF)
option(SLABWISE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_compile_definitions(_GNU_SOURCE SLABWISE_VERSION="${PROJECT_VERSION}")

# No silent fusing of multiplies and adds: a formula must round alike wherever it is inlined.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# A formula that calls a host function, as fmin(x, 2) does in C++, would be miscompiled for the GPU.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--diag-error=20013,20015>")
if(SLABWISE_WERROR)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

if(SLABWISE_SANITIZE)
  set(sanitizers -fsanitize=${SLABWISE_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-g1;-fno-omit-frame-pointer>")
  add_link_options(${sanitizers})
endif()

add_layer(base src/base)
target_link_libraries(base PUBLIC m Threads::Threads PRIVATE OpenMP::OpenMP_C)

add_layer(device src/device ON base WITHOUT cuda_absent.c)
target_link_libraries(device PUBLIC hwloc)
if(HAVE_CUDA)
  target_link_libraries(device PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  target_sources(device PRIVATE src/device/cuda_absent.c)
endif()

include(cmake/Kernels.cmake)

add_layer(comm src/comm ON peer_kernels WITHOUT transport_nccl.c)
target_link_libraries(comm PRIVATE MPI::MPI_C)
if(HAVE_NCCL)
  target_sources(comm PRIVATE src/comm/transport_nccl.c)
  target_compile_definitions(comm PRIVATE SLABWISE_NCCL)
  target_link_libraries(comm PRIVATE nccl CUDA::cudart_static)
endif()

add_layer(runtime src/runtime ON comm common_kernels)
add_layer(nbody src/nbody ON runtime direct_kernels fmm_kernels integrate_kernels treepm_kernels)
target_link_libraries(nbody PRIVATE xxhash OpenMP::OpenMP_C)
add_layer(dense src/dense ON runtime dense_kernels)
add_layer(sparse src/sparse ON runtime sparse_kernels multigrid_kernels)
target_link_libraries(sparse PRIVATE OpenMP::OpenMP_C)

add_layer(io src/io ON nbody dense sparse WITHOUT text/utf16.c)
# Without the libraries' include paths, on which conda's iconv.h would hide the C library's.
add_library(utf16 OBJECT src/io/text/utf16.c)
target_include_directories(utf16 PRIVATE ${PROJECT_BINARY_DIR}/layers/io)
target_sources(io PRIVATE $<TARGET_OBJECTS:utf16>)
target_link_libraries(io PUBLIC jansson xxhash
                         PRIVATE hdf5_parallel MPI::MPI_C OpenMP::OpenMP_C ZLIB::ZLIB zip
                                 ${CMAKE_DL_LIBS})

add_layer(driver src/driver OWNS_PROCESS ON io)
target_link_libraries(driver PRIVATE MPI::MPI_C OpenMP::OpenMP_C rt ${CMAKE_DL_LIBS})

add_layer(cli src/cli OWNS_PROCESS ON driver WITHOUT main.c preflight.c)
add_bench_kernels(cli)
target_link_libraries(cli PRIVATE openblas fftw3f zip)
include(cmake/Commit.cmake)

add_executable(slabwise src/cli/main.c src/cli/preflight.c)
target_link_libraries(slabwise PRIVATE cli)
include(cmake/Install.cmake)

if(SLABWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
