// The exceptions that Hetra throws. A task's own exception passes through unchanged.
#pragma once

#include <stdexcept>
#include <string>

namespace hetra {

namespace detail {
// Set on a thread that has wrapped memory. An exception may free that memory as it unwinds, so
// this first waits for the tasks that use it.
inline thread_local void (*before_error)() = nullptr;
}  // namespace detail

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {
    if (detail::before_error != nullptr) detail::before_error();
  }
};

// The program broke a rule of the API, or an option is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A file cannot be read or written, or what it holds is not valid.
class FileError : public Error {
 public:
  using Error::Error;
};

// A device failed to compile, allocate, copy or launch.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// Thrown on every rank, for a task that failed on one or for programs that differ. On the rank
// that failed, the task's own exception is nested in it.
class RankError : public Error {
 public:
  RankError(int rank, const std::string& message) : Error(message), rank_(rank) {}
  int rank() const { return rank_; }

 private:
  int rank_;
};

// From the future of a task that was cancelled, or that read what such a task was to write.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace hetra
