// What the fuzzers share. Each catches only the exceptions that its reader documents.
#pragma once

#include <filesystem>
#include <source_location>
#include <string_view>

namespace hetra::fuzz {

// Each fuzzer defines this.
void read(std::string_view bytes);

// The same file every time, in the working folder.
std::filesystem::path file_with(std::string_view bytes);

void require(bool holds, std::source_location where = std::source_location::current());

}  // namespace hetra::fuzz
