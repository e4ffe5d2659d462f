qnn_add_tool(qnn-opt qnn-opt.cpp LINK QNNPipelines)
