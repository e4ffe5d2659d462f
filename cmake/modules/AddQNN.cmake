# Helpers that give every library and tool the same flags and precompiled header.

find_program(QNN_CCACHE ccache)
if(QNN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    CCACHE_DEPEND=1 ${QNN_CCACHE})
endif()

add_custom_target(qnn-headers)

function(qnn_set_build_options target)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(${target} SYSTEM PUBLIC
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
  # The interpreter's float results are the specification: no contraction.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -ffp-contract=off
    -fvisibility-inlines-hidden
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

add_library(QNNPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
qnn_set_build_options(QNNPrecompiled)
target_precompile_headers(QNNPrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

function(qnn_configure_target target)
  qnn_set_build_options(${target})
  target_precompile_headers(${target} REUSE_FROM QNNPrecompiled)
  add_dependencies(${target} qnn-headers)
endfunction()

# Offers a target to other projects as QNN::NAME, whether they build this project
# or find it installed.
function(qnn_export target component)
  string(REGEX REPLACE "^QNN" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} QNN_COMPONENT ${component})
  set_property(GLOBAL APPEND PROPERTY QNN_EXPORTED_TARGETS ${target})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(QNN::${name} ALIAS ${target})
  else()
    add_library(QNN::${name} ALIAS ${target})
  endif()
  if(QNN_INSTALL)
    qnn_get_package(package ${component})
    install(TARGETS ${target} EXPORT QNN${component} COMPONENT ${package}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# Those who only compile models need none of the headers and libraries.
function(qnn_get_package result component)
  if(component STREQUAL "Tools")
    set(${result} tools PARENT_SCOPE)
  else()
    set(${result} dev PARENT_SCOPE)
  endif()
endfunction()

# qnn_add_library(NAME [COMPONENT COMPONENT] SOURCES... [LINK LIBRARIES...])
# A library is installed if it belongs to a component of the CMake package.
function(qnn_add_library name)
  cmake_parse_arguments(ARG "" "COMPONENT" "LINK" ${ARGN})
  if(QNN_SELF_CONTAINED)
    list(REMOVE_ITEM ARG_LINK LLVM MLIR)
  endif()
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  qnn_configure_target(${name})
  target_compile_features(${name} INTERFACE cxx_std_17)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_COMPONENT)
    qnn_export(${name} ${ARG_COMPONENT})
  endif()
endfunction()

# qnn_add_tool(NAME [INSTALL] SOURCES... [LINK LIBRARIES...])
function(qnn_add_tool name)
  cmake_parse_arguments(ARG "INSTALL" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  # Compiled as PIC, not PIE, to match the precompiled header.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  qnn_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(ARG_INSTALL)
    qnn_export(${name} Tools)
  endif()
endfunction()

# qnn_tablegen(SOURCE.td OUTPUT "FLAGS" [OUTPUT "FLAGS"]...)
function(qnn_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  set(TABLEGEN_OUTPUT)
  set(remaining ${ARGN})
  while(remaining)
    list(POP_FRONT remaining output flags)
    separate_arguments(flags)
    mlir_tablegen(${output} ${flags}
      -I${PROJECT_SOURCE_DIR}/include -I${LLVM_INCLUDE_DIR})
  endwhile()
  file(RELATIVE_PATH target ${PROJECT_SOURCE_DIR}/include
    ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${target} target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(qnn-headers ${target})
endfunction()
