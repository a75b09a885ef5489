#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "copies.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {

ir::Atomic atomic_for(ir::Combine operation);
// `a` and `b` under an operation that adds, multiplies, or acts as std::min or std::max.
std::string combined(ir::Atomic operation, std::string_view a, std::string_view b);
// For the names of helpers.
std::string_view short_name(ir::Type type);

// Calls that need something declared before the kernel, and those declarations.
class Helpers {
 public:
  Helpers(const Spelling& spelling, std::size_t group) : spelling_(spelling), group_(group) {}

  // `element` is an lvalue, and `values` a list.
  std::string atomic(ir::Atomic kind, ir::Type type, bool is_local, const std::string& element,
                     const std::string& values);
  // Adds to an element whose rounding errors collect `errors` places further on.
  std::string add_compensated(Kept kept, ir::Type type, const std::string& element,
                              const std::string& errors, const std::string& value);
  std::string combine(ir::Combine operation, ir::Type type, std::size_t team,
                      const std::string& value);
  std::string load(int lanes, const std::string& element);
  std::string store(int lanes, const std::string& element, const std::string& value);

  std::string random(bool is_high, const std::string& seed, const std::string& index,
                     const std::string& draw);

  // These return a name. There is none once the language may have no room for another table.
  std::optional<std::string> table(ir::Type type, const std::string& values);
  std::string struct_type(const ir::Parameter& view);

  // What goes before the kernel, and at its top.
  std::string definitions() const;
  void declare_scratch(Text& text) const;

 private:
  std::string native_atomic(ir::Atomic kind, ir::Type type) const;
  std::string recast(ir::Type to, ir::Type from, const std::string& value) const;
  void write_exchange_loop(Text& text, const std::string& name, ir::Atomic kind, ir::Type type,
                           std::string_view space) const;
  void write_word_access(Text& text, const std::string& name, ir::Atomic kind, ir::Type type,
                         std::string_view space) const;
  void write_shared_sum(Text& text, ir::Type type, bool is_local);
  void write_shuffles(Text& text, ir::Combine operation, ir::Type type, std::size_t team) const;
  void write_tree(Text& text, ir::Combine operation, ir::Type type, std::size_t team) const;

  const Spelling& spelling_;
  std::size_t group_;
  std::map<std::string, std::string> definitions_;
  std::set<ir::Type> scratch_;
  std::vector<std::string> tables_;  // their types and values
  std::vector<const ir::Layout*> structs_;
};

}  // namespace hetra::codegen
