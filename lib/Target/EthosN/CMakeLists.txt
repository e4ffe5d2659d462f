set(QNN_ETHOSN_ROOT "" CACHE PATH "An installed Arm Ethos-N Support Library, for the vendor back end")

qnn_add_library(QNNEthosN COMPONENT EthosN
  Backend.cpp
  Hardware.cpp
  Match.cpp
  MatchWeighted.cpp
  OutlineEthosN.cpp
  Rules.cpp

  LINK QNNDialect QNNOffload MLIR)

if(QNN_ETHOSN_ROOT)
  find_path(QNN_ETHOSN_INCLUDE_DIR ethosn_support_library/Support.hpp
    PATHS ${QNN_ETHOSN_ROOT}/include NO_DEFAULT_PATH REQUIRED)
  find_library(QNN_ETHOSN_LIBRARY EthosNSupport
    PATHS ${QNN_ETHOSN_ROOT}/lib NO_DEFAULT_PATH REQUIRED)
  find_package(Threads REQUIRED)
  target_sources(QNNEthosN PRIVATE SupportLibrary.cpp)
  set_source_files_properties(SupportLibrary.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${QNN_ETHOSN_INCLUDE_DIR}")
  target_link_libraries(QNNEthosN PRIVATE ${QNN_ETHOSN_LIBRARY} Threads::Threads)
else()
  target_sources(QNNEthosN PRIVATE NoSupportLibrary.cpp)
endif()
