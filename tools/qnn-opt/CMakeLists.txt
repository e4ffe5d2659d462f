qnn_add_main(opt qnn-opt.cpp LINK QNNPipelines)
