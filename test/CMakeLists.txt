configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_subdirectory(CAPI)
add_subdirectory(Embedding)
add_subdirectory(Target/Offload)
