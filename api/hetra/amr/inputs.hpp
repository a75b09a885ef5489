// The definitions of an inputs file in AMReX's format: docs/amr-files.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hetra::amr {

// It notes which keys have been asked for, so that the others can be reported.
class Inputs {
 public:
  struct Definition {
    std::string name;
    std::string where;  // a file and line
    std::vector<std::string> values;
    std::size_t order = 0;  // later definitions have larger ones
    bool is_used = false;

    // A bool, an integer, a floating-point number or a std::string. Throws UsageError if it has no
    // such value, or that is not of the kind.
    template <class T>
    T as(std::size_t position) const {
      if constexpr (std::is_same_v<T, bool>) {
        return truth(position);
      } else if constexpr (std::is_integral_v<T>) {
        if (!std::in_range<T>(whole(position))) refuse("is out of range");
        return static_cast<T>(whole(position));
      } else if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(real(position));
      } else {
        return text(position);
      }
    }
    const std::string& text(std::size_t position) const;
    std::int64_t whole(std::size_t position) const;
    double real(std::size_t position) const;
    bool truth(std::size_t position) const;

    // Throws UsageError if it has several values.
    const Definition& single() const;
    // Throws UsageError with its place, its name and then `cause`.
    [[noreturn]] void refuse(std::string_view cause) const;
  };

  // `overrides` are the words of a command line. Both throw FileError and UsageError.
  explicit Inputs(const std::filesystem::path& file, std::span<const std::string> overrides = {});
  // From `PROGRAM FILE [KEY=VALUE...]`, once Config::from_args has taken its flags out.
  Inputs(int argc, const char* const* argv);

  // The one value of a key, as Definition::as() gives it, or all of them as a std::vector. Throws
  // UsageError, which names the key and its line, also if it is missing and has no default.
  //
  //   const double gravity = inputs.get("water.gravity", 9.81);
  //   const auto depths = inputs.get<std::vector<double>>("water.depths");
  template <class T>
  T get(const std::string& name) {
    const Definition& definition = require(name);
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return definition.single().as<T>(0);
    } else {
      T values{definition.as<typename T::value_type>(0)};
      while (values.size() < definition.values.size())
        values.push_back(definition.as<typename T::value_type>(values.size()));
      return values;
    }
  }
  template <class T>
  T get(const std::string& name, T otherwise) {
    return find(name) != nullptr ? get<T>(name) : std::move(otherwise);
  }
  std::string get(const std::string& name, const char* otherwise) {
    return get<std::string>(name, otherwise);
  }

  // The last definition, which then counts as used. Without one, find() gives null.
  const Definition* find(const std::string& name);
  const Definition& require(const std::string& name);
  std::vector<const Definition*> unused() const;

 private:
  void read(const std::filesystem::path& file, std::span<const std::string> overrides);
  void include(const std::filesystem::path& file);
  void parse(std::string_view text, const std::filesystem::path& file);

  std::map<std::string, Definition> definitions_;
  std::size_t count_ = 0;  // of the definitions, replaced ones included
  int files_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace hetra::amr
