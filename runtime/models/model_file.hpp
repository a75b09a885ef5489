// The models in the cache: a file for each kernel, and one for the links. docs/scheduling.md
// describes the format.
#pragma once

#include <hetra/error.hpp>

#include <compare>
#include <filesystem>
#include <map>
#include <string>

#include "models/family_model.hpp"
#include "models/link_model.hpp"

namespace hetra::detail {

// Launches of one kernel share a model while both logarithms round to the same.
struct SizeClass {
  int cost = 0;   // in half octaves
  int bytes = 0;  // in octaves

  friend auto operator<=>(const SizeClass&, const SizeClass&) = default;
};

struct ModelKey {
  SizeClass size;
  std::string device;

  friend auto operator<=>(const ModelKey&, const ModelKey&) = default;
};

struct ModelEntry {
  std::string variant;
  double cost = 0;           // of the latest launch
  double whole_seconds = 0;  // only for listing
  double launches = 0;       // in the latest run
  double returned = 0;
  double returning = 0;
  DeviceModel model;
};

struct ModelFile {
  std::string kernel;
  std::map<ModelKey, ModelEntry> models;
  std::map<std::string, LinkModel> links;  // by device
};

// It is whole, but another program or a later Hetra wrote it, so it must not be replaced.
class ForeignFile : public FileError {
 public:
  using FileError::FileError;
};

// Empty if there is no such file. Throws FileError.
ModelFile read_model_file(const std::filesystem::path& path);
void write_model_file(const std::filesystem::path& path, const ModelFile& file);

}  // namespace hetra::detail
