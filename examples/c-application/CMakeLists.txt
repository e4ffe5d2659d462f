cmake_minimum_required(VERSION 3.20)
project(classify LANGUAGES C)

find_package(QNN REQUIRED COMPONENTS Tools)
qnn_add_model(digits MODEL ../digits/digits.tflite)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE digits QNN::Runtime)
