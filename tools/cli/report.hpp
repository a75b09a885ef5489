// What a command has to say, as a readable table or as one JSON object.
#pragma once

#include <hetra/device.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

namespace hetra::cli {

struct Field {
  std::string key;
  std::variant<bool, std::int64_t, double, std::string, std::vector<double>,
               std::vector<std::string>>
      value;
  std::string shown;  // for the table, if the plain value will not do
  bool is_only_in_json = false;
  bool is_only_in_text = false;
};

using Record = std::vector<Field>;

struct Table {
  std::string key;
  std::vector<Record> rows;                                          // with the same keys
  std::size_t left_out = 0;                                          // rows that are not even here
  std::size_t most_shown = std::numeric_limits<std::size_t>::max();  // in the text
  bool is_only_in_json = false;
  bool is_prose = false;  // the text has a numbered item for a row, and a paragraph for a field
};

struct Report {
  Record fields;
  std::vector<Table> tables;
  std::string failure;  // if the computation failed, though there is something to report
};

std::string as_text(const Report& report);
std::string as_json(const Report& report);

Field only_in_json(Field field);

// `joules`, which is null without a figure.
Field joules_field(std::optional<double> joules);
// That, and `why_no_joules` if there are none.
void add_energy(Record& fields, const Energy& energy);

// A field of bytes, shown as 1.5 GiB.
Field byte_field(std::string key, std::uint64_t bytes);

}  // namespace hetra::cli
