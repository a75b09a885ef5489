#include "trace/byte_source.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace hetra::trace {
namespace {

constexpr unsigned block_bytes = 1 << 16;
constexpr std::uint64_t allowance = std::uint64_t{64} << 20;

bool is_filling(char c) { return c == '\0' || c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

FileError unreadable(const std::filesystem::path& path, std::string_view cause) {
  return FileError(fmt::format("cannot read {}: {}", path.string(), cause));
}

}  // namespace

ByteSource::ByteSource(const std::filesystem::path& path)
    : path_(path),
      file_(nullptr, &gzclose),
      block_(block_bytes),
      next_(block_.data()),
      end_(next_),
      counted_(next_) {
  file_.reset(gzopen(path.c_str(), "rbe"));
  if (!file_) throw unreadable(path, std::generic_category().message(errno));
}

std::uint64_t ByteSource::line() {
  line_ += std::count(counted_, next_, '\n');
  counted_ = next_;
  return line_;
}

bool ByteSource::refill() {
  line();
  earlier_bytes_ = consumed();
  if (earlier_bytes_ - allowed_from_ > allowance + block_bytes) {
    throw FileError(fmt::format("{}:{}: a value, or the gap before one, is longer than {} MiB",
                                path_.string(), line_, allowance >> 20));
  }
  const int count = gzread(file_.get(), block_.data(), block_bytes);
  const int error = errno;
  next_ = counted_ = block_.data();
  end_ = next_ + std::max(count, 0);
  if (count > 0) return true;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  // Compressed data that is cut short just ends, like any other.
  if (status == Z_OK || status == Z_BUF_ERROR) return false;
  throw unreadable(path_, status == Z_ERRNO ? std::generic_category().message(error)
                                            : "the gzip data is corrupt");
}

bool ByteSource::rest_is_blank() {
  while (!at_end() && is_filling(peek())) {
    advance();
    renew_allowance();
  }
  return at_end();
}

bool ByteSource::has_run_dry() {
  // Only a read that found nothing leaves the block empty.
  return (next_ == block_.data() || is_filling(next_[-1])) && rest_is_blank();
}

}  // namespace hetra::trace
