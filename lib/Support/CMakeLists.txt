qnn_add_library(QNNSupport COMPONENT Dialect LINK LLVM)
