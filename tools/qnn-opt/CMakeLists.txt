qnn_add_tool(qnn-opt INSTALL qnn-opt.cpp LINK QNNPipelines)
