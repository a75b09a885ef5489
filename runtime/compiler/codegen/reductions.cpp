#include "reductions.hpp"

#include "mapping.hpp"
#include "passes/passes.hpp"

namespace hetra::codegen {

ReductionWriter::ReductionWriter(Text& text, const Dialect& dialect, const Layout& layout,
                                 const ir::Parameter& view, std::size_t position)
    : text_(text),
      dialect_(dialect),
      spelling_(dialect.spelling),
      layout_(layout),
      view_(view),
      argument_(dialect.reduced[position]),
      name_(argument_name(position)),
      size_(product_of(name_ + "_extent", 0, view.rank)) {}

void ReductionWriter::open_element_loop() {
  const bool is_own = layout_.copies == Copies::for_items;
  text_.open("for ({} e = {}; e < {}; e += {})", spelling_.index(),
             is_own ? "0" : spelling_.local_id(), size_, is_own ? 1 : layout_.group);
}

std::string ReductionWriter::element(std::string_view at, int component) const {
  if (view_.is_struct()) return fmt::format("{}[{}].m{}", name_, at, component);
  if (view_.is_number()) return fmt::format("{}[{}]", name_, at);
  return fmt::format("{}[2 * ({}) + {}]", name_, at, component);
}

void ReductionWriter::store(std::string_view at, const std::string& value) {
  for (int c = 0; c < view_.components; ++c)
    text_.line("{} = {};", element(at, c), component_name(value, view_, c));
}

// Most elements of a group's sparse histogram are untouched, and need no atomic.
void ReductionWriter::merge(std::string_view at, const std::string& value) {
  for (int c = 0; c < view_.components; ++c) {
    const std::string part = component_name(value, view_, c);
    if (argument_.is_compensated) {
      text_.line("if ({} != 0) {};", part,
                 dialect_.helpers.add_compensated(Kept::in_shared_copy, view_.type, element(at, c),
                                                  name_ + "_errors", part));
      continue;
    }
    text_.line("if ({} != {}) {};", part, component_name(name_ + "_identity", view_, c),
               dialect_.helpers.atomic(atomic_for(argument_.combine), view_.type, false,
                                       element(at, c), part));
  }
}

void ReductionWriter::reset() {
  text_.open("for ({} e = {}; e < {}copies * {}; e += {} * {})", spelling_.index(),
             spelling_.global_id(), has_pairs() ? "2 * " : "", size_, spelling_.group_count(0),
             layout_.group);
  store(name_ + "_offset + e", name_ + "_identity");
  text_.close();
}

// The launches that follow the first go on from what it has left in the group's copy.
void ReductionWriter::start_register() {
  const bool goes_on = layout_.has_worklist && layout_.copies == Copies::for_groups;
  for (int c = 0; c < view_.components; ++c) {
    std::string first = component_name(name_ + "_identity", view_, c);
    if (goes_on) {
      first = fmt::format("phase > {} && {} == 0 ? {} : {}", static_cast<int>(Phase::produce),
                          spelling_.local_id(), element("0", c), first);
    }
    text_.line("{} {} = {};", spelling_.type(field_of(view_, c).type),
               component_name(name_ + "_total", view_, c), first);
    if (argument_.is_compensated)
      text_.line("{} {} = 0;", spelling_.type(view_.type),
                 component_name(name_ + "_moved", view_, c));
  }
}

// Kahan's step: what rounding drops stays in the register.
void ReductionWriter::move_register() {
  if (!is_compensated_register()) return;
  for (int c = 0; c < view_.components; ++c) {
    const std::string total = component_name(name_ + "_total", view_, c);
    const std::string moved = component_name(name_ + "_moved", view_, c);
    text_.line("const {0} {1}_sum = {1} + {2};", spelling_.type(view_.type), moved, total);
    text_.line("{1} = isfinite({0}_sum) ? {1} - ({0}_sum - {0}) : 0;", moved, total);
    text_.line("{0} = {0}_sum;", moved);
  }
}

void ReductionWriter::start() {
  std::string copy = layout_.copies == Copies::for_items ? "item" : spelling_.group_id(0);
  if (layout_.copies == Copies::shared) copy += " % copies";
  const std::string offset = fmt::format("{}_offset + {} * {}", name_, copy, size_);
  text_.line("{} += {};", name_, !view_.is_complex() ? offset : fmt::format("2 * ({})", offset));
  if (has_pairs()) {
    text_.line("const {} {}_errors = {}copies * {};", spelling_.index(), name_,
               !view_.is_complex() ? "" : "2 * ", size_);
  }
  if (has_pairs() && layout_.copies == Copies::for_items) {
    open_element_loop();
    store(fmt::format("copies * {} + e", size_), name_ + "_identity");
    text_.close();
  }
  if (argument_.kept == Kept::in_register) return start_register();
  for (int d = 0; d + 1 < view_.rank; ++d) {
    text_.line("const {} {}_stride{} = {};", spelling_.index(), name_, d,
               product_of(name_ + "_extent", d + 1, view_.rank));
  }
  if (argument_.kept == Kept::in_shared_copy) return;
  if (argument_.kept == Kept::in_own_copy) {
    open_element_loop();
    store("e", name_ + "_identity");
    return text_.close();
  }
  text_.line("{} {} {}_shared[{}];", spelling_.local(), spelling_.type(view_.type), name_,
             argument_.most_elements * (argument_.is_compensated ? 2 : 1));
  open_element_loop();
  text_.line("{0}_shared[e] = {0}_identity;", name_);
  if (argument_.is_compensated)
    text_.line("{}_shared[{} + e] = 0;", name_, argument_.most_elements);
  text_.close();
  text_.line("{};", spelling_.barrier());
}

void ReductionWriter::finish() {
  if (argument_.kept == Kept::in_local_memory) {
    text_.line("{};", spelling_.barrier());
    open_element_loop();
    if (argument_.is_compensated)
      text_.line("{0}_shared[e] += {0}_shared[{1} + e];", name_, argument_.most_elements);
    merge("e", name_ + "_shared[e]");
    return text_.close();
  }
  if (argument_.kept != Kept::in_register) return;
  const std::string total = name_ + "_total";
  for (int c = 0; argument_.is_compensated && c < view_.components; ++c)
    text_.line("{} += {};", component_name(total, view_, c),
               component_name(name_ + "_moved", view_, c));
  if (layout_.copies == Copies::for_items) return store("0", total);
  for (int c = 0; c < view_.components; ++c) {
    const std::string part = component_name(total, view_, c);
    text_.line("{} = {};", part,
               dialect_.helpers.combine(argument_.combine, view_.type, layout_.group, part));
  }
  text_.open("if ({} == 0)", spelling_.local_id());
  layout_.copies == Copies::shared ? merge("0", total) : store("0", total);
  text_.close();
}

}  // namespace hetra::codegen
