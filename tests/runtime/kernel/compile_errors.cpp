// Mistakes that must not compile, each with one message that says what to write. MISTAKE selects
// one; without it the file is valid.
#include <hetra/hetra.hpp>

#ifndef MISTAKE
#define MISTAKE 0
#endif

struct Listed {
  double x;
  int cell;
};
#if MISTAKE == 17
HETRA_STRUCT(Listed, cell, x);
#else
HETRA_STRUCT(Listed, x, cell);
#endif

inline double twice(double x) { return 2 * x; }
inline double x_of(const Listed& each) { return each.x; }

void launch_mistake(hetra::Runtime& rt, const hetra::Buffer<double>& to,
                    const hetra::Buffer<double, 2>& from, const hetra::Buffer<Listed>& listed) {
  namespace k = hetra::k;
  const auto body = [](auto i, auto y, auto a, auto p) {
    y[i] = a(i, 0) + k::sqrt(p[i].x);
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
#elif MISTAKE == 9
    y(i, 0) = y(i, 1) + 1;
#elif MISTAKE == 10
    a(i, 0) = y[i];
#elif MISTAKE == 11
    p[i].x += 1;
#elif MISTAKE == 12
    y[i] = std::sqrt(y[i]);
#elif MISTAKE == 13
    y[i] = std::max(y[i], 0.0);
#elif MISTAKE == 14
    y[i] = std::max(y[i], a(i, 0));
#elif MISTAKE == 15
    y[i] = twice(y[i]);
#elif MISTAKE == 16
    y[i] = x_of(p[i]);
#elif MISTAKE == 18
    y[i] = k::array<300>(i, 0.0)[i];
#elif MISTAKE == 19
    y[i] = std::sqrt(i);
#endif
  };
  const hetra::Kernel kernel{"m", body};
#if MISTAKE == 20
  rt.parallel_for(9, kernel, out(to), in(from));
#elif MISTAKE == 21
  rt.parallel_for({9, 9}, kernel, out(to), in(from), in(listed));
#elif MISTAKE == 22
  rt.parallel_for(9, kernel, to, in(from), in(listed));
#else
  rt.parallel_for(9, kernel, out(to), in(from), in(listed));
#endif
}
