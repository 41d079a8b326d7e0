// Traces the shadow rays.
//
// Input: `shadows`. Output: on the film, the light of those that nothing stops.

fn queue_length() -> u32 {
    return atomicLoad(&control.shadows);
}

fn queue_draw(count: u32) -> u32 {
    return atomicAdd(&control.next_shadow, count);
}

fn queue_begin(walk: ptr<function, AnyrayTraversal>, slot: u32) {
    let shadow = load_shadow(slot);
    let kind = select(SCATTERED_RAY, PUNCTUAL_RAY, shadow.punctual);
    begin_ray(walk, shadow.origin, shadow.direction, shadow.t_max, kind);
}

fn queue_finish(slot: u32, found: AnyrayHit) {
    if !anyray_is_hit(found) {
        let shadow = load_shadow(slot);
        film_add(shadow.pixel, COLOR_CHANNEL, select(vec3f(), shadow.radiance, passing));
    }
}
