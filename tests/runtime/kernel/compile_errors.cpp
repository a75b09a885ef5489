// Mistakes that must not compile, each with a message that says what to write. MISTAKE selects
// one; without it the file is valid.
#include <hetra/detail/symbolic/record.hpp>
#include <hetra/k.hpp>
#include <hetra/kernel.hpp>

#ifndef MISTAKE
#define MISTAKE 0
#endif

const hetra::detail::ir::Kernel& record_mistake() {
  const auto body = [](auto i, auto y, auto a) {
    y[i] = a(i, 0);
#if MISTAKE == 1
    if (i > 0) y[i] = 1;
#elif MISTAKE == 2
    y[i] = i % 2 ? 1 : 2;
#elif MISTAKE == 3
    y[i] = i > 0 && i < 9;
#elif MISTAKE == 4
    y[i] = i < 0 || i > 9;
#elif MISTAKE == 5
    const double old = y[i];
    y[i] = old;
#elif MISTAKE == 6
    double total = 0;
    total += y[i];
#elif MISTAKE == 7
    y[i] = a[i];
#elif MISTAKE == 8
    hetra::opencl(std::string("source"), "entry");
#endif
  };
  return hetra::detail::recorded<1, decltype(body), hetra::detail::ViewParameter<double, 1>,
                                 hetra::detail::ViewParameter<const double, 2>>("m");
}
