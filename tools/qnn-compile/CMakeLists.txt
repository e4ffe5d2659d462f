qnn_add_tool(qnn-compile qnn-compile.cpp LINK QNNToolSupport)
