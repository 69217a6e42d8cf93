// SHA-1 (FIPS 180-4) of one message for each work-item. Message i is the
// `length` bytes of text that start at byte i.

// Byte `at` of the padded message, apart from the bit count at its very end.
uint padded_byte(__global const uchar *message, uint length, uint at) {
    return at < length ? message[at] : at == length ? 0x80 : 0;
}

__kernel void sha1(__global const uchar *text, __global uint *digests, uint length, uint first) {
    __global const uchar *message = text + get_global_id(0);
    uint h[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint blocks = (length + 8) / 64 + 1;

    for (uint block = 0; block < blocks; block++) {
        uint w[16];
#pragma unroll
        for (uint t = 0; t < 16; t++) {
            uint at = 64 * block + 4 * t;
            w[t] = padded_byte(message, length, at) << 24 | padded_byte(message, length, at + 1) << 16 |
                   padded_byte(message, length, at + 2) << 8 | padded_byte(message, length, at + 3);
        }
        if (block == blocks - 1)
            w[15] = 8 * length;

        uint a = h[0], b = h[1], c = h[2], d = h[3], e = h[4];
        // Unrolled, every index into w is a constant and w stays in registers.
#pragma unroll
        for (uint t = 0; t < 80; t++) {
            if (t >= 16)
                w[t % 16] = rotate(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ w[t % 16], 1u);
            uint mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                         : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                         : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                  : (b ^ c ^ d) + 0xca62c1d6;
            uint next = rotate(a, 5u) + mixed + e + w[t % 16];
            e = d;
            d = c;
            c = rotate(b, 30u);
            b = a;
            a = next;
        }
        h[0] += a;
        h[1] += b;
        h[2] += c;
        h[3] += d;
        h[4] += e;
    }
#pragma unroll
    for (uint i = 0; i < 5; i++)
        digests[5 * (first + get_global_id(0)) + i] = h[i];
}
