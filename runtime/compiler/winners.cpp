#include "compiler/winners.hpp"

#include <hetra/error.hpp>
#include <hetra/file.hpp>

#include <fmt/core.h>

#include <fstream>
#include <iomanip>
#include <utility>

#include "hash.hpp"

namespace hetra::detail {
namespace {

constexpr std::string_view winner_format = "hetra-passes-1";

}  // namespace

Winners::Winners(const std::filesystem::path& cache_dir, Warn warn)
    : folder_(cache_dir.empty() ? cache_dir : cache_dir / "tuned"), warn_(std::move(warn)) {}

std::filesystem::path Winners::path_of(const std::string& key) const {
  return folder_ / fmt::format("{:016x}.txt", fnv1a(key));
}

std::optional<Recipe> Winners::load(const std::string& key) const {
  std::error_code ignored;
  if (folder_.empty() || !std::filesystem::is_regular_file(path_of(key), ignored)) return {};
  std::ifstream file(path_of(key));
  std::string format;
  std::string stored_key;
  std::string passes;
  file >> format >> std::quoted(stored_key) >> std::quoted(passes);
  try {
    if (!file || !format.ends_with(winner_format)) throw UsageError("it has another format");
    if (stored_key == key) return Recipe::parse(passes);
  } catch (const UsageError& error) {
    if (warn_) warn_(fmt::format("{} is ignored: {}", path_of(key).string(), error.what()));
  }
  return {};
}

void Winners::store(const std::string& key, const Recipe& recipe) const {
  if (folder_.empty()) return;
  std::error_code reported_below;
  std::filesystem::create_directories(folder_, reported_below);
  try {
    replace_file(path_of(key), [&](std::ostream& out) {
      out << winner_format << '\n'
          << std::quoted(key) << '\n'
          << std::quoted(recipe.text()) << '\n';
    });
  } catch (const FileError& error) {
    if (warn_) warn_(fmt::format("the tuned passes are not kept: {}", error.what()));
  }
}

}  // namespace hetra::detail
