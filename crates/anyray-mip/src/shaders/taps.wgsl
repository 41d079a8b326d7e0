// The box filter: which texels of the level before lie under a texel, and their weights.

// How a texel covers the level before it, along each axis.
struct Taps {
    // Whether the kernel provides for a third texel at all.
    odd: bool,
    // Whether it reaches a third texel.
    three: vec3<bool>,
    // The step to its second texel, which is 0 once the size is 1.
    second: vec3u,
    // A column of three weights for each axis.
    weights: mat3x3f,
}

// Whether the level before this one can have an odd size. The compiler knows.
fn may_be_odd(level: u32) -> bool {
    return select(ODD, ODD_SOURCE, level == 1);
}

fn has_three_taps(level: u32) -> vec3<bool> {
    return vec3(may_be_odd(level)) & (levels[level - 1].size > 2 * levels[level].size);
}

// Of a size 2n + 1, texel i covers (n - i) / n of texel 2i, all of the next, and (i + 1) / n of the third.
fn taps_of(level: u32, at: vec3u) -> Taps {
    let n = levels[level].size;
    let three = has_three_taps(level);
    let scale = levels[level - 1].inverse_size;
    let first = select(vec3(0.5), (vec3f(n) - vec3f(at)) * scale, three);
    let second = select(vec3(0.25), vec3f(n) * scale, three);
    let third = select(vec3(0.25), (vec3f(at) + 1.0) * scale, three);
    let halves = levels[level - 1].size > n;
    return Taps(may_be_odd(level), three, vec3u(halves), transpose(mat3x3f(first, second, third)));
}

// Where there are only two taps, `c` must repeat `b`: a weight of zero would turn an infinite neighbour into NaN.
fn along(taps: Taps, axis: u32, a: vec4f, b: vec4f, c: vec4f) -> vec4f {
    if !taps.odd {
        return join(weigh(a, 0.5), weigh(b, 0.5));
    }
    let weights = taps.weights[axis];
    return join(join(weigh(a, weights.x), weigh(b, weights.y)), weigh(c, weights.z));
}
