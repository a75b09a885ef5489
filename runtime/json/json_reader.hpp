// Reads JSON so that every complaint names the field, as in gpus[1].gflops.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hetra::detail {

// One value of a document. Everything here throws FileError.
class JsonField {
 public:
  // Comments are allowed.
  static JsonField read(const std::filesystem::path& file, std::size_t most_bytes);

  bool has(std::string_view key) const;
  JsonField operator[](std::string_view key) const;
  void allow_only(std::initializer_list<std::string_view> keys) const;
  std::vector<JsonField> items(std::size_t most) const;

  std::string text() const;
  double number(double least, double most) const;
  std::int64_t whole_number(std::int64_t least, std::int64_t most) const;

  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  struct Document;

  JsonField(std::shared_ptr<const Document> document, const nlohmann::json& value, std::string path)
      : document_(std::move(document)), value_(&value), path_(std::move(path)) {}
  void require_object() const;
  std::string path_to(std::string_view key) const;

  std::shared_ptr<const Document> document_;
  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace hetra::detail
