#pragma once

#include <functional>

#include "lower.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {

// Writes the loops that give each work item its cells, around calls of `write_body`.
void write_mapping(Text& text, const Lowered& lowered, const Spelling& spelling,
                   const std::function<void(const ir::Kernel&)>& write_body);

// "stem1 * stem2", for the dimensions from `first` up to `last`.
std::string product_of(const std::string& stem, int first, int last);

}  // namespace hetra::codegen
