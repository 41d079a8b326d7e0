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
const INVOCATIONS = TILE_TEXELS / STRIP;
// The rows between the texels of an invocation's strip. With three taps, neighbours share a row of the source.
const STRIP_STEP = select(PATCH_ROWS, 1u, ODD_SOURCE);
const HALVING = vec3u(2, 2, select(1u, 2u, VOLUME));

var<workgroup> tile: array<vec4f, TILE_TEXELS>;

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

fn has_three_taps(level: u32) -> vec3<bool> {
    return vec3(select(ODD, ODD_SOURCE, level == 1)) & (levels[level - 1].size > 2 * levels[level].size);
}

// Of a size 2n + 1, texel i covers (n - i) / n of texel 2i, all of the next, and (i + 1) / n of the third.
fn taps_of(level: u32, at: vec3u) -> Taps {
    let n = levels[level].size;
    let three = has_three_taps(level);
    let scale = levels[level - 1].inverse_size;
    let first = select(vec3(0.5), (vec3f(n) - vec3f(at)) * scale, three);
    let second = select(vec3(0.25), vec3f(n) * scale, three);
    let third = select(vec3(0.25), (vec3f(at) + 1.0) * scale, three);
    return Taps(select(ODD, ODD_SOURCE, level == 1), three, vec3u(levels[level - 1].size > n), transpose(mat3x3f(first, second, third)));
}

// Where there are only two taps, `c` must repeat `b`: a weight of zero would turn an infinite neighbour into NaN.
fn along(taps: Taps, axis: u32, a: vec4f, b: vec4f, c: vec4f) -> vec4f {
    if !taps.odd {
        return join(weigh(a, 0.5), weigh(b, 0.5));
    }
    let weights = taps.weights[axis];
    return join(join(weigh(a, weights.x), weigh(b, weights.y)), weigh(c, weights.z));
}

fn index_in(size: vec3u, at: vec3u) -> u32 {
    return (at.z * size.y + at.y) * size.x + at.x;
}

// The texels of levels[0] that an invocation counts for alpha coverage, so that each is counted once.
struct Share {
    // Those from here on belong to other workgroups.
    end: vec3u,
    // Whether no other invocation of the workgroup starts at this one's third taps.
    has_thirds: vec3<bool>,
}

// A texel of levels[0], or anything if `at` is outside it.
fn fetch(at: vec3u, share: Share, is_own: bool) -> vec4f {
    if FROM_CARRY {
        return carry[levels[0].carry_start + index_in(levels[0].size, min(at, levels[0].size - 1))];
    }
    let texel = read_source(at);
    if is_own && all(at < share.end) {
        count_source(texel.a);
    }
    return to_filtered(texel);
}

// The first texel of a level that this workgroup makes. Without odd sizes, tiles do not overlap.
fn origin_of(level: u32, workgroup: vec3u) -> vec3u {
    return workgroup * select(tile_size(level), levels[level].stride, ODD);
}

// Where the texels that it stores end.
fn end_of(level: u32, workgroup: vec3u) -> vec3u {
    if !ODD {
        return levels[level].size;
    }
    let is_last = (workgroup + 1) * levels[LEVELS].stride >= levels[LEVELS].size;
    return select((workgroup + 1) * levels[level].stride, levels[level].size, is_last);
}

