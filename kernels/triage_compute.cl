// Peak FP32: CHAINS independent multiply-adds on vectors of WIDTH floats,
// DEPTH times over in each round. The host repeats this text for each variant.
//
// It passes 1 for scale and step, which no compiler can know. Every lane then
// counts its own operations, exactly, and the result proves that all were done.
#pragma OPENCL FP_CONTRACT ON

__kernel void NAME(__global uint *out, float scale, float step, uint rounds) {
    union { FLOATS all; float lane[WIDTH]; } v;
    #pragma unroll
    for (int l = 0; l < WIDTH; l++)
        v.lane[l] = (get_global_id(0) & 255) + l;
    FLOATS x[CHAINS];
    #pragma unroll
    for (int c = 0; c < CHAINS; c++)
        x[c] = v.all + (float)(c * WIDTH);

    #pragma unroll 1
    for (uint round = 0; round < rounds; round++) {
        #pragma unroll
        for (int d = 0; d < DEPTH; d++) {
            #pragma unroll
            for (int c = 0; c < CHAINS; c++)
                x[c] = x[c] * scale + step;
        }
    }

    uint sum = 0;
    #pragma unroll
    for (int c = 0; c < CHAINS; c++) {
        v.all = x[c];
        #pragma unroll
        for (int l = 0; l < WIDTH; l++)
            sum += (uint)v.lane[l];
    }
    out[get_global_id(0)] = sum;
}
