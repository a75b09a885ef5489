#pragma once

#include "body.hpp"

namespace hetra::codegen {

// The code before and after the loops that sets up the copy of a reduced argument, and stores it.
class ReductionWriter {
 public:
  ReductionWriter(Text& text, const Dialect& dialect, const ir::Parameter& view,
                  std::size_t position, std::size_t items_for_each_copy);

  void start(Index most_elements);
  void finish(ir::Combine operation);

 private:
  void open_element_loop();
  void store(std::string_view element, const std::string& value);

  Text& text_;
  const Dialect& dialect_;
  const Spelling& spelling_;
  const ir::Parameter& view_;
  std::string name_;
  std::string size_;
  std::size_t items_;
};

}  // namespace hetra::codegen
