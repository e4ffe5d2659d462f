qnn_add_tool(qnn-apply-patterns qnn-apply-patterns.cpp LINK QNNPipelines)
