# find_package(hamjac) gives the target hamjac::hamjac, which brings in the PETSc and the MPI that it was built with.
include(CMakeFindDependencyMacro)
find_dependency(MPI COMPONENTS C)
include("${CMAKE_CURRENT_LIST_DIR}/hamjac-targets.cmake")
