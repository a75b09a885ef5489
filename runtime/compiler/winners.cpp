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

std::string winner_file(const std::string& key) { return fmt::format("{:016x}.txt", fnv1a(key)); }

}  // namespace

std::optional<Recipe> Winners::load(const std::string& key) const {
  const auto path = store_.find(Store::Shelf::tuned, winner_file(key));
  if (std::error_code ignored; !path || !std::filesystem::is_regular_file(*path, ignored))
    return {};
  std::ifstream file(*path);
  std::string format;
  std::string stored_key;
  std::string passes;
  file >> format >> std::quoted(stored_key) >> std::quoted(passes);
  try {
    if (!file || !format.ends_with(winner_format)) throw UsageError("it has another format");
    if (stored_key == key) return Recipe::parse(passes);
  } catch (const UsageError& error) {
    if (warn_) warn_(fmt::format("{} is ignored: {}", path->string(), error.what()));
  }
  return {};
}

void Winners::store(const std::string& key, const Recipe& recipe) const {
  try {
    store_.put(Store::Shelf::tuned, winner_file(key), [&](std::ostream& out) {
      out << winner_format << '\n'
          << std::quoted(key) << '\n'
          << std::quoted(recipe.text()) << '\n';
    });
  } catch (const FileError& error) {
    if (warn_) warn_(fmt::format("the tuned passes are not kept: {}", error.what()));
  }
}

}  // namespace hetra::detail
