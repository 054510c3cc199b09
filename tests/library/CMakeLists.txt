# The numerics as a library: linked without io, driver, cli and HDF5.
add_executable(test_library main.c nbody.c product.c solve.c)
set_target_properties(test_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(test_library PRIVATE ..)
target_link_libraries(test_library PRIVATE nbody dense sparse MPI::MPI_C)

# It also runs the C examples of CONTRIBUTING.md, so that they stay true.
set(guide ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} text)
foreach(example yoshida plain neumann)
  string(REGEX MATCH "/\\* src/[a-z/]*/${example}\\.c.*" rest "${text}")
  string(FIND "${rest}" "```" end)
  string(SUBSTRING "${rest}" 0 ${end} code)
  file(CONFIGURE OUTPUT ${example}.c CONTENT "${code}" @ONLY)
  target_sources(test_library PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${example}.c)
endforeach()
