# Fails if a layer's library calls what only the owner of the process may.
# cmake -DNM=nm -DLIBRARY=FILE -P CheckLayer.cmake
set(forbidden
  exit _exit _Exit quick_exit abort MPI_Abort MPI_Init MPI_Init_thread MPI_Finalize
  alarm setitimer timer_create signal sigaction
  setenv unsetenv putenv
  ompi_mpi_comm_world)

execute_process(COMMAND ${NM} -uA ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
list(JOIN forbidden "|" pattern)
# Only objects from C count: nvcc gives each device function a host stub that exits, and is never called.
if(symbols MATCHES "([^:]*\\.c)\\.o: +U (${pattern})\n")
  file(REMOVE ${LIBRARY})
  message(FATAL_ERROR "${CMAKE_MATCH_1} uses ${CMAKE_MATCH_2}, which only the driver may")
endif()
