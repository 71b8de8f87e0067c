# verify: ok
# sim: ok
spec: 1
about: A 3-D block over a volume whose rows and slices are padded.
params:
  nx:    {min: 1, max: 1024}
  ny:    {min: 1, max: 1024}
  nz:    {min: 1, max: 512}
  pitch: {min: 1, max: 2048}
  rows:  {min: 1, max: 1024}
assume: ["nx <= pitch", "ny <= rows"]
buffers:
  u: {type: float, size: [nz, rows, pitch], write: once, region: "i % pitch < nx && i / pitch % rows < ny"}
launch:
  grid: ["ceil_div(nx, 16)", "ceil_div(ny, 4)", "ceil_div(nz, 4)"]
  block: [16, 4, 4]
kernel: |
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;
  size_t slice = (size_t)pitch * rows;
  u[z * slice + (size_t)y * pitch + x] = 0.0f;
cases:
  - {nx: 17, ny: 5, nz: 6, pitch: 32, rows: 8}
