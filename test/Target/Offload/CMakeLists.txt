qnn_add_tool(qnn-toy-offload qnn-toy-offload.cpp LINK QNNOffload)
