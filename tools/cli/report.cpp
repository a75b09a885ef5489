#include "report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace hetra::cli {
namespace {

using Json = nlohmann::ordered_json;
using Grid = std::vector<std::vector<std::string>>;

std::string shown(const Field& field) {
  if (!field.shown.empty()) return field.shown;
  if (const bool* truth = std::get_if<bool>(&field.value)) return *truth ? "yes" : "no";
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, field.value);
}

std::string heading(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

std::string aligned(const Grid& grid) {
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& row : grid) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : grid) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      text += fmt::format("{:{}}  ", row[i], widths[i]);
    text += row.back() + '\n';
  }
  return text;
}

Json object_of(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) {
    std::visit([&](const auto& value) { object[field.key] = value; }, field.value);
  }
  return object;
}

}  // namespace

std::string as_text(const Report& report) {
  Grid fields;
  for (const Field& field : report.fields) fields.push_back({heading(field.key), shown(field)});
  std::string text = aligned(fields);
  for (const Table& table : report.tables) {
    if (table.rows.empty()) continue;
    Grid grid(1);
    for (const Field& field : table.rows.front()) grid[0].push_back(heading(field.key));
    for (const Record& row : table.rows)
      std::ranges::transform(row, std::back_inserter(grid.emplace_back()), shown);
    text += fmt::format("\n{}:\n{}", heading(table.key), aligned(grid));
  }
  return text;
}

std::string as_json(const Report& report) {
  Json object = object_of(report.fields);
  for (const Table& table : report.tables) {
    Json& rows = object[table.key] = Json::array();
    for (const Record& row : table.rows) rows.push_back(object_of(row));
  }
  // A file's name need not be UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Field byte_field(std::string key, std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return {std::move(key), static_cast<std::int64_t>(bytes),
          fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, units[unit])};
}

}  // namespace hetra::cli
