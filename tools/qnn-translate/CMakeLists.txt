qnn_add_tool(qnn-translate INSTALL qnn-translate.cpp LINK QNNToolSupport)
