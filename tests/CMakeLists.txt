# Each unit/test_*.c is a cmocka program. One that starts PETSc or MPI runs on 1 and on 3 ranks.
set(test_environment
    HAMJAC_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernels
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

function(hamjac_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 120)
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS test_sources)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_compile_definitions(${program} PRIVATE HAMJAC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${program} PRIVATE hamjac_objects hamjac_internals PkgConfig::CMOCKA)

  file(STRINGS ${source} uses_mpi REGEX "PetscInitialize|MPI_Init|_COMM_WORLD")
  if(uses_mpi)
    foreach(ranks 1 3)
      hamjac_add_test(${program}_on_${ranks} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                      $<TARGET_FILE:${program}>)
    endforeach()
  else()
    hamjac_add_test(${program} ${program})
  endif()
endforeach()

target_link_options(test_memory PRIVATE LINKER:--wrap=HjAllocate,--wrap=HjResize)

# This links only if the command needs nothing but what the shared library exports, which is its public header.
add_executable(command_on_public_interface ../src/cli/main.c)
target_link_libraries(command_on_public_interface PRIVATE hamjac_cli hamjac)

add_executable(sweep ../docs/sweep/sweep.c)
target_link_libraries(sweep PRIVATE hamjac)
