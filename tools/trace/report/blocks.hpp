// The report's data, as named blocks that page/model/blocks.js reads. Each is deflated and in
// base64, so no name in a trace ever reaches the HTML parser.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "trace/trace.hpp"

namespace hetra::trace::report {

void write_json_block(std::ostream& out, std::string_view name, std::string_view json);

enum class Coding : std::uint8_t { values, deltas };

// Whole numbers, as zigzag varints.
class Column {
 public:
  explicit Column(Coding coding) : coding_(coding) {}

  void add(std::int64_t value);
  void write(std::ostream& out, std::string_view name) const;

 private:
  Coding coding_;
  std::string bytes_;
  std::size_t count_ = 0;
  std::int64_t last_ = 0;
  bool fits_32_bits_ = true;
};

template <class Rows, class Field = std::identity>
void write_column(std::ostream& out, std::string_view name, Coding coding, const Rows& rows,
                  Field field = {}) {
  Column column(coding);
  for (const auto& row : rows) column.add(static_cast<std::int64_t>(std::invoke(field, row)));
  column.write(out, name);
}

// The page has -1 for `none`.
inline std::int64_t page_index(std::uint32_t index) {
  return index == none ? -1 : std::int64_t{index};
}

}  // namespace hetra::trace::report
