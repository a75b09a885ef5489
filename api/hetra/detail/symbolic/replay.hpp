// A body can read globals, which a recording sees as constants. To notice when they change, every
// launch calls the body again with symbolic arguments, and only hashes what it would record. All
// of this is inline, so for a body without globals the compiler works out the hash in advance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace hetra::detail::symbolic {

struct Fingerprint {
  std::uint64_t structure = 0;  // all but the values of constants
  std::uint64_t constants = 0;
  friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

using Fingerprinter = Fingerprint (*)();

class Replay {
 public:
  // If there is a `list`, it gets the bits of each constant, in the order of a recording.
  explicit Replay(std::vector<std::uint64_t>* list = nullptr) : list_(list) { active_ = this; }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() { active_ = nullptr; }

  // Null while the thread records.
  static Replay* active() { return active_; }

  // A value is named by a hash of how it is made. That changes no state, which keeps the compiler's
  // work small. Only constants and effects are noted.
  template <class Name, class... Words>
  static Name name_of(Words... words) {
    std::uint64_t hash = 0;
    (mix(hash, static_cast<std::uint64_t>(words)), ...);
    return static_cast<Name>(hash);
  }

  // Without a loop, which the compiler would have to unroll before it could work out the hash.
  template <class Id>
  static Id name_of_list(std::initializer_list<Id> list) {
    const auto at = [list](std::size_t position) {
      return position < list.size() ? list.begin()[position] : Id{};
    };
    return name_of<Id>(at(0), at(1), at(2));
  }

  template <class Name = void, class... Words>
  Name effect(Words... words) {
    (mix(fingerprint_.structure, static_cast<std::uint64_t>(words)), ...);
    return static_cast<Name>(fingerprint_.structure);
  }

  void constant(std::uint64_t bits) {
    mix(fingerprint_.constants, bits);
    if (list_ != nullptr) list_->push_back(bits);
  }

  // Room for a symbolic element. Old ones are overwritten, which changes the hash of a very long
  // body, but changes it alike every time.
  void* allocate(std::size_t bytes) {
    if (used_ + bytes > sizeof room_) used_ = 0;
    used_ += bytes;
    return room_ + used_ - bytes;
  }

  const Fingerprint& fingerprint() const { return fingerprint_; }

  static constexpr std::size_t largest_element = 8192;

  // If set, it is called for each value that is changed with += or the like, and so is also read.
  void (*on_update)(const void* value) = nullptr;
  // The branches, loops and exits so far, any of which may skip a write.
  int branches = 0;

 private:
  static void mix(std::uint64_t& hash, std::uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
    hash ^= hash >> 32;
  }

  static inline thread_local Replay* active_ = nullptr;
  Fingerprint fingerprint_;
  std::vector<std::uint64_t>* list_;
  std::size_t used_ = 0;
  alignas(8) std::byte room_[largest_element];
};

}  // namespace hetra::detail::symbolic
