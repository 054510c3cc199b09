# A layer for each subject's kernels. Some files are compiled several times: for each precision, and
# on the CPU for each instruction set. The program picks among those at run time, so no flag names
# the build host.

function(use_kernel_libraries layer)
  target_link_libraries(${layer} PRIVATE OpenMP::OpenMP_C)
  if(HAVE_CUDA)
    target_compile_definitions(${layer} PRIVATE SLABWISE_CUDA)
    target_link_libraries(${layer} PRIVATE CUDA::cudart_static)
  endif()
endfunction()

function(add_kernel_layer subject)
  add_layer(${subject}_kernels kernels/${subject} ON ${ARGN})
  use_kernel_libraries(${subject}_kernels)
endfunction()

# Gives a layer one compilation of a file, in place of the ordinary one.
function(add_variant layer source suffix)
  cmake_parse_arguments(variant "" "" "DEFINE;FLAGS" ${ARGN})
  get_target_property(sources ${layer} SOURCES)
  list(REMOVE_ITEM sources ${source})
  get_filename_component(name ${source} NAME_WE)
  set(name ${name}${suffix})
  set_target_properties(${layer} PROPERTIES SOURCES "${sources};$<TARGET_OBJECTS:${name}>")

  add_library(${name} OBJECT ${source})
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:${layer},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE ${variant_DEFINE})
  target_compile_options(${name} PRIVATE ${variant_FLAGS})
  if(source MATCHES "\\.c$")
    target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
  endif()
  if(SLABWISE_SANITIZE MATCHES "fuzzer")
    # No parser calls these, and clang would take many minutes to instrument the unrolled ones.
    target_compile_options(${name} PRIVATE -fno-sanitize=all -O0)
  endif()
endfunction()

# add_simd_variants(LAYER SOURCE BITS [FLAG ...])
function(add_simd_variants layer source bits)
  set(real DEFINE REAL_BITS=${bits})
  add_variant(${layer} ${source} _plain_${bits} ${real} VECTOR_BYTES=16 FLAGS ${ARGN})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_variant(${layer} ${source} _avx2_${bits} ${real} VECTOR_BYTES=32 FLAGS -mavx2 -mfma ${ARGN})
    add_variant(${layer} ${source} _avx512_${bits} ${real} VECTOR_BYTES=64
      FLAGS -mavx512f -mfma ${ARGN})
  endif()
endfunction()

# add_precision_variants(LAYER SOURCE [FLAG ...])
function(add_precision_variants layer source)
  if(HAVE_CUDA OR source MATCHES "\\.c$")
    foreach(bits 32 64)
      add_variant(${layer} ${source} _${bits} DEFINE REAL_BITS=${bits} FLAGS ${ARGN})
    endforeach()
  endif()
endfunction()

# add_cuda(LAYER SOURCE ... FLAGS FLAG ...)
function(add_cuda layer)
  cmake_parse_arguments(cuda "" "" "FLAGS" ${ARGN})
  if(HAVE_CUDA)
    foreach(source ${cuda_UNPARSED_ARGUMENTS})
      add_variant(${layer} ${source} "" FLAGS ${cuda_FLAGS})
    endforeach()
  endif()
endfunction()

