// The definitions of an AMReX inputs file: docs/amr-files.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::amr {

class Inputs {
 public:
  struct Definition {
    std::string name;
    std::string where;  // a file and line
    std::vector<std::string> values;
    bool is_used = false;

    // These throw UsageError if it has no such value, or that is not of the kind.
    const std::string& text(std::size_t position) const;
    std::int64_t whole(std::size_t position) const;
    double real(std::size_t position) const;
    bool truth(std::size_t position) const;

    // For a key that does not take a value for each level or axis.
    const Definition& single() const;

    [[noreturn]] void refuse(std::string_view cause) const;
  };

  // `overrides` are the words of a command line. Throws FileError and UsageError.
  Inputs(const std::filesystem::path& file, std::span<const std::string> overrides);

  // The last definition, which then counts as used, or null.
  const Definition* find(const std::string& name);
  std::vector<const Definition*> unused() const;

 private:
  void include(const std::filesystem::path& file);
  void parse(std::string_view text, const std::filesystem::path& file);

  std::map<std::string, Definition> definitions_;
  int files_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace hetra::amr
