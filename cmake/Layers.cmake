# add_layer(NAME FOLDER [OWNS_PROCESS] [ON LOWER ...] [WITHOUT FILE ...])
#
# A static library of the C files in FOLDER and below, whose headers are included by their path
# without "src/". Its include path holds a link to its own folder and nothing else, so a layer can
# include only the layers that it is ON.
#
# Unless it OWNS_PROCESS, the build fails if it could exit, set a timer, catch a signal, change the
# environment, or start or end MPI.
#
# Files named *_cuda.c are left out of a build without CUDA.
function(add_layer name folder)
  cmake_parse_arguments(layer "OWNS_PROCESS" "" "ON;WITHOUT" ${ARGN})
  string(REGEX REPLACE "^src/" "" prefix ${folder})
  set(link ${PROJECT_BINARY_DIR}/layers/${name}/${prefix})
  get_filename_component(parent ${link} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${link} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
  list(TRANSFORM layer_WITHOUT PREPEND ${folder}/)
  list(REMOVE_ITEM sources ${layer_WITHOUT} "")
  if(NOT HAVE_CUDA)
    list(FILTER sources EXCLUDE REGEX "_cuda\\.c$")
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_BINARY_DIR}/layers/${name})
  target_link_libraries(${name} PUBLIC ${layer_ON})
  if(NOT layer_OWNS_PROCESS)
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:${name}>
              -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake)
  endif()
endfunction()
