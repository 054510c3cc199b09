# Unit tests. Whole runs are tested by pytest, which also launches the tests that need several ranks.
import_library(cmocka cmocka.h REQUIRED)

function(add_test_program path)
  get_filename_component(name ${path} NAME)
  add_executable(${name} ${path}.c)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE cli cmocka)
endfunction()

foreach(path base/test_numbers base/test_text cli/test_findings comm/test_binding
             device/test_check device/test_waiting kernels/test_residues kernels/test_sums
             nbody/fmm/test_expansions nbody/test_ring)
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
add_test_program(comm/test_exchange)
add_test_program(comm/test_watch)
add_test_program(io/read_tables)
add_test_program(dense/test_freivalds)
add_test_program(nbody/test_waits)
add_test_program(nbody/fmm/test_tree_waits)
add_test_program(nbody/treepm/test_box_waits)
add_test_program(driver/test_writer_waits)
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
target_sources(${fuzzer} PRIVATE fuzz/hdf5_recipe.c fuzz/parsers.c)
target_include_directories(${fuzzer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(${fuzzer} PRIVATE cli hdf5_parallel MPI::MPI_C)

# The program itself, with GPUs that exist only in its list.
add_executable(slabwise_with_fake_gpus fake_gpus.c ../src/cli/main.c)
target_link_libraries(slabwise_with_fake_gpus PRIVATE cli)
target_link_options(slabwise_with_fake_gpus PRIVATE
  LINKER:--wrap=gpu_list,--wrap=gpu_health,--wrap=device_create)

add_library(faulty_disk MODULE faulty_disk.c)
target_link_libraries(faulty_disk PRIVATE ${CMAKE_DL_LIBS})
