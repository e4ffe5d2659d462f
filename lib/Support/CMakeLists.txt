qnn_add_library(QNNSupport LINK LLVM)
