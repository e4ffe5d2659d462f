find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG HINTS ${nanobind_hint})

set(package ${PROJECT_BINARY_DIR}/python/qnn_mlir)
# A wheel serves every Python from 3.11 on, through the package nanobind-backend.
if(SKBUILD_SABI_VERSION)
  set(stable_abi BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(qnn-python NB_SUPPRESS_WARNINGS ${stable_abi} Core.cpp Threads.cpp Tools.cpp)
target_link_libraries(qnn-python PRIVATE
  qnn-compile-main qnn-opt-main qnn-run-main qnn-translate-main)
if(QNN_SELF_CONTAINED)
  # Upstream's own targets for these archives would bring libLLVM.so back.
  set(folder ${LLVM_LIBRARY_DIR})
  file(GLOB archives ${folder}/libMLIR*.a ${folder}/libLLVM*.a ${folder}/libPolly*.a)
  find_library(QNN_ZSTD_LIBRARY zstd REQUIRED)
  # Unlike GNU's linker, lld finds a symbol in any archive, whatever their order.
  target_link_libraries(qnn-python PRIVATE ${archives} ${folder}/liblldCommon.a
    ${folder}/liblldELF.a ${folder}/liblldWasm.a ${QNN_ZSTD_LIBRARY})
  target_link_options(qnn-python PRIVATE
    -fuse-ld=lld LINKER:--exclude-libs=ALL,--gc-sections,--icf=safe)
  target_compile_definitions(qnn-python PRIVATE QNN_SELF_CONTAINED)
  foreach(license IN LISTS QNN_BUNDLED_LICENSES)
    if(license MATCHES "([^/]+)/[^/]+$")
      install(FILES ${license} DESTINATION qnn_mlir/licenses/${CMAKE_MATCH_1} COMPONENT python)
    endif()
  endforeach()
endif()
target_compile_definitions(qnn-python PRIVATE QNN_VERSION="${PROJECT_VERSION}")
# Hidden visibility would give traits other type IDs than libMLIR's.
set_target_properties(qnn-python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET default
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS qnn-python LIBRARY DESTINATION qnn_mlir
  COMPONENT python EXCLUDE_FROM_ALL)

# The build folder's python/ can then go on PYTHONPATH.
file(GLOB sources CONFIGURE_DEPENDS qnn_mlir/*.py qnn_mlir/*.pyi qnn_mlir/py.typed)
add_custom_target(qnn-python-sources
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${sources} ${package})
add_dependencies(qnn-python qnn-python-sources)
