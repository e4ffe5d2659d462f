qnn_add_main(translate qnn-translate.cpp LINK QNNToolSupport)
