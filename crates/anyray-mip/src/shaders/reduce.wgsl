// Makes LEVELS levels from one.
//
// In:  levels[0], from the texture or, after an earlier pass, from `carry`.
// Out: levels[1..=LEVELS] through `put`, and the last of them unrounded in `carry` if another pass follows.
//
// A workgroup keeps its part of the newest level in `tile`, as the f32 values that the filter combines. It makes `span`
// texels of each level and stores the first `stride` of them. The rest, which it needs at odd sizes, are stored by its
// neighbour. Anything in `tile` beyond the span is arbitrary, and reaches no texel within a span.

@group(0) @binding(0) var<uniform> levels: array<Level, LEVEL_SLOTS>;
@group(0) @binding(2) var<storage, read_write> carry: array<vec4f>;

const TILE_TEXELS = TILE.x * TILE.y * TILE.z;
const INVOCATIONS = vec3u(TILE.x, TILE.y / STRIP, TILE.z);
const HALVING = vec3u(2, 2, select(1u, 2u, VOLUME));

var<workgroup> tile: array<vec4f, TILE_TEXELS>;

// How a texel covers the level before it, along each axis.
struct Taps {
    // Whether it reaches a third texel.
    three: vec3<bool>,
    // The step to its second texel, which is 0 once the size is 1.
    second: vec3u,
    // A column of three weights for each axis.
    weights: mat3x3f,
}

fn has_three_taps(level: u32) -> vec3<bool> {
    return vec3(ODD) & (levels[level - 1].size > 2 * levels[level].size);
}

// Of a size 2n + 1, texel i covers (n - i) / n of texel 2i, all of the next, and (i + 1) / n of the third.
fn taps_of(level: u32, at: vec3u) -> Taps {
    let n = levels[level].size;
    let three = has_three_taps(level);
    let scale = levels[level - 1].inverse_size;
    let first = select(vec3(0.5), (vec3f(n) - vec3f(at)) * scale, three);
    let second = select(vec3(0.5), vec3f(n) * scale, three);
    let third = (vec3f(at) + 1.0) * scale;
    return Taps(three, vec3u(levels[level - 1].size > n), transpose(mat3x3f(first, second, third)));
}

fn along(taps: Taps, axis: u32, a: vec4f, b: vec4f, c: vec4f) -> vec4f {
    let weights = taps.weights[axis];
    let two = join(weigh(a, weights.x), weigh(b, weights.y));
    // A weight of zero would turn an infinite neighbour into NaN.
    return select(two, join(two, weigh(c, weights.z)), taps.three[axis]);
}

fn index_in(size: vec3u, at: vec3u) -> u32 {
    return (at.z * size.y + at.y) * size.x + at.x;
}

// A texel of levels[0]. Alpha coverage counts those before `end`, so that each is counted once.
fn fetch(wanted: vec3u, end: vec3u) -> vec4f {
    let at = min(wanted, levels[0].size - 1);
    if FROM_CARRY {
        return carry[levels[0].carry_start + index_in(levels[0].size, at)];
    }
    let texel = read_source(at);
    if all(wanted < end) {
        count_source(texel.a);
    }
    return to_filtered(texel);
}

// The part of a level that this workgroup deals with.
struct Part {
    origin: vec3u,
    span: vec3u,
    stored: vec3u,
}

fn part_of(level: u32, workgroup: vec3u) -> Part {
    let origin = workgroup * levels[level].stride;
    let span = min(levels[level].span, levels[level].size - origin);
    return Part(origin, span, select(levels[level].stride, span, is_last(workgroup)));
}

fn is_last(workgroup: vec3u) -> vec3<bool> {
    return (workgroup + 1) * levels[LEVELS].stride >= levels[LEVELS].size;
}

fn store(level: u32, part: Part, local: vec3u, value: vec4f) {
    if all(local < part.stored) {
        let at = part.origin + local;
        if level == LEVELS && levels[level].carry_start != NOT_CARRIED {
            carry[levels[level].carry_start + index_in(levels[level].size, at)] = value;
        }
        put(level, at, from_filtered(value));
    }
}

// Where a level's texels lie in `tile`. The first fills it; the later ones take its halves in turn.
fn slot(level: u32, local: vec3u) -> u32 {
    return select(0u, TILE_TEXELS / 2, level > 1 && level % 2 == 1) + index_in(tile_size(level), local);
}

fn tile_size(level: u32) -> vec3u {
    return max(TILE >> vec3(level - 1), vec3(1u));
}

// STRIP texels, one above the other. Loops over one are written out, so that all of its loads are issued together.
alias Strip = mat4x4f;

fn strip_along(taps: Taps, axis: u32, a: Strip, b: Strip, c: Strip) -> Strip {
    return Strip(
        along(taps, axis, a[0], b[0], c[0]), along(taps, axis, a[1], b[1], c[1]),
        along(taps, axis, a[2], b[2], c[2]), along(taps, axis, a[3], b[3], c[3]),
    );
}

