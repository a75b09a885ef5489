// An OpenCL C blur, unchanged, shares an image with a CPU function.
// Try --hetra-devices=cpu,opencl --hetra-split=static:0.5,0.5.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <vector>

using hetra::Box, hetra::Extent, hetra::halo, hetra::in, hetra::Index, hetra::out;
using Pixel = std::array<unsigned char, 4>;  // laid out as uchar4
constexpr int radius = 2;
constexpr int side = 2 * radius + 1;

constexpr const char* original = R"(
__kernel void blur(__global const uchar4* src, __global uchar4* dst, __constant float* weights,
                   int width, int height) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float4 sum = 0;
  for (int dy = -RADIUS; dy <= RADIUS; ++dy)
    for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
      const uchar4 p = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
      sum += weights[(dy + RADIUS) * (2 * RADIUS + 1) + dx + RADIUS] * convert_float4(p);
    }
  dst[y * width + x] = convert_uchar4_sat(sum);
})";

template <class Image, class Weights>
Pixel blurred(Image src, Weights weights, int y, int x, int width, int height) {
  std::array<float, 4> sum{};
  for (int tap = 0; tap < side * side; ++tap) {
    const Pixel p = src(std::clamp(y + tap / side - radius, 0, height - 1),
                        std::clamp(x + tap % side - radius, 0, width - 1));
    for (int c = 0; c < 4; ++c) sum[c] += weights[tap] * p[c];
  }
  Pixel result;
  std::ranges::copy(sum, result.begin());
  return result;
}

// Its views are `auto` so that --hetra-check can test the footprints below.
constexpr auto on_cpu = [](Box<2> chunk, auto src, auto dst, auto weights, int width, int height) {
  for (Index y = chunk.lo[0]; y < chunk.hi[0]; ++y) {
    for (Index x = chunk.lo[1]; x < chunk.hi[1]; ++x) {
      dst(y, x) = blurred(src, weights, y, x, width, height);
    }
  }
};

int main(int argc, char** argv) {
  constexpr int width = 641;
  constexpr int height = 479;
  std::mt19937 random{1};
  std::vector<Pixel> image(std::size_t{width} * height);
  std::vector<Pixel> result(image.size());
  for (Pixel& pixel : image) std::ranges::generate(pixel, std::ref(random));
  // Multiples of 1/256 add up exactly, so all devices must agree to the bit.
  constexpr float binomial[side]{1, 4, 6, 4, 1};
  std::array<float, std::size_t{side} * side> weights;
  for (int t = 0; t < side * side; ++t) weights[t] = binomial[t / side] * binomial[t % side] / 256;

  const hetra::Kernel blur{"blur", hetra::opencl(original, "blur", "-DRADIUS=2"),
                           hetra::cpu(on_cpu)};

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  const Extent size{height, width};  // the reverse of OpenCL's order
  rt.parallel_for(size, blur, in(rt.wrap(image, size), halo(radius)),
                  out(rt.wrap(result, size), halo(0)), in(rt.wrap(weights)), width, height);
  rt.wait();

  for (std::size_t d = 0; d < rt.devices().size(); ++d) {
    std::printf("%s made %.0f pixels\n", rt.devices()[d].id().c_str(), rt.usage()[d].work);
  }
  const auto at = [&](int y, int x) { return image[y * width + x]; };
  for (int p = 0; p < width * height; ++p) {
    if (result[p] != blurred(at, weights.data(), p / width, p % width, width, height)) return 1;
  }
}
