// Memory bandwidth: reads every word once and leaves a sum for each work-item.
// The host repeats this text for each variant.
//
// The buffer is cut into STREAMS parts. In each, a group reads one tile, with
// neighbouring work-items on neighbouring vectors, FETCHES times.
__kernel void NAME(__global const UINTS *restrict in, __global uint *restrict out) {
    uint lanes = get_local_size(0), part = get_global_size(0) * FETCHES;
    in += get_group_id(0) * lanes * FETCHES + get_local_id(0);
    union { UINTS all; uint lane[WIDTH]; } sums;
    UINTS sum = 0;
    for (uint f = 0; f < FETCHES; f++) {
        #pragma unroll
        for (uint s = 0; s < STREAMS; s++)
            sum += in[s * part + f * lanes];
    }
    sums.all = sum;
    uint total = 0;
    #pragma unroll
    for (int l = 0; l < WIDTH; l++)
        total += sums.lane[l];
    out[get_global_id(0)] = total;
}
