#pragma once

#include <cstdint>

namespace hetra::detail {

// Where among the ranks something runs or lies: on one of them, or in one of three other ways.
class RankId {
 public:
  enum class Kind : std::uint8_t { one, every, several, none };

  constexpr RankId(int number) : number_(number) {}
  explicit constexpr RankId(Kind kind) : kind_(kind) {}

  bool is_one() const { return kind_ == Kind::one; }
  int number() const { return number_; }  // 0 unless it is one
  std::uint64_t digest() const {
    return static_cast<std::uint64_t>(number_) << 2 | static_cast<std::uint64_t>(kind_);
  }
  friend bool operator==(RankId, RankId) = default;

 private:
  int number_ = 0;
  Kind kind_ = Kind::one;
};

// Each rank does it, or has it, for itself.
inline constexpr RankId every_rank{RankId::Kind::every};
// They share it, each doing a part.
inline constexpr RankId several_ranks{RankId::Kind::several};
inline constexpr RankId no_rank{RankId::Kind::none};

}  // namespace hetra::detail
