#include "report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "trace/text.hpp"

namespace hetra::cli {
namespace {

using Json = nlohmann::ordered_json;
using Grid = std::vector<std::vector<std::string>>;

constexpr std::size_t prose_columns = 100;

std::string plain(const Field& field) {
  if (const bool* truth = std::get_if<bool>(&field.value)) return *truth ? "yes" : "no";
  const auto text = []<class Value>(const Value& value) {
    if constexpr (std::is_scalar_v<Value> || std::is_same_v<Value, std::string>) {
      return fmt::format("{}", value);
    } else {
      return fmt::format("{}", fmt::join(value, ", "));
    }
  };
  return std::visit(text, field.value);
}

std::string shown(const Field& field) {
  return trace::printable(field.shown.empty() ? plain(field) : field.shown);
}

// fmt pads by columns on the screen, so its padding tells them.
std::size_t columns_of(const std::string& text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

std::string heading(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

std::string aligned(const Grid& grid) {
  if (grid.empty()) return {};
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], columns_of(row[i]));
    }
  }
  std::string text;
  for (const auto& row : grid) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      text += fmt::format("{:{}}  ", row[i], widths[i]);
    text += row.back() + '\n';
  }
  return text;
}

std::string paragraph(std::string line, const std::string& words) {
  const std::string margin(line.size(), ' ');
  std::string text;
  std::istringstream stream(words);
  for (std::string word; stream >> word; line += ' ' + word) {
    if (line.size() > margin.size() && columns_of(line) + 1 + columns_of(word) > prose_columns) {
      text += std::exchange(line, margin) + '\n';
    }
  }
  return text + line + '\n';
}

std::string as_prose(const Table& table) {
  std::string text;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    std::string start = fmt::format("{}.", i + 1);
    for (const Field& field : table.rows[i]) {
      if (field.is_only_in_json) continue;
      text += paragraph(start, shown(field));
      start.assign(start.size(), ' ');
    }
  }
  return text;
}

std::string as_columns(const Table& table) {
  const std::size_t count = std::min(table.rows.size(), table.most_shown);
  Grid grid(count + 1);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Field& field : table.rows[i]) {
      if (field.is_only_in_json) continue;
      if (i == 0) grid[0].push_back(heading(field.key));
      grid[i + 1].push_back(shown(field));
    }
  }
  const std::size_t rest = table.rows.size() - count + table.left_out;
  return aligned(grid) + (rest > 0 ? fmt::format("... and {} more\n", rest) : "");
}

Json object_of(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) {
    if (field.is_only_in_text) continue;
    std::visit([&](const auto& value) { object[field.key] = value; }, field.value);
  }
  return object;
}

}  // namespace

std::string as_text(const Report& report) {
  Grid fields;
  for (const Field& field : report.fields) {
    if (!field.is_only_in_json) fields.push_back({heading(field.key), shown(field)});
  }
  std::string text = aligned(fields);
  for (const Table& table : report.tables) {
    if (table.rows.empty() || table.is_only_in_json) continue;
    text += fmt::format("\n{}:\n{}", heading(table.key),
                        table.is_prose ? as_prose(table) : as_columns(table));
  }
  return text;
}

std::string as_json(const Report& report) {
  Json object = object_of(report.fields);
  for (const Table& table : report.tables) {
    Json& rows = object[table.key] = Json::array();
    for (const Record& row : table.rows) rows.push_back(object_of(row));
    if (table.left_out > 0) object[table.key + "_left_out"] = table.left_out;
  }
  // A file's name need not be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Field only_in_json(Field field) {
  field.is_only_in_json = true;
  return field;
}

Field joules_field(std::optional<double> joules) {
  return {"joules", joules.value_or(NAN), joules ? fmt::format("{:.4g}", *joules) : "-"};
}

void add_energy(Record& fields, const Energy& energy) {
  fields.push_back(joules_field(energy.joules));
  if (energy.joules) return;
  fields.back().shown = fmt::format("not measured ({})", trace::printable(energy.why_no_joules));
  fields.push_back(only_in_json({"why_no_joules", energy.why_no_joules}));
}

Field byte_field(std::string key, std::uint64_t bytes) {
  return {std::move(key), static_cast<std::int64_t>(bytes), trace::bytes_text(bytes)};
}

}  // namespace hetra::cli
