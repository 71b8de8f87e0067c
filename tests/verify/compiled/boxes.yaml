spec: 1
params:
  rows: {min: 1, max: 1 << 16}
  cols: {min: 4, max: 1 << 16, multiple_of: 4}
buffers:
  y: {type: float, size: [rows, cols], write: once}
tensor_maps:
  map: {buffer: y, size: [cols, rows], strides: [4 * cols], box: [16, 8]}
launch: {grid: ["ceil_div(cols, 16)", "ceil_div(rows, 8)"], block: 1}
source: {file: boxes.ptx, arguments: [map]}
