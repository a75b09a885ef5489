// The rivals of bench/tuned. Each size is a multiple of what an item takes, so there are no tails.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define IN(name) __global const double* restrict name
#define OUT(name) __global double* restrict name
#define RAMP (double8)(0, 1, 2, 3, 4, 5, 6, 7)

double total_of(double8 v) {
  const double4 half_sums = v.lo + v.hi;
  return (half_sums.x + half_sums.y) + (half_sums.z + half_sums.w);
}

__kernel void saxpy(double a, IN(x), OUT(y)) {
  const int first = get_global_id(0) * 1000;
  for (int i = first; i < first + 1000; ++i) vstore8(a * vload8(i, x) + vload8(i, y), i, y);
}

// Blocks of 8 x 8 turn in registers, in a tile of 80 x 80.
__kernel void transpose(int n, IN(a), OUT(b)) {
  const int top = get_global_id(1) * 80, left = get_global_id(0) * 80;
  for (int i = top; i < top + 80; i += 8) {
    for (int j = left; j < left + 80; j += 8) {
      double8 r[8];
#pragma unroll
      for (int l = 0; l < 8; ++l) r[l] = vload8(0, a + (j + l) * n + i);
#define COLUMN(c) \
  vstore8((double8)(r[0].s##c, r[1].s##c, r[2].s##c, r[3].s##c, r[4].s##c, r[5].s##c, r[6].s##c, \
                    r[7].s##c), 0, b + (i + c) * n + j);
      COLUMN(0) COLUMN(1) COLUMN(2) COLUMN(3) COLUMN(4) COLUMN(5) COLUMN(6) COLUMN(7)
    }
  }
}

// Four rows share each load of x.
__kernel void matvec(int n, IN(a), IN(x), OUT(y)) {
  const int row = get_global_id(0) * 4;
  double8 sums[4] = {0, 0, 0, 0};
  for (int j = 0; j < n; j += 8) {
    const double8 part = vload8(0, x + j);
#pragma unroll
    for (int r = 0; r < 4; ++r) sums[r] += vload8(0, a + (row + r) * n + j) * part;
  }
  for (int r = 0; r < 4; ++r) y[row + r] = total_of(sums[r]);
}

__kernel void histogram(IN(x), __global uint* bins) {
  uint own[256] = {0};
  const int first = get_global_id(0) * 12500;
  for (int i = first; i < first + 12500; ++i) {
    const int8 at = convert_int8((vload8(i, x) + 1) * 128);
    ++own[at.s0], ++own[at.s1], ++own[at.s2], ++own[at.s3];
    ++own[at.s4], ++own[at.s5], ++own[at.s6], ++own[at.s7];
  }
  for (int bin = 0; bin < 256; ++bin) atomic_add(bins + bin, own[bin]);
}

// 8 x 16 sums stay in registers.
__kernel void matmul(int n, IN(a), IN(b), OUT(c)) {
  const int i = get_global_id(1) * 8, j = get_global_id(0) * 16;
  double16 sums[8] = {0, 0, 0, 0, 0, 0, 0, 0};
  for (int l = 0; l < n; ++l) {
    const double16 part = vload16(0, b + l * n + j);
#pragma unroll
    for (int r = 0; r < 8; ++r) sums[r] += a[(i + r) * n + l] * part;
  }
#pragma unroll
  for (int r = 0; r < 8; ++r) vstore16(sums[r], 0, c + (i + r) * n + j);
}

__kernel void jacobi(int n, double weight, IN(u), OUT(v)) {
  const int i = get_global_id(0) + 1, side = n + 2;
  int8 source = 3 * i + 5 * (int8)(1, 2, 3, 4, 5, 6, 7, 8);
  for (int at = i * side + 1; at <= i * side + n; at += 8, source += 40) {
    const double8 around = vload8(0, u + at - side) + vload8(0, u + at + side) +
                           vload8(0, u + at - 1) + vload8(0, u + at + 1);
    vstore8(weight * around + convert_double8(source & 31), 0, v + at);
  }
}

#define GATHER(from, at) (double8)(from[at.s0], from[at.s1], from[at.s2], from[at.s3], \
                                   from[at.s4], from[at.s5], from[at.s6], from[at.s7])

__kernel void nbody(int n, IN(bodies), OUT(acceleration)) {
  const int i = get_global_id(0) * 8;
  const int8 own = 4 * (i + (int8)(0, 1, 2, 3, 4, 5, 6, 7));
  const double8 x = GATHER(bodies, own), y = GATHER((bodies + 1), own);
  const double8 z = GATHER((bodies + 2), own);
  double8 sums[3] = {0, 0, 0};
  for (int j = 0; j < n; ++j) {
    const double4 other = vload4(j, bodies);
    const double8 dx = other.x - x, dy = other.y - y, dz = other.z - z;
    const double8 squared = dx * dx + dy * dy + dz * dz + 1e-3;
    const double8 pull = (other.w + 2) / (squared * sqrt(squared));
    sums[0] += pull * dx, sums[1] += pull * dy, sums[2] += pull * dz;
  }
  double lanes[3][8];
  for (int d = 0; d < 3; ++d) vstore8(sums[d], 0, lanes[d]);
  for (int l = 0; l < 24; ++l) acceleration[3 * i + l] = lanes[l % 3][l / 3];
}

// Two vectors hide the latency of the multiplications. A lane that has escaped only grows.
__kernel void mandelbrot(int n, OUT(counts)) {
  const int i = get_global_id(0);
  const double pixel = 2.4 / n;
  const double16 cy = fma(i + 0.5, pixel, -0.6);
  for (int j = 0; j < n; j += 16) {
    const double16 columns = (double16)(RAMP, RAMP + 8) + (j + 0.5);
    const double16 cx = fma(columns, (double16)pixel, (double16)-1.9);
    double16 x = 0, y = 0;
    long16 count = 0, inside = -1;
    for (int round = 0; round < 64 && any(inside); ++round) {
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        inside = fma(x, x, y * y) <= 4;
        count -= inside;
        const double16 next = fma(x, x, fma(-y, y, cx));
        y = fma(x + x, y, cy);
        x = next;
      }
    }
    vstore16(convert_double16(count), 0, counts + i * n + j);
  }
}

