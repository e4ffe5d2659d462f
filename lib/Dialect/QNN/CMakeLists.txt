add_subdirectory(Emit)
add_subdirectory(IR)
add_subdirectory(Transforms)
