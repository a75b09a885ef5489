hetra_add_layer(
  explanation.cpp families.cpp family_model.cpp identity.cpp model_cache.cpp model_file.cpp
  shape.cpp shape_fit.cpp
  USES hetra_cache hetra_support PRIVATE hetra_json)
# Unoptimised and under a sanitizer, the fits would take most of the tests' time.
if(HETRA_SANITIZE)
  set_source_files_properties(shape_fit.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
