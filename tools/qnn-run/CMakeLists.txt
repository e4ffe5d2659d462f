qnn_add_tool(qnn-run INSTALL qnn-run.cpp Inputs.cpp Layers.cpp Reports.cpp
  LINK QNNTensorFiles QNNToolSupport)
