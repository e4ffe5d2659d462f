add_subdirectory(EthosN)
add_subdirectory(Offload)
