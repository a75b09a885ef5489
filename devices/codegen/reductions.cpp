#include "reductions.hpp"

#include "mapping.hpp"

namespace hetra::codegen {

ReductionWriter::ReductionWriter(Text& text, const Dialect& dialect, const ir::Parameter& view,
                                 std::size_t position, std::size_t items_for_each_copy)
    : text_(text),
      dialect_(dialect),
      spelling_(dialect.spelling),
      view_(view),
      name_(argument_name(position)),
      size_(product_of(name_ + "_extent", 0, view.rank)),
      items_(items_for_each_copy) {}

void ReductionWriter::open_element_loop() {
  text_.open("for ({} e = {}; e < {}; e += {})", spelling_.index(),
             items_ == 1 ? "0" : spelling_.local_id(), size_, items_);
}

void ReductionWriter::store(std::string_view element, const std::string& value) {
  for (int c = 0; c < view_.components; ++c) {
    text_.line(
        "{}[{}] = {};", name_,
        view_.components == 1 ? std::string(element) : fmt::format("2 * {} + {}", element, c),
        component_name(value, view_, c));
  }
}

void ReductionWriter::start(Index most_elements) {
  const std::string_view type = spelling_.type(view_.type);
  const std::string copy = fmt::format("{}_offset + {} * {}", name_,
                                       items_ == 1 ? "item" : spelling_.group_id(0), size_);
  text_.line("{} += {};", name_, view_.components == 1 ? copy : fmt::format("2 * ({})", copy));
  if (dialect_.reductions == Reductions::in_registers) {
    for (int c = 0; c < view_.components; ++c) {
      text_.line("{} {} = {};", type, component_name(name_ + "_total", view_, c),
                 component_name(name_ + "_identity", view_, c));
    }
    return;
  }
  for (int d = 0; d + 1 < view_.rank; ++d) {
    text_.line("const {} {}_stride{} = {};", spelling_.index(), name_, d,
               product_of(name_ + "_extent", d + 1, view_.rank));
  }
  if (dialect_.reductions == Reductions::in_copies) {
    open_element_loop();
    store("e", name_ + "_identity");
    return text_.close();
  }
  text_.line("{} {} {}_shared[{}];", spelling_.local(), type, name_, most_elements);
  open_element_loop();
  text_.line("{0}_shared[e] = {0}_identity;", name_);
  text_.close();
  text_.line("{};", spelling_.barrier());
}

void ReductionWriter::finish(ir::Combine operation) {
  if (dialect_.reductions == Reductions::in_copies) return;
  if (dialect_.reductions == Reductions::in_local_memory) {
    text_.line("{};", spelling_.barrier());
    open_element_loop();
    store("e", name_ + "_shared[e]");
    return text_.close();
  }
  if (items_ == 1) return store("0", name_ + "_total");
  for (int c = 0; c < view_.components; ++c) {
    const std::string total = component_name(name_ + "_total", view_, c);
    text_.line("{} = {};", total, dialect_.helpers.combine(operation, view_.type, items_, total));
  }
  text_.open("if ({} == 0)", spelling_.local_id());
  store("0", name_ + "_total");
  text_.close();
}

}  // namespace hetra::codegen
