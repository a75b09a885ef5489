// Turns a kernel's body into IR by calling it with symbolic arguments.
#pragma once

#include <hetra/detail/symbolic/view.hpp>

#include <array>
#include <atomic>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hetra::detail::ir {
struct Kernel;
}

namespace hetra::detail {
namespace symbolic {

template <class T>
constexpr ir::Parameter describe(ir::ParameterKind kind, int rank) {
  static_assert(count_numbers<T>() <= ir::most_fields,
                "an element or an argument holds at most 256 numbers");
  if constexpr (KernelAggregate<T>) {
    return {kind, Type::u8, count_numbers<T>(), rank, 0, &layout_of<T>};
  } else if constexpr (KernelComplex<T>) {
    return {kind, type_of<typename T::value_type>(), 2, rank};
  } else {
    return {kind, type_of<T>(), 1, rank};
  }
}

struct Recording;
class Recordings;

// One lambda with one list of parameters.
struct PortableBody {
  int rank;
  std::span<const ir::Parameter> parameters;
  void (*record)();
  Fingerprint (*list_constants)(std::vector<std::uint64_t>& constants);
  std::atomic<Recordings*> recordings{nullptr};  // made at the first launch, and never freed
};

// The IR of a body as it would run now. It lasts as long as the process.
struct Recorded {
  const ir::Kernel* kernel = nullptr;
  Recording* doubted = nullptr;  // unless it is known to compute what the body does
  Fingerprint fingerprint;
  // The bits of constants that have changed since the first launch. The kernel takes them as
  // parameters, after those of the body.
  std::vector<std::uint64_t> globals;
};

// Any thread may call it. Throws UsageError.
Recorded find_or_record(PortableBody& body, Fingerprinter fingerprinter, std::string_view name);

template <class Body, class... Parameters, int... Dimension, int... Position>
void call(std::integer_sequence<int, Dimension...>, std::integer_sequence<int, Position...>) {
  Body{}(Value<Index>(trace::input(Op::index, Type::i64, 0, Dimension))...,
         Parameters::stand_in(Position)...);
}

template <int Rank, class Body, class... Parameters>
struct Calls {
  static constexpr std::array<ir::Parameter, sizeof...(Parameters)> parameters{
      Parameters::description...};

  static void record() {
    call<Body, Parameters...>(std::make_integer_sequence<int, Rank>{},
                              std::make_integer_sequence<int, sizeof...(Parameters)>{});
  }

  static Fingerprint fingerprint() {
    Replay replay;
    record();
    return replay.fingerprint();
  }

  // It takes longer to compile, and for most bodies is then a constant, but only from -O2 upwards.
#ifdef HETRA_BELOW_O2
  static Fingerprint folded_fingerprint() { return fingerprint(); }
#else
  [[gnu::flatten]] static Fingerprint folded_fingerprint() { return fingerprint(); }
#endif

  static Fingerprint list_constants(std::vector<std::uint64_t>& constants) {
    Replay replay(&constants);
    record();
    return replay.fingerprint();
  }
};

template <int Rank, class Body, class... Parameters>
constinit inline PortableBody body_of{Rank, Calls<Rank, Body, Parameters...>::parameters,
                                      Calls<Rank, Body, Parameters...>::record,
                                      Calls<Rank, Body, Parameters...>::list_constants};

}  // namespace symbolic

template <class T>
struct ScalarParameter {
  static constexpr ir::Parameter description = symbolic::describe<T>(ir::ParameterKind::scalar, 0);

  static symbolic::Value<T> stand_in(int position) {
    const auto component = [position](int part, ir::Type type) {
      return symbolic::trace::input(ir::Op::scalar, type, position, part);
    };
    if constexpr (KernelReal<T>) {
      return symbolic::Value<T>(component(0, description.type));
    } else {
      std::array<ir::Id, count_numbers<T>()> ids;
      for (int part = 0; part < description.components; ++part)
        ids[part] = component(part, fields_of<T>[part].type);
      symbolic::Cells<T> cells;
      symbolic::trace::variables(fields_of<T>, ids.data(), cells.data());
      return symbolic::Value<T>(symbolic::as_lvalue({cells.data()}));
    }
  }
};

// T is const for a view that is only read.
template <class T, int Rank>
struct ViewParameter {
  static constexpr ir::Parameter description = symbolic::describe<std::remove_const_t<T>>(
      std::is_const_v<T> ? ir::ParameterKind::input : ir::ParameterKind::writable, Rank);

  static symbolic::View<T, Rank> stand_in(int position) {
    return symbolic::View<T, Rank>(position);
  }
};

template <class T, int Rank>
struct ReducedParameter : ViewParameter<T, Rank> {
  static constexpr ir::Parameter description =
      symbolic::describe<T>(ir::ParameterKind::reduced, Rank);
};

// The IR of Body for these parameters. Throws UsageError.
template <int Rank, class Body, class... Parameters>
const ir::Kernel& recorded(std::string_view name) {
  return *symbolic::find_or_record(symbolic::body_of<Rank, Body, Parameters...>,
                                   symbolic::Calls<Rank, Body, Parameters...>::fingerprint, name)
              .kernel;
}

}  // namespace hetra::detail
