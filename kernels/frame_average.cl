// Adds one frame of floats to the running sum.
__kernel void add_frame(__global float *sum, __global const float *frame) {
    size_t pixel = get_global_id(0);
    sum[pixel] += frame[pixel];
}

// Adds `count` 8-bit frames to the running sum, or starts a new sum with them.
__kernel void add_frames(__global float *sum, __global const uchar *frames, uint count, uint start) {
    size_t pixel = get_global_id(0), pixels = get_global_size(0);
    uint total = 0;
    for (uint frame = 0; frame < count; frame++)
        total += frames[frame * pixels + pixel];
    sum[pixel] = (start ? 0.0f : sum[pixel]) + total;
}
