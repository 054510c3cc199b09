# write_man_page(FILE): packaging/slabwise.1.in, with the options of docs/reference/options.md.
#
# That page is the option tables as `slabwise --reference` prints them, and a test keeps it so.
# Reading it spares the build from starting an MPI program, which a login node may not allow.
function(write_man_page output)
  set(reference ${PROJECT_SOURCE_DIR}/docs/reference/options.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${reference})
  file(READ ${reference} text)
  string(FIND "${text}" "\n## " first_command)
  string(SUBSTRING "${text}" ${first_command} -1 text)

  string(REGEX REPLACE "\n\\| Option [^\n]*\n[-|]+" "" text "${text}")
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "^" "\\(ha" text "${text}")

  set(cell " ([^|\n]*) \\|")
  string(REGEX REPLACE "\n\\| `([^`]*)` \\|${cell}${cell}${cell}"
    "\n.TP\n\\\\fB\\1\\\\fR \\\\fI\\2\\\\fR (default: \\3)\n\\\\&\\4" text "${text}")
  string(REPLACE " (default: )" "" text "${text}")
  string(REPLACE " \\fI\\fR" "" text "${text}")

  string(REGEX REPLACE "\n### ([^\n]*)" "\n.SS \\1" text "${text}")
  string(REGEX REPLACE "\n## ([^\n]*)" "\n.SH slabwise \\1" text "${text}")
  string(REGEX REPLACE "\n    ([^\n]*)" "\n.PP\n\\\\fB\\1\\\\fR" text "${text}")
  string(REPLACE "|" "|\\:" text "${text}") # a long list of choices may break there
  string(REGEX REPLACE "\n+" "\n" text "${text}")
  string(STRIP "${text}" COMMANDS)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/slabwise.1.in ${output} @ONLY)
endfunction()
