qnn_add_tool(qnn-compile INSTALL qnn-compile.cpp LINK QNNToolSupport)
