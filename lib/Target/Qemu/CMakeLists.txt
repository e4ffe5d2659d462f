qnn_add_library(QNNTargetQemu COMPONENT Driver LINK QNNTargetLLVM)
