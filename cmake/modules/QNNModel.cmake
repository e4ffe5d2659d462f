# qnn_add_model(NAME MODEL FILE [TARGET T] [OPTIONS FLAGS...] [DEPENDS FILES...])
#
# Adds the static library NAME, which qnn-compile makes from FILE at build time.
# What links it can include "NAME.h". TARGET is the processor, by default the one
# that runs the build. DEPENDS lists other files that the model reads, such as
# ONNX external data. The variable QNN_COMPILE names another qnn-compile to run.
function(qnn_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "MODEL;TARGET" "OPTIONS;DEPENDS")
  if(NOT ARG_MODEL OR ARG_UNPARSED_ARGUMENTS OR ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "usage: qnn_add_model(NAME MODEL FILE [TARGET T] [OPTIONS ...] [DEPENDS ...])")
  endif()
  if(NOT ARG_TARGET)
    if(CMAKE_CROSSCOMPILING)
      message(FATAL_ERROR "qnn_add_model(${name}) needs a TARGET when cross-compiling")
    endif()
    set(ARG_TARGET host)
  endif()
  set(compiler QNN::qnn-compile)
  if(QNN_COMPILE)
    set(compiler "${QNN_COMPILE}")
  elseif(NOT TARGET ${compiler})
    message(FATAL_ERROR "qnn_add_model needs find_package(QNN COMPONENTS Tools)")
  endif()

  get_filename_component(model "${ARG_MODEL}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.model")
  set(outputs "${folder}/${name}.o" "${folder}/${name}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT ${outputs}
    COMMAND "${compiler}" "${model}" -o "${folder}/${name}.o" --target=${ARG_TARGET} ${ARG_OPTIONS}
    DEPENDS "${compiler}" "${model}" ${ARG_DEPENDS}
    COMMENT "Compiling the model ${name} for ${ARG_TARGET}"
    VERBATIM)

  add_library(${name} STATIC ${outputs})
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
endfunction()