// The column of levels[0] that starts at `top`, filtered along y.
fn column(top: vec3u, end: vec3u) -> Strip {
    let down = vec3u(0, 1, 0);
    let at = top / HALVING;
    let t0 = fetch(top, end);
    let t1 = fetch(top + down, end);
    let t2 = fetch(top + 2 * down, end);
    let t3 = fetch(top + 3 * down, end);
    let t4 = fetch(top + 4 * down, end);
    let t5 = fetch(top + 5 * down, end);
    let t6 = fetch(top + 6 * down, end);
    let t7 = fetch(top + 7 * down, end);
    var t8 = t7;
    if ODD {
        // This is the first texel of the strip below, if there is one.
        t8 = fetch(top + 8 * down, select(vec3(0u), end, top.y + 9 == levels[0].size.y));
    }
    return Strip(
        along(taps_of(1, at), 1, t0, t1, t2), along(taps_of(1, at + down), 1, t2, t3, t4),
        along(taps_of(1, at + 2 * down), 1, t4, t5, t6), along(taps_of(1, at + 3 * down), 1, t6, t7, t8),
    );
}

// The same, filtered along z as well.
fn slab(taps: Taps, top: vec3u, end: vec3u) -> Strip {
    let near = column(top, end);
    if !VOLUME {
        return near;
    }
    let middle = column(top + vec3(0, 0, 1), end);
    var far = middle;
    if taps.three.z {
        far = column(top + vec3(0, 0, 2), select(vec3(0u), end, top.z + 3 == levels[0].size.z));
    }
    return strip_along(taps, 2, near, middle, far);
}

// Makes levels[1]. An invocation reads two columns; a third is the first of the invocation to its right.
fn first_level(workgroup: vec3u, invocation: vec3u) {
    let part = part_of(1, workgroup);
    let local = invocation * vec3(1, STRIP, 1);
    let top = (part.origin + local) * HALVING;
    let taps = taps_of(1, part.origin + local);
    let end = select((part.origin + part.stored) * HALVING, levels[0].size, is_last(workgroup));
    var left: Strip;
    var right: Strip;
    if all(local < part.span + vec3(u32(taps.three.x), 0, 0)) {
        left = slab(taps, top, end);
        right = slab(taps, top + vec3(1, 0, 0), end);
    }
    var next = right;
    // A barrier needs a condition that is plainly uniform, which no part of `taps` is.
    if has_three_taps(1).x {
        keep_strip(local, left);
        workgroupBarrier();
        let first = slot(1, vec3(min(local.x + 1, TILE.x - 1), local.yz));
        next = Strip(tile[first], tile[first + TILE.x], tile[first + 2 * TILE.x], tile[first + 3 * TILE.x]);
        workgroupBarrier();
    }
    let strip = strip_along(taps, 0, left, right, next);
    if LEVELS > 1 {
        keep_strip(local, strip);
    }
    store(1, part, local, strip[0]);
    store(1, part, local + vec3(0, 1, 0), strip[1]);
    store(1, part, local + vec3(0, 2, 0), strip[2]);
    store(1, part, local + vec3(0, 3, 0), strip[3]);
}

fn keep_strip(local: vec3u, strip: Strip) {
    let first = slot(1, local);
    tile[first] = strip[0];
    tile[first + TILE.x] = strip[1];
    tile[first + 2 * TILE.x] = strip[2];
    tile[first + 3 * TILE.x] = strip[3];
}

fn tile_row(taps: Taps, first: u32) -> vec4f {
    let second = first + taps.second.x;
    return along(taps, 0, tile[first], tile[second], tile[second + u32(taps.three.x)]);
}

fn tile_slice(taps: Taps, first: u32, pitch: u32) -> vec4f {
    let second = first + taps.second.y * pitch;
    let third = second + u32(taps.three.y) * pitch;
    return along(taps, 1, tile_row(taps, first), tile_row(taps, second), tile_row(taps, third));
}

// Makes a level from the one in `tile`, an invocation to a texel.
fn later_level(level: u32, workgroup: vec3u, index: u32) {
    let size = tile_size(level);
    let local = vec3(index % size.x, index / size.x % size.y, index / (size.x * size.y));
    let part = part_of(level, workgroup);
    let busy = index < size.x * size.y * size.z && all(local < part.span);
    var value: vec4f;
    workgroupBarrier();
    if busy {
        let taps = taps_of(level, part.origin + local);
        let before = tile_size(level - 1);
        let first = slot(level - 1, local * HALVING);
        value = tile_slice(taps, first, before.x);
        if VOLUME {
            let second = first + taps.second.z * before.x * before.y;
            let third = second + u32(taps.three.z) * before.x * before.y;
            value = along(taps, 2, value, tile_slice(taps, second, before.x), tile_slice(taps, third, before.x));
        }
    }
    // The second level overwrites the first.
    if level == 2 && LEVELS > 2 {
        workgroupBarrier();
    }
    if busy {
        if level < LEVELS {
            tile[slot(level, local)] = value;
        }
        store(level, part, local, value);
    }
}

@compute @workgroup_size(INVOCATIONS.x * INVOCATIONS.y * INVOCATIONS.z)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) index: u32) {
    let row = index / INVOCATIONS.x;
    first_level(workgroup, vec3(index % INVOCATIONS.x, row % INVOCATIONS.y, select(0, row / INVOCATIONS.y, VOLUME)));
    finish_counting(select(workgroup.z, 0, VOLUME), workgroup.x * TILE_TEXELS / STRIP + index);
    for (var level = 2u; level < END_LEVEL; level++) {
        later_level(level, workgroup, index);
    }
}
