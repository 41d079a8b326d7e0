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
const HALVING = vec3u(2, 2, select(1u, 2u, VOLUME));

var<workgroup> tile: array<vec4f, TILE_TEXELS>;

fn index_in(size: vec3u, at: vec3u) -> u32 {
    return (at.z * size.y + at.y) * size.x + at.x;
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

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) index: u32) {
    first_level(workgroup, strip_start(index));
    finish_counting(select(workgroup.z, 0, VOLUME), workgroup.x * INVOCATIONS + index);
    for (var level = 2u; level < END_LEVEL; level++) {
        later_level(level, workgroup, index);
    }
}
