# Builds the other two examples with a qnn-mlir that comes from git.
cmake_minimum_required(VERSION 3.24)
project(fetch-content LANGUAGES C CXX)

set(QNN_GIT_URL "" CACHE STRING "The repository of qnn-mlir")
set(QNN_GIT_TAG HEAD CACHE STRING "Its commit, tag or branch")
if(NOT QNN_GIT_URL)
  message(FATAL_ERROR "Set QNN_GIT_URL to the repository of qnn-mlir")
endif()

set(QNN_ENABLE_TFLITE ON)
include(FetchContent)
FetchContent_Declare(QNN
  GIT_REPOSITORY ${QNN_GIT_URL} GIT_TAG ${QNN_GIT_TAG} OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(QNN)

add_subdirectory(../c-application c-application)
add_subdirectory(../host-compiler host-compiler)
