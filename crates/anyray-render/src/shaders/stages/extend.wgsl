// Finds the next hit of each surviving path.
//
// Input: the survivors, at the front of `paths`. Output: their hits.

fn queue_length() -> u32 {
    return control.wave.survivors;
}

fn queue_draw(count: u32) -> u32 {
    return atomicAdd(&control.next_path, count);
}

fn queue_begin(walk: ptr<function, AnyrayTraversal>, slot: u32) {
    let path = load_path(slot);
    begin_ray(walk, path.origin, path.direction, LARGEST, SCATTERED_RAY);
}

fn queue_finish(slot: u32, found: AnyrayHit) {
    paths[row_of(HIT_PLANE, slot)] = pack_hit(hit_of(found));
}
