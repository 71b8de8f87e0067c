// The kernels of the specs in this folder, line for line, for Oclgrind.

kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    local float left[16][16];
    local float right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_group_id(0) * 16 + x, row = get_group_id(1) * 16 + y;
    float total = 0.0f;
    for (int tile = 0; tile < n; tile += 16) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            total += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = total;
}

kernel void elementwise(global const float *a, global const float *b, global float *c, int n) {
    int at = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (at < n)
        c[at] = 2.0f * a[at] + b[at];
}

kernel void reduction(global const float *a, global float *sums, int n) {
    local float parts[256];
    int me = get_local_id(0);
    parts[me] = a[get_group_id(0) * 256 + me];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int width = 128; width > 0; width >>= 1) {
        if (me < width)
            parts[me] += parts[me + width];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        sums[get_group_id(0)] = parts[0];
}

kernel void transpose(global const float *a, global float *b, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = a[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    b[(left + y) * n + top + x] = tile[x][y];
}
