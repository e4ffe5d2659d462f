add_subdirectory(QNN)
