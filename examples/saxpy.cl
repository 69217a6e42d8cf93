// y = a x + y. Try: clscope run examples/saxpy.cl --arg n=4000000 --arg a=0.5
__kernel void saxpy(float a, __global const float *x, __global float *y, uint n) {
    uint i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}
