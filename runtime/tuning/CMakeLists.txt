hetra_add_part(hetra_tuning
  explanation.cpp families.cpp family_model.cpp identity.cpp model_cache.cpp model_file.cpp
  shape.cpp shape_fit.cpp)
target_include_directories(hetra_tuning PUBLIC ..)
target_link_libraries(hetra_tuning PUBLIC hetra_interface PRIVATE hetra_json hetra_support)
# Unoptimised and under a sanitizer, the fits would take most of the tests' time.
if(HETRA_SANITIZE)
  set_source_files_properties(shape_fit.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
