# What `cmake --install` and `cpack` put in place.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})

# A PETSc or HDF5 outside the system's folders must still be found once the build folder is gone.
set_target_properties(hamjac hamjac_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(hamjac INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS hamjac_command)
install(TARGETS hamjac hamjac_interface EXPORT hamjac-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs problems TYPE DOC)
install(PROGRAMS run/job.slurm run/job.pbs DESTINATION ${CMAKE_INSTALL_DOCDIR}/run)

configure_file(${here}/hamjac.1.in hamjac.1.in @ONLY)
add_executable(write_manual ${here}/manual.c)
target_link_libraries(write_manual PRIVATE hamjac_cli hamjac_objects)
add_custom_command(OUTPUT hamjac.1 COMMAND write_manual hamjac.1.in hamjac.1
                   DEPENDS write_manual ${PROJECT_BINARY_DIR}/hamjac.1.in)
add_custom_target(manual ALL DEPENDS hamjac.1)
install(FILES ${PROJECT_BINARY_DIR}/hamjac.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# Both descriptions find the prefix from their own place, so that it may be chosen at install time.
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libs)
configure_file(${here}/hamjac.pc.in hamjac.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hamjac.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hamjac)
write_basic_package_version_file(hamjac-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(${here}/hamjac-config.cmake.in hamjac-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hamjac-config.cmake ${PROJECT_BINARY_DIR}/hamjac-config-version.cmake
        DESTINATION ${package_folder})
install(EXPORT hamjac-targets NAMESPACE hamjac:: DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The hamjac developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # Also runs ldconfig.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, openmpi-bin") # Kernels are compiled on first use.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpetsc-real-dev)
include(CPack)
