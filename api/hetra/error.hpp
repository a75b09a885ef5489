// The exceptions that Hetra throws. A task's own exception passes through unchanged.
#pragma once

#include <stdexcept>
#include <string>

namespace hetra {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
