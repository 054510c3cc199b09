# add_layer(NAME FOLDER [ON LOWER ...] SOURCES ...)
#
# A static library whose headers are included as "NAME/header.h". Its include path holds a link to
# its own folder and nothing else, so a layer cannot include one above it.
function(add_layer name folder)
  cmake_parse_arguments(layer "" "" "ON;SOURCES" ${ARGN})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${name} SYMBOLIC)

  list(TRANSFORM layer_SOURCES PREPEND ${folder}/)
  add_library(${name} STATIC ${layer_SOURCES})
  target_include_directories(${name} PUBLIC ${view})
  if(layer_ON)
    target_link_libraries(${name} PUBLIC ${layer_ON})
  endif()
endfunction()
