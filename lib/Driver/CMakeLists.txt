qnn_add_library(QNNDriver COMPONENT Driver
  ArenaGoal.cpp
  Compile.cpp
  Diagnostics.cpp
  EmulatedExecutable.cpp
  Executable.cpp
  InterpreterExecutable.cpp
  JITExecutable.cpp
  LastPosition.cpp
  Load.cpp
  Signature.cpp
  Stages.cpp
  State.cpp
  StaticShapes.cpp
  Summary.cpp
  SummaryTable.cpp
  Weights.cpp

  LINK QNNImport QNNInterpreter QNNPipelines QNNTargetCUDA QNNTargetLLVM QNNTargetQemu)
find_package(Threads REQUIRED)
target_link_libraries(QNNDriver PRIVATE Threads::Threads)

foreach(format ONNX TFLite)
  string(TOUPPER ${format} upper)
  if(QNN_ENABLE_${upper})
    target_link_libraries(QNNDriver PRIVATE QNN${format}Import)
    set_property(SOURCE Load.cpp APPEND PROPERTY COMPILE_DEFINITIONS QNN_HAS_${upper})
  endif()
endforeach()
