cmake_minimum_required(VERSION 3.18)
project(hamjac VERSION 0.1.0 DESCRIPTION "A parallel solver for Hamilton-Jacobi equations" LANGUAGES C)

option(HAMJAC_WERROR "Treat compiler warnings as errors" OFF)
set(HAMJAC_PETSC PETSc CACHE STRING "PETSc's name for pkg-config: PETSc64 is Debian's with 64-bit indices")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${HAMJAC_WERROR}>:-Werror>)

# A PETSc built from source keeps PETSc.pc under PETSC_DIR/PETSC_ARCH, and often its own MPI and HDF5 too.
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}" "$ENV{PETSC_DIR}")
  set(ENV{PKG_CONFIG_PATH}
      "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}/lib/pkgconfig:$ENV{PETSC_DIR}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET ${HAMJAC_PETSC}>=3.18)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
find_package(MPI REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Set HDF5_ROOT to one that was built with MPI.")
endif()

include(src/base/embed.cmake)
file(GLOB stencil_sources CONFIGURE_DEPENDS solvers/stencils/*.[ch]) # Compiled at run time.
hamjac_embed(src/kernel/embedded.c.in ${PROJECT_BINARY_DIR}/embedded.c "^src/" ${stencil_sources} meshes/view.h
             src/base/sizes.h src/formula/lambert.h src/kernel/functions.h src/kernel/lanes.h src/kernel/tables.h)
file(GLOB problem_files CONFIGURE_DEPENDS problems/*.yaml)
hamjac_embed(src/cli/bundled.c.in ${PROJECT_BINARY_DIR}/bundled.c "^problems/|[.]yaml$" ${problem_files})

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c src/*/*/*.c meshes/*.c solvers/*.c solvers/*/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${command_sources} ${stencil_sources})
list(FILTER command_sources EXCLUDE REGEX "/main[.]c$")

# What a caller of the library needs.
add_library(hamjac_interface INTERFACE)
target_include_directories(hamjac_interface INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(hamjac_interface INTERFACE PkgConfig::PETSC MPI::MPI_C m)

# What the library and its unit tests see, and the command does not.
add_library(hamjac_internals INTERFACE)
target_include_directories(hamjac_internals INTERFACE src .)
target_include_directories(hamjac_internals SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_compile_definitions(hamjac_internals INTERFACE H5Dread_chunk_vers=1) # HDF5 2 gave it another argument.
target_link_libraries(hamjac_internals INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES} PkgConfig::YAML PkgConfig::CAIRO
                      ${CMAKE_DL_LIBS})

add_library(hamjac_objects OBJECT ${library_sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_compile_definitions(hamjac_objects PRIVATE HAMJAC_VERSION="${PROJECT_VERSION}")
target_link_libraries(hamjac_objects PUBLIC hamjac_interface PRIVATE hamjac_internals)

add_library(hamjac SHARED $<TARGET_OBJECTS:hamjac_objects>)
target_link_libraries(hamjac PUBLIC hamjac_interface PRIVATE hamjac_internals)
set_target_properties(hamjac PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The command holds its own copy of the library, so that it runs from wherever it is put.
add_library(hamjac_cli OBJECT ${command_sources} ${PROJECT_BINARY_DIR}/bundled.c)
target_link_libraries(hamjac_cli PUBLIC hamjac_interface)
target_include_directories(hamjac_cli PUBLIC src/cli)
add_executable(hamjac_command src/cli/main.c)
set_target_properties(hamjac_command PROPERTIES OUTPUT_NAME hamjac)
target_link_libraries(hamjac_command PRIVATE hamjac_cli hamjac_objects)

include(run/package/install.cmake)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
option(BUILD_TESTING "Build the unit tests, if cmocka is there" ON)
if(BUILD_TESTING AND CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
