// The part of a kernel that decides which elements it touches, extracted once so that each launch
// has little to evaluate.
#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir.hpp"

namespace hetra::detail {

struct AccessPlan {
  // An integer or bool expression, whose operands come before it. Op::load stands for any value
  // that cannot be followed, and Op::loop for a counter.
  struct Term {
    ir::Op op = ir::Op::constant;
    ir::Type type = ir::Type::i64;  // of a comparison, that of its operands
    std::size_t parameter = 0;
    std::size_t part =
        0;  // a padded dimension; of a scalar, its component; of a counter, its symbol
    std::uint64_t bits = 0;
    std::array<std::size_t, 3> operands{};  // surplus ones name term 0, which is the constant 0

    friend auto operator<=>(const Term&, const Term&) = default;
  };

  enum class Entry : std::uint8_t { if_true, if_false, counted, repeated };

  // A block, which comes after its parent. Scope 0 is the whole body.
  struct Scope {
    std::size_t parent = 0;
    Entry entry = Entry::if_false;
    std::size_t term = 0;  // the condition or the counter
  };

  // The fields of a struct. Any other element counts as one field.
  using Fields = std::bitset<ir::most_fields>;

  struct Access {
    // Whether one of them writes a field that the other touches.
    bool may_conflict_with(const Access& other) const {
      return (written & other.touched).any() || (other.written & touched).any();
    }

    std::size_t argument = 0;
    std::size_t scope = 0;
    std::array<std::size_t, 3> indices{};  // terms, padded
    bool reads = false;                    // what this iteration may not have stored before
    bool writes = false;
    bool atomic = false;
    Fields touched;
    Fields written;
    bool writes_all_fields = false;
    bool guarded = false;   // some condition encloses it
    bool indirect = false;  // an index depends on a value that cannot be followed
  };

  std::vector<Term> terms;
  std::vector<Scope> scopes;
  std::vector<Access> accesses;
  std::vector<Term> scalars;  // those whose values any of this depends on
};

AccessPlan plan_accesses(const ir::Kernel& kernel);

}  // namespace hetra::detail
