// Adds one frame of floats to the running sum.
__kernel void add_frame(__global float *sum, __global const float *frame) {
    size_t pixel = get_global_id(0);
    sum[pixel] += frame[pixel];
}

// Adds `count` 8-bit frames to the running sum, or starts a new sum with them.
// A work-item takes 16 pixels, and the last one whatever is left.
__kernel void add_frames(__global float *sum, __global const uchar *frames, uint count, uint start, ulong pixels) {
    size_t first = 16 * get_global_id(0);
    if (first + 16 <= pixels) {
        float16 total = start ? (float16)(0.0f) : vload16(0, sum + first);
        for (uint frame = 0; frame < count; frame++)
            total += convert_float16(vload16(0, frames + frame * pixels + first));
        vstore16(total, 0, sum + first);
        return;
    }
    for (size_t pixel = first; pixel < pixels; pixel++) {
        float total = start ? 0.0f : sum[pixel];
        for (uint frame = 0; frame < count; frame++)
            total += frames[frame * pixels + pixel];
        sum[pixel] = total;
    }
}
