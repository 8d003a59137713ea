cmake_minimum_required(VERSION 3.18)
project(hamjac VERSION 0.1.0 LANGUAGES C)

option(HAMJAC_WERROR "Treat compiler warnings as errors" OFF)
set(HAMJAC_PETSC PETSc CACHE STRING "PETSc's name for pkg-config: PETSc64 is Debian's with 64-bit indices")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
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

include(src/kernel/embed.cmake)
hamjac_embed_kernel_sources(${PROJECT_BINARY_DIR}/kernel_sources.c)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c src/*/*/*.c meshes/*.c solvers/*.c solvers/*/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB stencil_sources solvers/stencils/*.c) # Compiled at run time.
list(REMOVE_ITEM library_sources ${command_sources} ${stencil_sources})

add_library(hamjac ${library_sources} ${PROJECT_BINARY_DIR}/kernel_sources.c)
target_compile_definitions(hamjac PRIVATE HAMJAC_VERSION="${PROJECT_VERSION}")
target_include_directories(hamjac PUBLIC include)
target_link_libraries(hamjac PUBLIC PkgConfig::PETSC MPI::MPI_C m PRIVATE hamjac_internals)

# What the library and its unit tests see, and the command does not.
add_library(hamjac_internals INTERFACE)
target_include_directories(hamjac_internals INTERFACE src .)
target_include_directories(hamjac_internals SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(hamjac_internals INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES} PkgConfig::YAML PkgConfig::CAIRO
                      ${CMAKE_DL_LIBS})

add_executable(hamjac_command ${command_sources})
set_target_properties(hamjac_command PROPERTIES OUTPUT_NAME hamjac)
target_link_libraries(hamjac_command PRIVATE hamjac)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
