add_subdirectory(Checks)
add_subdirectory(Expansion)
add_subdirectory(Fusion)
add_subdirectory(Graph)
