#include "trace/event_text.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "descriptors.hpp"

namespace hetra::detail {

EventText::EventText(const std::filesystem::path& path)
    : path_(std::filesystem::absolute(path)), descriptor_(descriptor_named(path)) {
  // Else what a failed write left would be tried again on closing, where SIGPIPE is not blocked.
  file_.rdbuf()->pubsetbuf(nullptr, 0);
  file_.open(path, std::ios::binary | std::ios::app);
  note_error();
  std::error_code unknown;
  holds_earlier_ = !descriptor_ && std::filesystem::is_regular_file(path, unknown) &&
                   !std::filesystem::is_empty(path, unknown);
}

void EventText::replace_earlier() {
  if (!std::exchange(holds_earlier_, false)) return;
  if (truncate(path_.c_str(), 0) != 0) file_.setstate(std::ios::failbit);
  note_error();
}

void EventText::note_error() {
  if (file_ || !error_.empty()) return;
  error_ = fmt::format("cannot write the trace {}: {}", path_.string(),
                       std::generic_category().message(errno));
}

void EventText::grow(std::size_t bytes) {
  const auto used = static_cast<std::size_t>(next_ - buffer_.data());
  buffer_.resize(2 * (used + bytes));
  next_ = buffer_.data() + used;
  limit_ = buffer_.data() + buffer_.size();
}

void EventText::flush() {
  if (holds_earlier_) return;
  file_.write(buffer_.data(), next_ - buffer_.data());
  next_ = buffer_.data();
  note_error();
  if (descriptor_) lseek(*descriptor_, 0, SEEK_END);  // so that what is printed next comes after it
}

EventText& EventText::operator<<(Micro micro) {
  const auto time = static_cast<std::uint64_t>(std::max<Nanoseconds>(micro.time, 0));
  // The fraction keeps its zeros behind a 1, which then makes way for the point.
  *this << time / 1000 << static_cast<std::uint32_t>(1000 + time % 1000);
  next_[-4] = '.';
  return *this;
}

EventText& EventText::operator<<(Quoted quoted) {
  if (latest_ == nullptr || latest_->first != quoted.text) {
    if (spellings_.size() >= 4096) spellings_.clear();
    const auto [entry, is_new] = spellings_.try_emplace(std::string(quoted.text));
    if (is_new) {
      entry->second = nlohmann::json(quoted.text)
                          .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
    latest_ = &*entry;
  }
  return *this << latest_->second;
}

}  // namespace hetra::detail
