qnn_add_tool(qnn-run qnn-run.cpp Inputs.cpp Reports.cpp
  LINK QNNTensorFiles QNNToolSupport)
