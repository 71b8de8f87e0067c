// Kernels for tests/e2e/compiled_test.py.
namespace demo {

enum class Mode : short { add, subtract };

class Secret {
  int low;
  long long high;

public:
  __device__ long long sum() const { return low + high; }
};

struct Base {
  char tag;
};

struct Bundle : Base {
  long long *out;
  Secret secret;
  Mode mode;
  bool flag;
  short pair[2];
  union {
    int whole;
    float part;
  };
  unsigned bits : 3;
};

// Writes each thing that it was given.
__global__ void unpack(Bundle bundle, double scale) {
  const long long fields[] = {bundle.tag,  bundle.secret.sum(), int(bundle.mode), bundle.flag,
                              bundle.pair[1], bundle.whole,      (long long)(scale * 2)};
  for (int i = 0; i < 7; i++) bundle.out[i] = fields[i];
}

template <typename T, int kWidth, Mode kMode = Mode::add, int kStep = 1>
__global__ void __launch_bounds__(128) fill(T *y, int n, int unused) {
  __shared__ T staged[kWidth];
  staged[threadIdx.x] = kMode == Mode::add ? kWidth * kStep : -kWidth;
  __syncthreads();
  if (threadIdx.x < n) y[threadIdx.x] = staged[kWidth - 1 - threadIdx.x];
}

__global__ void gather(float *y, const float *const *rows, const float *bias) {
  y[blockIdx.x] = rows[blockIdx.x][0] + (BIAS_IS_CHECKED && !bias ? 0 : *bias);
}

}  // namespace demo

// What is compiled after this file must not mind its macros.
#define N 1024
#define T float
