// Which passes shape the code of a portable kernel. docs/tuning.md describes each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hetra::detail {

enum class Pass : std::uint8_t {
  group,
  collapse,
  coalesce,
  vector,
  outputs,
  unroll,
  narrow,
  stage,
  tree,
  nested,
  team,
  threshold,
};
inline constexpr std::size_t pass_count = 12;

enum class Nested : std::uint8_t {
  in_place,
  sub_group,
  work_group,
  by_length,
  worklist,
  warp_launch,
  block_launch,
};

// A setting for each pass: a count, a Nested, or 0 and 1 for off and on.
class Recipe {
 public:
  // "vector=8,narrow=on". Throws UsageError, which says what is valid.
  static Recipe parse(std::string_view text);
  // "auto", "worklist" or "worklist:64".
  static Recipe parse_nested(std::string_view text);

  bool has(Pass pass) const { return settings_[static_cast<std::size_t>(pass)] != 0; }
  int operator[](Pass pass) const { return settings_[static_cast<std::size_t>(pass)] - 1; }
  bool is_on(Pass pass) const { return (*this)[pass] > 0; }
  Nested nested() const { return static_cast<Nested>((*this)[Pass::nested]); }

  Recipe& set(Pass pass, auto setting) {
    settings_[static_cast<std::size_t>(pass)] = static_cast<int>(setting) + 1;
    return *this;
  }
  // These settings, and `others` for the rest.
  Recipe over(const Recipe& others) const;
  // The settings that `others` lacks or contradicts.
  Recipe beyond(const Recipe& others) const;
  std::string text() const;

  friend auto operator<=>(const Recipe&, const Recipe&) = default;

 private:
  std::array<int, pass_count> settings_{};  // one more than the setting, and 0 if it is left open
};

}  // namespace hetra::detail
