# Installs the headers and the CMake package. qnn_export installs the targets.

include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT dev
  FILES_MATCHING PATTERN *.def PATTERN *.h PATTERN *.inc PATTERN *.td
  PATTERN CMakeFiles EXCLUDE PATTERN Runtime EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/QNN/Runtime
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/QNN COMPONENT tools FILES_MATCHING PATTERN *.h)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT tools)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/
  DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT tools)

# Gives the other components that hold a library which `component` links.
function(qnn_get_needed_components result component)
  set(needed)
  get_property(targets GLOBAL PROPERTY QNN_EXPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(owner ${target} QNN_COMPONENT)
    get_target_property(type ${target} TYPE)
    if(NOT owner STREQUAL component OR NOT type STREQUAL "STATIC_LIBRARY")
      continue()
    endif()
    get_target_property(libraries ${target} LINK_LIBRARIES)
    foreach(library IN LISTS libraries)
      if(library IN_LIST targets)
        get_target_property(other ${library} QNN_COMPONENT)
        list(APPEND needed ${other})
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES needed)
  list(REMOVE_ITEM needed ${component})
  set(${result} ${needed} PARENT_SCOPE)
endfunction()

get_property(targets GLOBAL PROPERTY QNN_EXPORTED_TARGETS)
set(components)
foreach(target IN LISTS targets)
  get_target_property(component ${target} QNN_COMPONENT)
  list(APPEND components ${component})
endforeach()
list(REMOVE_DUPLICATES components)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/qnn)
set(component_needs "")
foreach(component IN LISTS components)
  qnn_get_package(package ${component})
  install(EXPORT QNN${component} NAMESPACE QNN:: FILE QNN${component}Targets.cmake
    DESTINATION ${package_dir} COMPONENT ${package})
  qnn_get_needed_components(needed ${component})
  string(APPEND component_needs "set(_qnn_${component}_components \"${needed}\")\n")
endforeach()

set(config ${PROJECT_BINARY_DIR}/package/QNNConfig.cmake)
set(version ${PROJECT_BINARY_DIR}/package/QNNConfigVersion.cmake)
configure_package_config_file(${PROJECT_SOURCE_DIR}/cmake/QNNConfig.cmake.in ${config}
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
  NO_CHECK_REQUIRED_COMPONENTS_MACRO NO_SET_AND_CHECK_MACRO)
# Every release serves what was written for an earlier one.
# A project that cross-compiles for a 32-bit processor runs the same tools.
write_basic_package_version_file(${version} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${config} ${version} ${PROJECT_SOURCE_DIR}/cmake/modules/QNNModel.cmake
  DESTINATION ${package_dir} COMPONENT tools)
