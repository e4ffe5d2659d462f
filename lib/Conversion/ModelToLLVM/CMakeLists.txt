qnn_add_library(QNNModelToLLVM COMPONENT CodeGen LINK QNNDialect)
# Clang reports a deprecation inside libstdc++ 12's own std::stable_sort.
set_source_files_properties(PlanArena.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-deprecated-declarations)
