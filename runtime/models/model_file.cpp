#include "models/model_file.hpp"

#include <hetra/file.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <ostream>

#include "json_reader.hpp"

namespace hetra::detail {
namespace {

using Json = nlohmann::json;

constexpr std::string_view model_format = "hetra-models";
constexpr int model_version = 1;
constexpr std::size_t most_model_bytes = std::size_t{16} << 20;
constexpr double huge = 1e40;

Json list_of(std::span<const double> values) { return std::vector(values.begin(), values.end()); }

Json json_of(const Stretch& portion) { return {portion.from, portion.to, portion.items}; }

Json json_of(const ModelKey& key, const ModelEntry& entry) {
  const DeviceModel& model = entry.model;
  Json others = Json::array();
  for (const Sample& sample : model.others) {
    others.push_back({{"portion", json_of(sample.portion)}, {"time", sample.time}});
  }
  return {{"device", key.device},
          {"cost_class", key.size.cost},
          {"bytes_class", key.size.bytes},
          {"variant", entry.variant},
          {"cost", entry.cost},
          {"whole_seconds", entry.whole_seconds},
          {"launches", entry.launches},
          {"returned", entry.returned},
          {"anchor", json_of(model.anchor)},
          {"times", list_of(model.time.values())},
          {"others", others},
          {"overhead", list_of(model.overhead.values())},
          {"refreshed_common", model.refreshed_common.value()},
          {"refreshed_divided", model.refreshed_divided.value()},
          {"refreshing", model.refreshing.value()},
          {"returning", entry.returning},
          {"refreshed_buffers", model.refreshed_buffers},
          {"exchange", list_of(model.exchange.values())},
          {"samples", model.samples},
          {"age", model.age}};
}

Stretch portion_in(const JsonField& field) {
  const auto numbers = field.items(3);
  if (numbers.size() < 3) field.refuse("must have 3 numbers");
  const Stretch portion{numbers[0].number(0, 1), numbers[1].number(0, 1),
                        numbers[2].number(1e-3, huge)};
  if (portion.size() < 1e-15) field.refuse("is empty");
  return portion;
}

int count_in(const JsonField& field, int least = 0) {
  return static_cast<int>(field.whole_number(least, 1 << 30));
}

DeviceModel model_in(const JsonField& field) {
  DeviceModel model;
  model.anchor = portion_in(field["anchor"]);
  for (const JsonField& time : field["times"].items(64))
    model.time.add(time.number(1 / huge, huge));
  if (!model.known()) field["times"].refuse("is empty");
  for (const JsonField& other : field["others"].items(64)) {
    model.others.push_back({portion_in(other["portion"]), other["time"].number(1 / huge, huge)});
  }
  for (const JsonField& each : field["overhead"].items(64))
    model.overhead.add(each.number(0, huge));
  for (const JsonField& each : field["exchange"].items(64))
    model.exchange.add(each.number(0, huge));
  model.refreshed_common.restore(field["refreshed_common"].number(0, huge));
  model.refreshed_divided.restore(field["refreshed_divided"].number(0, huge));
  model.refreshing.restore(field["refreshing"].number(0, 1));
  model.refreshed_buffers = count_in(field["refreshed_buffers"], 1);
  model.samples = count_in(field["samples"]);
  model.age = count_in(field["age"]);
  return model;
}

void require_own_format(const JsonField& root) {
  try {
    if (root["format"].text() != model_format)
      root["format"].refuse("is not that of Hetra's models");
    if (count_in(root["version"]) != model_version) {
      root["version"].refuse(fmt::format("is not {}, which this Hetra reads", model_version));
    }
  } catch (const FileError& error) {
    throw ForeignFile(error.what());
  }
}

}  // namespace

ModelFile read_model_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto type = std::filesystem::status(path, error).type();
  if (type == std::filesystem::file_type::not_found) return {};
  // Opening a pipe would block.
  if (!error && type != std::filesystem::file_type::regular) {
    throw ForeignFile(fmt::format("{}: it is not a plain file", path.string()));
  }
  const JsonField root = JsonField::read(path, most_model_bytes);
  require_own_format(root);
  ModelFile file{root["kernel"].text()};
  for (const JsonField& field : root["models"].items(SIZE_MAX)) {
    const SizeClass size{count_in(field["cost_class"], -4096), count_in(field["bytes_class"])};
    file.models[{size, field["device"].text()}] = {field["variant"].text(),
                                                   field["cost"].number(0, huge),
                                                   field["whole_seconds"].number(0, huge),
                                                   field["launches"].number(0, huge),
                                                   field["returned"].number(0, huge),
                                                   field["returning"].number(0, 1),
                                                   model_in(field)};
  }
  for (const JsonField& field : root["links"].items(SIZE_MAX)) {
    file.links[field["device"].text()] = {field["latency"].number(0, huge),
                                          field["bytes_per_second"].number(1 / huge, huge)};
  }
  return file;
}

void write_model_file(const std::filesystem::path& path, const ModelFile& file) {
  Json root{{"format", model_format},
            {"version", model_version},
            {"kernel", file.kernel},
            {"models", Json::array()},
            {"links", Json::array()}};
  for (const auto& [key, entry] : file.models) root["models"].push_back(json_of(key, entry));
  for (const auto& [device, link] : file.links) {
    root["links"].push_back({{"device", device},
                             {"latency", link.latency()},
                             {"bytes_per_second", link.bytes_per_second()}});
  }
  // A kernel's name need not be UTF-8.
  replace_file(path, [&](std::ostream& out) {
    out << root.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  });
}

}  // namespace hetra::detail
