#include "support/cpu_code.hpp"

#include <hetra/detail/chunk_loop.hpp>

#include <unwind.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

namespace hetra::detail {
namespace {

thread_local CpuCodeWatch* current_watch = nullptr;

struct Arithmetic {
  int wide = 0;  // instructions on 256 bits or more
  int scalar = 0;
};

// The tables for exceptions say where a function ends.
std::span<const std::uint8_t> code_of(void (*function)()) {
  constexpr std::size_t step = 16;
  auto* const first = reinterpret_cast<std::uint8_t*>(function);
  std::size_t size = 0;
  while (_Unwind_FindEnclosingFunction(first + size + step) == first) size += step;
  return {first, size};
}

// Looks for the VEX and EVEX encodings of x86 at every byte, without decoding what lies between.
// Other bytes look like one of these instructions about once in 30,000.
Arithmetic arithmetic_in(std::span<const std::uint8_t> code) {
  Arithmetic found;
  for (; code.size() >= 5; code = code.subspan(1)) {
    const std::size_t prefix = code[0] == 0xC5 ? 2 : code[0] == 0xC4 ? 3 : code[0] == 0x62 ? 4 : 0;
    if (prefix == 0) continue;
    const int map = prefix == 2 ? 1 : code[1] & (prefix == 3 ? 0x1F : 0x07);
    const int details = code[std::min<std::size_t>(prefix - 1, 2)];
    const bool is_wide = prefix == 4 ? (code[3] & 0x60) != 0 : (details & 4) != 0;
    const int opcode = code[prefix];
    const auto is_among = [&](std::initializer_list<int> list) {
      return std::ranges::count(list, opcode) > 0;
    };
    // Roots, sums, products, differences, minima, quotients and maxima of reals; then of integers.
    const bool is_real = map == 1 && is_among({0x51, 0x58, 0x59, 0x5C, 0x5D, 0x5E, 0x5F});
    const bool is_integer = map == 1 && is_among({0xD4, 0xF4, 0xFA, 0xFB, 0xFE});
    const bool is_fused = map == 2 && opcode >= 0x98 && opcode <= 0xBF && (opcode & 8) != 0;
    if ((is_real && (details & 2) != 0) || (is_fused && opcode % 2 == 1)) {
      ++found.scalar;
    } else if (is_wide && (is_real || is_integer || is_fused)) {
      ++found.wide;
    }
  }
  return found;
}

}  // namespace

void note_cpu_loop(void (*function)()) {
  if (current_watch != nullptr) current_watch->note(function);
}

CpuCodeWatch::CpuCodeWatch() : outer_(std::exchange(current_watch, this)) {}
CpuCodeWatch::~CpuCodeWatch() { current_watch = outer_; }

void CpuCodeWatch::note(void (*function)()) {
  saw_unoptimised_ = saw_unoptimised_ || function == nullptr;
  if (function == nullptr || best_instruction_set() == InstructionSet::baseline) return;
  thread_local std::unordered_map<void (*)(), Arithmetic> known;
  const auto [entry, is_new] = known.try_emplace(function);
  if (is_new) entry->second = arithmetic_in(code_of(function));
  const auto [wide, scalar] = entry->second;
  // A vectorised loop is followed by up to seven scalar copies of its body, for its last
  // iterations.
  if (wide > 0 && 8 * wide >= scalar) {
    saw_vectorised_ = true;
  } else if (scalar > 0) {
    saw_scalar_ = true;
  }
}

std::string_view CpuCodeWatch::verdict() const {
  if (saw_unoptimised_) return "unoptimised";
  if (saw_scalar_) return saw_vectorised_ ? "partly vectorised" : "scalar";
  return saw_vectorised_ ? "vectorised" : "";
}

}  // namespace hetra::detail
