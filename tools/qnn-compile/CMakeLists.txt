qnn_add_main(compile qnn-compile.cpp LINK QNNToolSupport)
