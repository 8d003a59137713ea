# The sources that kernels are compiled from at run time, built into the library (see sources.h).
# Included, this file offers the function below. The build then runs it as a script to write the C file.

function(hamjac_embed_kernel_sources output)
  get_filename_component(top "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." ABSOLUTE)
  file(GLOB sources CONFIGURE_DEPENDS "${top}/solvers/stencils/*.[ch]")
  list(APPEND sources "${top}/meshes/view.h")
  foreach(header base/sizes.h formula/lambert.h kernel/functions.h kernel/lanes.h kernel/tables.h)
    list(APPEND sources "${top}/src/${header}")
  endforeach()
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DTOP=${top}" "-DSOURCES=${sources}" "-DCOMPILER=${CMAKE_C_COMPILER}"
            "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${sources} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding the kernel sources"
    VERBATIM)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(source IN LISTS SOURCES)
    file(RELATIVE_PATH name "${TOP}" "${source}")
    string(REGEX REPLACE "^src/" "" name "${name}")
    file(READ "${source}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "    {\"${name}\", \"${bytes}\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}"
       "// Written by src/kernel/embed.cmake.\n"
       "#include \"kernel/sources.h\"\n\n"
       "const char hj_build_compiler[] = \"${COMPILER}\";\n\n"
       "const HjSource hj_embedded_sources[] = {\n${entries}    {0},\n};\n")
endif()
