// Makes a workgroup's part of a level from the one before it in `tile`, stores it, and keeps it there in turn.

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
