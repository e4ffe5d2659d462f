add_subdirectory(QNN)
add_subdirectory(QNN-c)
