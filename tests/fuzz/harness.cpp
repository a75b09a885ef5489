#include "harness.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <random>
#include <string>

#include "available_memory.hpp"

namespace hetra::fuzz {
namespace {

constexpr std::array edge_numbers{"0",      "1",     "2",    "3",    "-1",         "0.5",
                                  "63",     "64",    "1024", "8191", "1073741824", "2147483647",
                                  "1e-320", "1e-15", "1e12", "1e15", "4294967296", "9e15",
                                  "1e40",   "1e100", "1e308"};

// The first number that starts at or after `from`.
std::string_view number_in(std::string_view text, std::size_t from) {
  constexpr std::string_view numerals = "0123456789.";
  from = text.find_first_of(numerals, text.find_first_not_of(numerals, from));
  text.remove_prefix(std::min(from, text.size()));
  return text.substr(0, text.find_first_not_of(numerals));
}

// The line after the one at `from`, with its end.
std::string_view line_in(std::string_view text, std::size_t from) {
  text.remove_prefix(text.find('\n', from) + 1);
  return text.substr(0, text.find('\n') + 1);
}

// Changing bytes mostly breaks the syntax, so this changes a whole number or line.
std::string edited(std::string_view text, std::minstd_rand& random) {
  const bool is_number = random() % 3 != 0;
  const auto piece = [&] {
    return (is_number ? number_in : line_in)(text, random() % text.size());
  };
  const std::string_view old = piece();
  std::string_view fresh = is_number ? edge_numbers[random() % edge_numbers.size()] : "";
  if (random() % 2 == 0) fresh = piece();
  return std::string(text).replace(old.data() - text.data(), old.size(), fresh);
}

}  // namespace

std::filesystem::path file_with(std::string_view bytes) {
  const std::filesystem::path path = "fuzzed-input";
  // Truncating it would make some file systems write it to the disk.
  std::filesystem::remove(path);
  require((std::ofstream(path, std::ios::binary) << bytes).flush().good());
  return path;
}

void require(bool holds, std::source_location where) {
  if (holds) return;
  std::cerr << where.file_name() << ':' << where.line() << ": this does not hold\n";
  std::abort();
}

}  // namespace hetra::fuzz

// A small machine, so that libFuzzer's limit catches a reader that allocates without asking.
double hetra::apps::available_memory(const std::filesystem::path& /*root*/) { return 4e6; }

std::optional<std::string> hetra::apps::shortage_of(double bytes, double available) {
  if (bytes <= available) return std::nullopt;
  return "needs more memory than there is";
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view text(data, size);
  if (text.empty() || text.find('\0') != text.npos || random() % 3 == 0) {
    return LLVMFuzzerMutate(data, size, most);
  }
  return hetra::fuzz::edited(text, random).copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  hetra::fuzz::read({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
