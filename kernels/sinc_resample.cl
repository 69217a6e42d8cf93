// Doubles the sampling rate of each row by Whittaker-Shannon interpolation over
// the whole row. ROW is the dimension of the launch that counts rows.
__kernel void resample(__global const float *in, __global float *out, uint samples, uint first_row) {
    size_t row = first_row + get_global_id(ROW), at = get_global_id(1 - ROW);
    // The quarter step keeps every distance away from 0.
    float position = 0.5f * at - 0.25f, sum = 0.0f;
    for (uint i = 0; i < samples; i++) {
        float distance = position - i;
        sum += in[row * samples + i] * sinpi(distance) / (M_PI_F * distance);
    }
    out[row * 2 * samples + at] = sum;
}
