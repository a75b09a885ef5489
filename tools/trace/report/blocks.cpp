#include "trace/report/blocks.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <new>
#include <ostream>
#include <utility>
#include <vector>

namespace hetra::trace::report {
namespace {

std::vector<Bytef> deflated(std::string_view bytes) {
  constexpr int level = 3;  // the higher ones take several times as long to save a few percent
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> result(size);
  const auto* source = reinterpret_cast<const Bytef*>(bytes.data());
  if (compress2(result.data(), &size, source, bytes.size(), level) != Z_OK) throw std::bad_alloc();
  result.resize(size);
  return result;
}

// Without padding, which browsers do not need.
std::string base64(const std::vector<Bytef>& bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  unsigned pending = 0;
  int bits = 0;
  for (const Bytef byte : bytes) {
    pending = pending << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) text += digits[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text += digits[pending << (6 - bits) & 63];
  return text;
}

void write_block(std::ostream& out, std::string_view name, std::string_view attributes,
                 std::string_view bytes) {
  out << fmt::format(R"(<script type="text/plain" data-block="{}" {}>)", name, attributes)
      << base64(deflated(bytes)) << "</script>\n";
}

}  // namespace

void write_json_block(std::ostream& out, std::string_view name, std::string_view json) {
  write_block(out, name, R"(data-coding="json")", json);
}

void Column::add(std::int64_t value) {
  ++count_;
  fits_32_bits_ = fits_32_bits_ && std::in_range<std::int32_t>(value);
  // Unsigned, since the difference may wrap.
  const auto change = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(last_);
  if (coding_ == Coding::deltas) last_ = value;
  std::uint64_t zigzag = change << 1 ^ (0 - (change >> 63));
  for (; zigzag >= 128; zigzag >>= 7) bytes_ += static_cast<char>(zigzag | 128);
  bytes_ += static_cast<char>(zigzag);
}

void Column::write(std::ostream& out, std::string_view name) const {
  write_block(
      out, name,
      fmt::format(R"(data-coding="{}" data-count="{}" data-bits="{}")",
                  coding_ == Coding::deltas ? "deltas" : "values", count_, fits_32_bits_ ? 32 : 64),
      bytes_);
}

}  // namespace hetra::trace::report
