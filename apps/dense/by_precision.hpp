#pragma once

#include <type_traits>

namespace hetra::dense {

// Libraries in C name a routine after its precision.
template <class T, class Single, class Double>
constexpr auto by_precision(Single* for_float, Double* for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

}  // namespace hetra::dense