fn store(level: u32, workgroup: vec3u, local: vec3u, value: vec4f) {
    let at = origin_of(level, workgroup) + local;
    let is_inside = at < end_of(level, workgroup);
    if is_inside.x && is_inside.y && (is_inside.z || !VOLUME) {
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

// The texels of levels[1] that one invocation makes, one above the other.
alias Strip = array<vec4f, STRIP>;

fn strip_along(taps: Taps, axis: u32, a: Strip, b: Strip, c: Strip) -> Strip {
    var strip: Strip;
    for (var i = 0u; i < STRIP; i++) {
        strip[i] = along(taps, axis, a[i], b[i], c[i]);
    }
    return strip;
}

// The column of levels[0] that starts at `top`, filtered along y.
fn column(top: vec3u, share: Share, is_own: bool) -> Strip {
    let at = top / HALVING;
    let taps = taps_of(1, at);
    var firsts: array<vec4f, STRIP + 1>;
    var seconds: Strip;
    for (var i = 0u; i < STRIP; i++) {
        let first = top + vec3(0, 2 * STRIP_STEP * i, 0);
        firsts[i] = fetch(first, share, is_own);
        seconds[i] = fetch(first + vec3(0, taps.second.y, 0), share, is_own && taps.second.y == 1);
    }
    if ODD_SOURCE {
        // This is the first texel of the strip below, if there is one.
        firsts[STRIP] = fetch(top + vec3(0, 2 * STRIP, 0), share, is_own && share.has_thirds.y);
    }
    var strip: Strip;
    for (var i = 0u; i < STRIP; i++) {
        let third = select(seconds[i], firsts[i + 1], taps.three.y);
        strip[i] = along(taps_of(1, at + vec3(0, i, 0)), 1, firsts[i], seconds[i], third);
    }
    return strip;
}

// The same, filtered along z as well.
fn slab(taps: Taps, top: vec3u, share: Share, is_own: bool) -> Strip {
    let near = column(top, share, is_own);
    if !VOLUME {
        return near;
    }
    let middle = column(top + vec3(0, 0, taps.second.z), share, is_own && taps.second.z == 1);
    var far = middle;
    if taps.three.z {
        far = column(top + vec3(0, 0, 2), share, is_own && share.has_thirds.z);
    }
    return strip_along(taps, 2, near, middle, far);
}

// Where an invocation's strip starts in the tile. Texture units are fastest when neighbouring lanes read a compact patch.
fn strip_start(index: u32) -> vec3u {
    let pair = index / (2 * PATCH_ROWS);
    let band = pair / (TILE.x / 2);
    let row = band * PATCH_ROWS * STRIP + index / 2 % PATCH_ROWS * select(1, STRIP, ODD_SOURCE);
    return vec3(pair % (TILE.x / 2) * 2 + index % 2, row % TILE.y, select(0, row / TILE.y, VOLUME));
}

// Makes levels[1]. An invocation reads two columns; a third is the first of the invocation to its right.
fn first_level(workgroup: vec3u, local: vec3u) {
    let at = origin_of(1, workgroup) + local;
    let top = at * HALVING;
    let taps = taps_of(1, at);
    let own_end = end_of(1, workgroup);
    let end = select(own_end * HALVING, levels[0].size, own_end == levels[1].size);
    let share = Share(end, local + vec3(1, STRIP, 1) == TILE);
    let left = slab(taps, top, share, true);
    let right = slab(taps, top + vec3(taps.second.x, 0, 0), share, taps.second.x == 1);
    var next = right;
    // A barrier needs a condition that is plainly uniform, which no part of `taps` is.
    if has_three_taps(1).x {
        keep_strip(local, left);
        workgroupBarrier();
        for (var i = 0u; i < STRIP; i++) {
            next[i] = tile[slot(1, vec3(min(local.x + 1, TILE.x - 1), local.y + i, local.z))];
        }
        workgroupBarrier();
    }
    let strip = strip_along(taps, 0, left, right, next);
    if LEVELS > 1 {
        keep_strip(local, strip);
    }
    for (var i = 0u; i < STRIP; i++) {
        store(1, workgroup, local + vec3(0, STRIP_STEP * i, 0), strip[i]);
    }
}

fn keep_strip(local: vec3u, strip: Strip) {
    for (var i = 0u; i < STRIP; i++) {
        tile[slot(1, local) + STRIP_STEP * i * TILE.x] = strip[i];
    }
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

// A texel of a level, from the one before it in `tile`.
fn from_tile(level: u32, workgroup: vec3u, local: vec3u) -> vec4f {
    let taps = taps_of(level, origin_of(level, workgroup) + local);
    let before = tile_size(level - 1);
    let first = slot(level - 1, local * HALVING);
    let near = tile_slice(taps, first, before.x);
    if !VOLUME {
        return near;
    }
    let second = first + taps.second.z * before.x * before.y;
    let third = second + u32(taps.three.z) * before.x * before.y;
    return along(taps, 2, near, tile_slice(taps, second, before.x), tile_slice(taps, third, before.x));
}

// Makes a level, an invocation to a texel. Most invocations have none, and must be quick to find that out.
fn later_level(level: u32, workgroup: vec3u, index: u32) {
    let size = tile_size(level);
    let local = vec3(index % size.x, index / size.x % size.y, select(0, index / (size.x * size.y), VOLUME));
    let is_busy = index < size.x * size.y * size.z && (!ODD || all(local < levels[level].span));
    // The second level overwrites the first, so all must have read before any writes.
    let waits = level == 2 && LEVELS > 2;
    var value: vec4f;
    workgroupBarrier();
    if waits {
        if is_busy {
            value = from_tile(level, workgroup, local);
        }
        workgroupBarrier();
    }
    if is_busy {
        if !waits {
            value = from_tile(level, workgroup, local);
        }
        if level < LEVELS {
            tile[slot(level, local)] = value;
        }
        store(level, workgroup, local, value);
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) index: u32) {
    first_level(workgroup, strip_start(index));
    finish_counting(select(workgroup.z, 0, VOLUME), workgroup.x * INVOCATIONS + index);
    for (var level = 2u; level < END_LEVEL; level++) {
        later_level(level, workgroup, index);
    }
}
