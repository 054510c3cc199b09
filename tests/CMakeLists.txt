# Unit tests. Whole runs are tested by pytest, which also launches the tests that need several ranks.
import_library(cmocka cmocka.h REQUIRED)

add_library(mpi_leaks OBJECT mpi_leaks.c)
target_link_libraries(mpi_leaks PRIVATE MPI::MPI_C)
if(SLABWISE_SANITIZE MATCHES "address")
  link_libraries(mpi_leaks)
  target_sources(slabwise PRIVATE $<TARGET_OBJECTS:mpi_leaks>)
endif()

function(add_test_program path)
  get_filename_component(name ${path} NAME)
  add_executable(${name} ${path}.c)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE cli cmocka)
endfunction()

foreach(path base/test_control_groups base/test_numbers base/test_text
             cli/test_findings comm/test_binding
             device/test_check device/test_waiting kernels/test_residues kernels/test_sums
             nbody/fmm/test_expansions nbody/fmm/test_tolerances
             nbody/test_ring runtime/test_memory sparse/test_grid)
  add_test_program(${path})
  get_filename_component(name ${path} NAME)
  add_test(NAME ${path} COMMAND ${name})
endforeach()

# These take a runtime's options, and also run on several ranks.
foreach(path sparse/test_preconditioners sparse/test_spmv)
  add_test_program(${path})
  get_filename_component(name ${path} NAME)
  add_test(NAME ${path} COMMAND ${name} --device cpu)
endforeach()

target_link_options(test_waiting PRIVATE LINKER:--wrap=sched_yield)

add_test_program(comm/test_cancel)
add_test_program(comm/test_fallback)
add_test_program(comm/test_give_up)
add_test_program(comm/test_exchange)
add_test_program(comm/test_many_ranks)
add_test_program(comm/test_race)
add_test_program(runtime/test_replay)
add_test_program(comm/test_watch)
add_test_program(io/read_tables)
add_test_program(dense/test_freivalds)
add_test_program(nbody/test_waits)
add_test_program(nbody/fmm/test_common_parts)
add_test_program(nbody/fmm/test_tree_waits)
add_test_program(nbody/treepm/test_box_waits)
add_test_program(driver/test_writer_waits)
add_test_program(sparse/test_cycle)
add_test_program(sparse/test_halo_waits)

add_subdirectory(library)

# The parsers under libFuzzer where the build is for that, and else under a main of ours.
if(SLABWISE_SANITIZE MATCHES "fuzzer")
  set(fuzzer fuzz_parsers)
  add_executable(${fuzzer})
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
else()
  set(fuzzer replay)
  add_executable(${fuzzer} fuzz/replay.c)
endif()
target_sources(${fuzzer} PRIVATE fuzz/hdf5_recipe.c fuzz/parsers.c fuzz/zip_recipe.c)
target_include_directories(${fuzzer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(${fuzzer} PRIVATE cli hdf5_parallel MPI::MPI_C zip)

# add_copy_of_program(NAME SOURCES ... WRAP ...): the program, with these functions replaced
function(add_copy_of_program name)
  cmake_parse_arguments(copy "" "" "SOURCES;WRAP" ${ARGN})
  add_executable(${name} ${copy_SOURCES} ../src/cli/main.c)
  target_link_libraries(${name} PRIVATE cli MPI::MPI_C)
  list(TRANSFORM copy_WRAP PREPEND LINKER:--wrap=)
  target_link_options(${name} PRIVATE ${copy_WRAP})
endfunction()

add_copy_of_program(slabwise_with_fake_gpus SOURCES fake_gpus.c
  WRAP gpu_list gpu_health gpu_energy device_create device_memory_free)
add_copy_of_program(slabwise_with_faulty_peer SOURCES comm/faulty_peer.c
  WRAP placement_choose comm_probe peer_kernels)
add_copy_of_program(slabwise_with_scarce_memory SOURCES scarce_memory.c
  WRAP device_allocate host_memory_available)
add_copy_of_program(slabwise_with_leak SOURCES planted_leak.c WRAP free MPI_Comm_free)
add_copy_of_program(resident SOURCES resident.c WRAP main MPI_Init_thread MPI_Finalize)
add_copy_of_program(resident_with_leak SOURCES resident.c planted_leak.c
  WRAP main MPI_Init_thread MPI_Finalize free MPI_Comm_free)

add_library(faulty_disk MODULE faulty_disk.c)
target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
add_library(fast_clock MODULE fast_clock.c)
add_library(mock_ucx MODULE mock_ucx.c)
add_library(mock_lustre MODULE mock_lustre.c)
set_target_properties(mock_lustre PROPERTIES OUTPUT_NAME lustreapi SUFFIX .so.1)