add_kernel_layer(common device)
add_cuda(common_kernels kernels/common/stopwatch_cuda.cu)
if(HAVE_CUDA)
  target_compile_definitions(common_kernels PRIVATE
    SLABWISE_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(common_kernels PRIVATE ${CMAKE_DL_LIBS})
endif()

add_kernel_layer(peer common_kernels)
add_cuda(peer_kernels kernels/peer/peer_cuda.cu)

add_kernel_layer(external common_kernels)
file(GLOB terms CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} kernels/external/terms/*.h)
list(TRANSFORM terms REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" terms ${terms})
file(CONFIGURE OUTPUT layers/external_kernels/external_terms.h CONTENT "${terms}")

add_kernel_layer(particles external_kernels)
add_cuda(particles_kernels kernels/particles/invariants_cuda.cu kernels/particles/particles_cuda.cu
  kernels/particles/active_cuda.cu kernels/particles/box_sort_cuda.cu kernels/particles/sort_cuda.cu
  kernels/particles/input_order_cuda.cu
  FLAGS -fmad=false)

add_kernel_layer(direct particles_kernels)
add_simd_variants(direct_kernels kernels/direct/pairs_cpu.c 32)
add_simd_variants(direct_kernels kernels/direct/pairs_cpu.c 64)
add_simd_variants(direct_kernels kernels/direct/one_sided_cpu.c 64)
add_precision_variants(direct_kernels kernels/direct/pairs_cuda.cu -fmad=false)
add_cuda(direct_kernels kernels/direct/direct_cuda.cu FLAGS -fmad=false)

add_kernel_layer(integrate direct_kernels)
add_simd_variants(integrate_kernels kernels/integrate/hermite_pairs_cpu.c 64)
add_simd_variants(integrate_kernels kernels/integrate/radau_cpu.c 64)
add_cuda(integrate_kernels kernels/integrate/hermite_cuda.cu
  kernels/integrate/hermite_pairs_cuda.cu kernels/integrate/massless_cuda.cu
  FLAGS -fmad=false)

# The walks may fuse multiplies and adds: one piece of machine code makes each term, whichever rank
# has the source.
add_kernel_layer(fmm particles_kernels)
add_simd_variants(fmm_kernels kernels/fmm/walk_cpu.c 32 -ffp-contract=fast)
add_cuda(fmm_kernels kernels/fmm/walk_cuda.cu FLAGS -prec-div=false)
add_cuda(fmm_kernels kernels/fmm/fmm_cuda.cu kernels/fmm/few_cuda.cu FLAGS -fmad=false)

add_kernel_layer(treepm particles_kernels)
target_link_libraries(treepm_kernels PRIVATE fftw3f)
add_simd_variants(treepm_kernels kernels/treepm/short_range_cpu.c 32)
add_cuda(treepm_kernels kernels/treepm/short_range_cuda.cu FLAGS -fmad=false -ftz=true)
add_cuda(treepm_kernels kernels/treepm/cells_cuda.cu kernels/treepm/mesh_cuda.cu
  kernels/treepm/modes_cuda.cu FLAGS -fmad=false)

add_kernel_layer(dense common_kernels)
target_link_libraries(dense_kernels PRIVATE openblas)
foreach(file matrix ozaki)
  add_precision_variants(dense_kernels kernels/dense/${file}_cpu.c)
  add_precision_variants(dense_kernels kernels/dense/${file}_cuda.cu -fmad=false)
endforeach()

# A loop of only a few instructions is up to a third slower if it crosses a cache line.
set(align_loops -falign-functions=64 -falign-loops=64)

add_kernel_layer(sparse common_kernels)
target_compile_options(sparse_kernels PRIVATE ${align_loops})
add_cuda(sparse_kernels kernels/sparse/krylov_cuda.cu kernels/sparse/layout_cuda.cu
  kernels/sparse/spmv_cuda.cu FLAGS -fmad=false)

add_kernel_layer(multigrid common_kernels)
target_compile_options(multigrid_kernels PRIVATE ${align_loops})
add_cuda(multigrid_kernels kernels/multigrid/cycle_cuda.cu kernels/multigrid/setup_cuda.cu
  FLAGS -fmad=false)

# The benchmarks' baselines and lessons, which the commands' layer holds.
function(add_bench_kernels layer)
  set(bench src/cli/bench)
  use_kernel_libraries(${layer})
  add_precision_variants(${layer} ${bench}/baselines/textbook_cpu.c -O3)
  add_simd_variants(${layer} ${bench}/baselines/peak_cpu.c 32)
  add_simd_variants(${layer} ${bench}/baselines/peak_cpu.c 64)
  add_precision_variants(${layer} ${bench}/baselines/baselines_cuda.cu -ftz=true)
  add_simd_variants(${layer} ${bench}/lessons/lessons_cpu.c 32 -fno-tree-vectorize ${align_loops})
  add_cuda(${layer} ${bench}/lessons/lessons_cuda.cu FLAGS -ftz=true)
endfunction()
