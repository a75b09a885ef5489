#include <cmath>

#include "harness.hpp"
#include "models/model_file.hpp"

// The cache turns a FileError into a warning. What it accepts is fitted and asked for forecasts.
void hetra::fuzz::read(std::string_view bytes) try {
  const detail::ModelFile file = detail::read_model_file(file_with(bytes));
  const DeviceInfo devices[]{{.items_to_fill = 1024}};
  for (const auto& [key, entry] : file.models) {
    detail::FamilyModel family(devices);
    family[detail::DeviceId{0}] = entry.model;
    family.refit();
    require(std::isfinite(family.time_of(detail::DeviceId{0}, {0, 1, 1e6})));
  }
} catch (const FileError&) {
  return;
}
