// Makes a workgroup's part of levels[1] from levels[0], stores it, and keeps it in `tile` for the later levels.

// The rows between the texels of an invocation's strip. With three taps, neighbours share a row of the source.
const STRIP_STEP = select(PATCH_ROWS, 1u, ODD_SOURCE);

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
