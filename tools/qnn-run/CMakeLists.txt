qnn_add_main(run qnn-run.cpp Inputs.cpp Layers.cpp Reports.cpp
  LINK QNNTensorFiles QNNToolSupport)
