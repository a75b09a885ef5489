#pragma once

namespace hetra::dense {

// While one lives, BLAS starts no threads for the thread that made it. OpenBLAS has one setting
// for the process, so the program's own calls are serial for that time too.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

 private:
  int openmp_threads_ = 0;
  int mkl_threads_ = 0;
};

}  // namespace hetra::dense
