pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
temper_layer(rewrite USES passes dwarf LIBRARIES PkgConfig::md ZLIB::ZLIB)

add_dependencies(temper_rewrite temper_runtime_image)
set_source_files_properties(runtime_image.cpp PROPERTIES
  COMPILE_DEFINITIONS TEMPER_RUNTIME_IMAGE="${TEMPER_RUNTIME_IMAGE}"
  OBJECT_DEPENDS ${TEMPER_RUNTIME_IMAGE})
