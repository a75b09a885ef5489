#pragma once

#include "body.hpp"

namespace hetra::codegen {

// The code before and after the loops that sets up the copy of a reduced argument, and stores it.
class ReductionWriter {
 public:
  ReductionWriter(Text& text, const Dialect& dialect, const Layout& layout,
                  const ir::Parameter& view, std::size_t position);

  // For copies that groups share, which need a launch of their own to get the identity.
  void reset();
  void start();
  bool is_compensated_register() const {
    return argument_.is_compensated && argument_.kept == Kept::in_register;
  }
  // For every few trips of the loops, between two runs of the body.
  void move_register();
  void finish();

 private:
  bool has_pairs() const { return layout_.copy_needs.come_in_pairs; }
  void open_element_loop();
  std::string element(std::string_view at, int component) const;
  void store(std::string_view at, const std::string& value);
  void merge(std::string_view at, const std::string& value);
  void start_register();

  Text& text_;
  const Dialect& dialect_;
  const Spelling& spelling_;
  const Layout& layout_;
  const ir::Parameter& view_;
  ReducedArgument argument_;
  std::string name_;
  std::string size_;
};

}  // namespace hetra::codegen
