#include <hetra/error.hpp>

#include <cmath>

#include "amr/problems/example.hpp"
#include "harness.hpp"
#include "mesh/gridding.hpp"

void hetra::fuzz::read(std::string_view bytes) try {
  // FILE must not reach outside the working folder.
  if (bytes.find("FILE") != bytes.npos && bytes.find('/') != bytes.npos) return;
  const amr::Example given(amr::Inputs(file_with(bytes), {}), std::nullopt);
  const amr::Gridding gridding(given.settings, 3);
  // A run divides by it.
  require(std::isnormal(gridding.geometry(0).cell_volume()));
  require(std::isnormal(gridding.geometry(given.settings.levels.size() - 1).cell_volume()));
} catch (const FileError&) {
  return;
} catch (const UsageError&) {
  return;
}
