#include "matrix_market/line_source.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace hetra::sparse {
namespace {

[[noreturn]] void fail_to_read(const std::filesystem::path& path, int error) {
  throw FileError(
      fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(error)));
}

}  // namespace

LineSource::LineSource(const std::filesystem::path& path)
    : path_(path), buffer_(longest_line + padding) {
  file_.reset(gzopen(path.c_str(), "rbe"));
  if (!file_) fail_to_read(path_, errno);
  // A request of twice this size or more bypasses zlib's own buffer.
  gzbuffer(file_.get(), longest_line / 8);
}

std::string_view LineSource::next_block(std::int64_t line) {
  // A CRLF may straddle two reads.
  bool after_return = delivered_ > 0 && buffer_[delivered_ - 1] == '\r';
  for (;;) {
    filled_ -= delivered_;
    offset_ += static_cast<std::int64_t>(delivered_);
    std::memmove(buffer_.data(), buffer_.data() + delivered_, filled_);
    delivered_ = 0;
    if (filled_ == longest_line) {
      fail(line, fmt::format("the line is longer than {} KiB", longest_line >> 10));
    }
    if (!read_more(line)) {
      if (filled_ == 0) return {};
      buffer_[filled_++] = '\n';
    }

    delivered_ = filled_;
    while (delivered_ > 0 && !is_line_end(buffer_[delivered_ - 1])) --delivered_;
    std::string_view block(buffer_.data(), delivered_);
    if (after_return && block.starts_with('\n')) block.remove_prefix(1);
    if (!block.empty()) return block;
    after_return = false;
  }
}

void LineSource::seek(std::int64_t offset) {
  if (gzseek(file_.get(), offset, SEEK_SET) < 0) fail_to_read(path_, errno);
  offset_ = offset;
  filled_ = delivered_ = 0;
}

bool LineSource::read_more(std::int64_t line) {
  const int count =
      gzread(file_.get(), buffer_.data() + filled_, static_cast<unsigned>(longest_line - filled_));
  if (count > 0) {
    filled_ += count;
    return true;
  }
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail_to_read(path_, errno);
  if (status == Z_MEM_ERROR) fail_to_read(path_, ENOMEM);
  if (status == Z_BUF_ERROR) fail(line, "the gzip data is cut short");
  if (status != Z_OK) fail(line, "the gzip data is corrupt");
  return false;
}

std::optional<double> LineSource::most_bytes() const {
  // At best, deflate codes a match of 258 bytes in two bits.
  constexpr double greatest_ratio = 1032;
  std::error_code error;
  const auto size = static_cast<double>(std::filesystem::file_size(path_, error));
  if (error) return std::nullopt;
  return is_compressed() ? size * greatest_ratio : size;
}

void LineSource::fail(std::int64_t line, std::string_view cause) const {
  throw FileError(fmt::format("{}:{}: {}", path_.string(), line, cause));
}

}  // namespace hetra::sparse
