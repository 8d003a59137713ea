# Text files built into a program. Included, this file offers the function below; the build then runs it as a script.

# Write the C file `output` from `template`, in which @ENTRIES@ stands for a line {"name", "text"}, per further argument.
# A name is the file's path from the top of the repository, less what the regular expression `omitted` matches.
function(hamjac_embed template output omitted)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DTOP=${PROJECT_SOURCE_DIR}" "-DFILES=${ARGN}" "-DOMITTED=${omitted}"
            "-DCOMPILER=${CMAKE_C_COMPILER}" "-DTEMPLATE=${template}" "-DOUTPUT=${output}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${template} ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(ENTRIES "")
  foreach(path IN LISTS FILES)
    get_filename_component(path "${path}" ABSOLUTE)
    file(RELATIVE_PATH name "${TOP}" "${path}")
    string(REGEX REPLACE "${OMITTED}" "" name "${name}")
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND ENTRIES "    {\"${name}\", \"${bytes}\"},\n")
  endforeach()
  file(READ "${TEMPLATE}" text)
  string(CONFIGURE "${text}" text @ONLY)
  file(WRITE "${OUTPUT}" "${text}")
endif()
