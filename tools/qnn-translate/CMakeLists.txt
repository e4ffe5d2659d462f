qnn_add_tool(qnn-translate qnn-translate.cpp LINK QNNToolSupport)
