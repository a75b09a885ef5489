// The helpers for atomics, of which the languages lack many.
#include "helpers.hpp"

namespace hetra::codegen {
namespace {

using ir::Atomic;

ir::Type word_type(ir::Type type) { return size_of(type) <= 4 ? ir::Type::u32 : ir::Type::u64; }

}  // namespace

// Empty if the language has none. OpenCL's optional 64-bit minimum and maximum are not relied on.
std::string Helpers::native_atomic(Atomic kind, ir::Type type) const {
  if (kind > Atomic::compare_exchange) return "";
  constexpr std::string_view cuda[]{"Add", "Min", "Max", "Exch", "CAS"};
  constexpr std::string_view opencl[]{"add", "min", "max", "xchg", "cmpxchg"};
  const auto at = static_cast<std::size_t>(kind);
  if (spelling_.is_cuda()) {
    return is_floating(type) && kind != Atomic::add ? "" : fmt::format("atomic{}", cuda[at]);
  }
  const bool is_wide = size_of(type) == 8;
  if (is_floating(type) || (is_wide && (kind == Atomic::min || kind == Atomic::max))) return "";
  return fmt::format("{}_{}", is_wide ? "atom" : "atomic", opencl[at]);
}

std::string Helpers::atomic(Atomic kind, ir::Type type, bool is_local, const std::string& element,
                            const std::string& values) {
  if (!spelling_.is_cuda() && size_of(type) == 8) {
    definitions_["#"] = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
  }
  std::string name = native_atomic(kind, type);
  if (name.empty()) {
    constexpr std::string_view kinds[]{"add", "min",      "max",  "exchange",
                                       "",    "multiply", "peek", "replace"};
    name = fmt::format("{}_{}_{}", is_local ? "local" : "global", kinds[static_cast<int>(kind)],
                       short_name(type));
    const std::string_view space = spelling_.is_cuda() ? "" : is_local ? "__local " : "__global ";
    Text text;
    if (kind == Atomic::peek || kind == Atomic::replace) {
      write_word_access(text, name, kind, type, space);
    } else {
      write_exchange_loop(text, name, kind, type, space);
    }
    text.close_to(0);
    definitions_[name] = text.take();
  } else if (spelling_.is_cuda() && type == ir::Type::i64 && kind != Atomic::min &&
             kind != Atomic::max) {
    return fmt::format("(long long){}((unsigned long long*)&{}, {})", name, element, values);
  }
  return fmt::format("{}(&{}{}{})", name, element, values.empty() ? "" : ", ", values);
}

// Between a type and the unsigned word that holds it, in either direction.
std::string Helpers::recast(ir::Type to, ir::Type from, const std::string& value) const {
  if (is_floating(to) || is_floating(from)) return spelling_.bit_cast(to, from, value);
  return fmt::format("({})({})", spelling_.stored_type(to), value);
}

// It starts from a guess, since a plain read would race with the other items.
void Helpers::write_exchange_loop(Text& text, const std::string& name, Atomic kind, ir::Type type,
                                  std::string_view space) const {
  const ir::Type word = word_type(type);
  const std::string wanted = kind == Atomic::exchange ? "value" : combined(kind, "found", "value");
  text.open("{0}{1} {2}({3}{1}* at, {1} value)", spelling_.helper(), spelling_.type(type), name,
            space);
  text.line("{} guess = 0;", spelling_.type(word));
  text.open("for (bool is_seen = false;; is_seen = true)");
  text.line("const {} found = {};", spelling_.type(type), recast(type, word, "guess"));
  text.line("const {} wanted = {};", spelling_.type(word), recast(word, type, wanted));
  // Few values change a minimum or a maximum.
  text.line("if (is_seen && wanted == guess) return found;");
  text.line("const {0} seen = {1}(({2}{0}*)at, guess, wanted);", spelling_.type(word),
            native_atomic(Atomic::compare_exchange, word), space);
  text.line("if (seen == guess) return found;");
  text.line("guess = seen;");
}

// Atomics need a whole word, so a smaller element is a part of one. Exchanging 0 for 0 reads it.
void Helpers::write_word_access(Text& text, const std::string& name, Atomic kind, ir::Type type,
                                std::string_view space) const {
  const ir::Type word = word_type(type);
  const std::string_view bits = spelling_.type(word);
  const std::string_view element = spelling_.stored_type(type);
  const std::string exchange = native_atomic(Atomic::compare_exchange, word);
  const bool is_part = size_of(type) < 4;
  if (kind == Atomic::peek) {
    text.open("{0}{1} {2}({3}{1}* at)", spelling_.helper(), element, name, space);
  } else {
    text.open("{0}bool {2}({3}{1}* at, {1} old, {1} value)", spelling_.helper(), element, name,
              space);
  }
  if (is_part) {
    text.line("const int byte = (int)(({})at % 4);",
              spelling_.is_cuda() ? "unsigned long long" : "size_t");
  }
  text.line("{0}{1}* word = ({0}{1}*){2};", space, bits,
            is_part ? fmt::format("(({}char*)at - byte)", space) : "at");
  const std::string read = fmt::format("{0}(word, ({1})0, ({1})0)", exchange, bits);
  if (kind == Atomic::peek) {
    return text.line("return {};", recast(type, word, is_part ? read + " >> 8 * byte" : read));
  }
  text.line("{0} from = {1}, to = {2};", bits, recast(word, type, "old"),
            recast(word, type, "value"));
  text.line("if (from == to) return true;");
  if (is_part) {
    text.line("const {} mask = {:#x}U << 8 * byte;", bits, (1U << 8 * size_of(type)) - 1);
    text.line("const {} others = {} & ~mask;", bits, read);
    text.line("from = others | (from << 8 * byte & mask);");
    text.line("to = others | (to << 8 * byte & mask);");
  }
  text.line("return {}(word, from, to) == from;", exchange);
}

// An atomic addition returns the old value, from which its exact error follows.
void Helpers::write_shared_sum(Text& text, ir::Type type, bool is_local) {
  const auto add = [&](const std::string& element, const std::string& value) {
    return atomic(Atomic::add, type, is_local, element, value);
  };
  text.open("for (bool is_first = true;; is_first = false)");
  text.line("const {} old = {};", spelling_.type(type), add("at[0]", "value"));
  text.line("const {0} sum = old + value, taken = sum - old;", spelling_.type(type));
  text.line("const {} error = (old - (sum - taken)) + (value - taken);", spelling_.type(type));
  text.line("if (error == 0 || !isfinite(sum)) return;");
  text.line("const {} lost = {};", spelling_.type(type), add("at[errors]", "error"));
  // The errors are a running total too, and have to be moved back before they grow large.
  text.line(
      "if (!is_first || (lost < 0 ? -lost : lost) * 1048576 <= (sum < 0 ? -sum : sum)) return;");
  text.line("value = {};", atomic(Atomic::exchange, type, is_local, "at[errors]", "0"));
}

std::string Helpers::add_compensated(Kept kept, ir::Type type, const std::string& element,
                                     const std::string& errors, const std::string& value) {
  const bool is_local = kept == Kept::in_local_memory;
  const bool is_own = kept == Kept::in_own_copy;
  // Definitions are sorted by name, and this one comes after those that it calls.
  const std::string name = fmt::format("sum_{}_{}",
                                       is_own     ? "own"
                                       : is_local ? "local"
                                                  : "global",
                                       short_name(type));
  Text text;
  text.open("{0}void {1}({2}{3}* at, {4} errors, {3} value)", spelling_.helper(), name,
            spelling_.is_cuda() ? ""
            : is_local          ? "__local "
                                : "__global ",
            spelling_.type(type), spelling_.index());
  if (is_own) {
    text.line("const {} term = value + at[errors], old = at[0], sum = old + term;",
              spelling_.type(type));
    text.line("at[0] = sum;");
    text.line("at[errors] = isfinite(sum) ? term - (sum - old) : 0;");
  } else {
    write_shared_sum(text, type, is_local);
  }
  text.close_to(0);
  definitions_[name] = text.take();
  return fmt::format("{}(&{}, {}, {})", name, element, errors, value);
}

}  // namespace hetra::codegen
