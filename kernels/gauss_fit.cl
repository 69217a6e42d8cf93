// Each work-item fits height * exp(-(x - centre)^2 / (2 width^2)) to one curve
// of SAMPLES points on [0, 1), by STEPS steps of Gauss-Newton. Curves are
// interleaved, so that neighbouring work-items read neighbouring floats.
// With ARRAYS defined, residuals and Jacobian are stored before they are summed.

// The normal equations: the rows of J'J, and J'r.
typedef struct {
    float3 row0, row1, row2, right;
} Normal;

void accumulate(Normal *n, float3 slope, float residual) {
    n->row0 += slope * slope.x;
    n->row1 += slope * slope.y;
    n->row2 += slope * slope.z;
    n->right += slope * residual;
}

// Cramer's rule, for a symmetric matrix.
float3 solve(const Normal *n) {
    float3 a = cross(n->row1, n->row2), b = cross(n->row2, n->row0), c = cross(n->row0, n->row1);
    return (float3)(dot(a, n->right), dot(b, n->right), dot(c, n->right)) / dot(n->row0, a);
}

// The model's derivatives by height, centre and width at a sample. The first,
// times the height, is the model's value.
float3 slopes(float3 p, int sample) {
    float z = ((float)sample / SAMPLES - p.y) / p.z;
    float bell = exp(-0.5f * z * z), by_centre = p.x * bell * z / p.z;
    return (float3)(bell, by_centre, by_centre * z);
}

__kernel void fit(__global const float *curves, __global float *fitted) {
    size_t curve = get_global_id(0), count = get_global_size(0);
    float3 p = (float3)(1.0f, 0.5f, 0.125f);

    for (int step = 0; step < STEPS; step++) {
        Normal n;
        n.row0 = n.row1 = n.row2 = n.right = (float3)(0.0f);
#ifdef ARRAYS
        float residuals[SAMPLES], jacobian[3 * SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            float3 slope = slopes(p, i);
            vstore3(slope, i, jacobian);
            residuals[i] = curves[i * count + curve] - p.x * slope.x;
        }
        for (int i = 0; i < SAMPLES; i++)
            accumulate(&n, vload3(i, jacobian), residuals[i]);
#else
        for (int i = 0; i < SAMPLES; i++) {
            float3 slope = slopes(p, i);
            accumulate(&n, slope, curves[i * count + curve] - p.x * slope.x);
        }
#endif
        p += solve(&n);
    }
    vstore3(p, curve, fitted);
}