double8 ramp(IN(gradients), int8 key, double8 dx, double dy) {
  const uint8 spread = as_uint8(key) * 0x9e3779b1U + 0x7f4a7c15U;
  const uint8 mixed = (spread ^ (spread >> 15)) * 0x85ebca6bU;
  const uint8 at = ((mixed ^ (mixed >> 13)) >> 24) * 2;
  return GATHER(gradients, at) * dx + GATHER((gradients + 1), at) * dy;
}

#define FADE(t) (t * t * t * (t * (t * 6 - 15) + 10))

__kernel void perlin(int n, IN(gradients), OUT(picture)) {
  const int i = get_global_id(0);
  for (int j = 0; j < n; j += 8) {
    double8 x = (RAMP + (j + 0.5)) * (5.0 / n), total = 0;
    double y = (i + 0.5) * (5.0 / n), amplitude = 1;
    for (int octave = 0; octave < 8; ++octave, x *= 2, y *= 2, amplitude *= 0.5) {
      const int8 column = convert_int8(x), key = column + 7919 * (int)y;
      const double8 dx = x - convert_double8(column), across = FADE(dx);
      const double dy = y - (int)y;
      const double8 a = ramp(gradients, key, dx, dy), b = ramp(gradients, key + 1, dx - 1, dy);
      const double8 c = ramp(gradients, key + 7919, dx, dy - 1);
      const double8 d = ramp(gradients, key + 7920, dx - 1, dy - 1);
      const double8 upper = a + across * (b - a), lower = c + across * (d - c);
      total += amplitude * (upper + FADE(dy) * (lower - upper));
    }
    vstore8(total, 0, picture + i * n + j);
  }
}
