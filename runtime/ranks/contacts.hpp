// What the portions of a launch do to one argument, as far as this rank has to know.
#pragma once

#include <cstdint>
#include <vector>

#include "ranks/directory.hpp"
#include "ranks/division.hpp"

namespace hetra::detail {

// Each kind but the last stands for the call of a Directory that has its name.
struct Contact {
  enum class Kind : std::uint8_t {
    read,
    read_in_portion,
    write,
    write_in_portions,
    send_home,
    repeat,
    reduction
  };

  Box3 box;  // in the buffer
  RankId rank = no_rank;
  Kind kind = Kind::read;
};
using Contacts = std::vector<Contact>;

// For a launch that runs whole on one rank, or on every one.
Contacts contacts_of_whole(const Touches& touches, std::size_t argument, const Box3& range,
                           RankId rank);

// Those of this rank's portions, and of the others that touch a box whose home it is. The search
// skips every subtree of portions whose common footprint has none of those. If the launch writes
// what nobody owns, all portions are listed, since every rank has to learn the new homes.
Contacts contacts_of_portions(const Touches& touches, std::size_t argument,
                              const Division& division, Index overlap, int rank);

}  // namespace hetra::detail
