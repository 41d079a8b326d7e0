// Visiting a triangle or box leaf: culling, opacity, and committing a hit or offering it as a candidate.

// The ray's flags beat the instance's, which beat the geometry's.
fn anyray_is_opaque(walk: ptr<function, AnyrayTraversal>, address: u32, flags: u32) -> bool {
    if anyray_has_flag(flags, ANYRAY_FORCE_OPAQUE | ANYRAY_FORCE_NO_OPAQUE) {
        return anyray_has_flag(flags, ANYRAY_FORCE_OPAQUE);
    }
    if anyray_has_flag((*walk).instance_flags, ANYRAY_INSTANCE_FORCE_OPAQUE | ANYRAY_INSTANCE_FORCE_NO_OPAQUE) {
        return anyray_has_flag((*walk).instance_flags, ANYRAY_INSTANCE_FORCE_OPAQUE);
    }
    return anyray_load_leaf_ids(address, false).is_opaque;
}

fn anyray_culls_opacity(is_opaque: bool, flags: u32) -> bool {
    return anyray_has_flag(flags, select(ANYRAY_CULL_NO_OPAQUE, ANYRAY_CULL_OPAQUE, is_opaque));
}

// Takes the next leaf off the list and returns its address.
fn anyray_take_leaf(walk: ptr<function, AnyrayTraversal>) -> u32 {
    let leaves = (*walk).leaves & 0xffu;
    (*walk).leaves = leaves & (leaves - 1u);
    return (*walk).leaf_block + firstLeadingBit(leaves & (0u - leaves));
}

// A ray may find one crossing through several pieces of a split leaf. Only one of them may offer it as a candidate.
// The points are the triangle's, projected. The hit's own weights may be too rough to place it along a sliver.
fn anyray_owns(hit: AnyrayHit, p: vec2f, q: vec2f, r: vec2f) -> bool {
    let cell = anyray_hit_ids(hit).cell;
    if cell == 0u {
        return true;
    }
    let pair = anyray_load_pair(hit.leaf >> ANYRAY_HIT_ADDRESS_SHIFT);
    let last = select(pair.v0, pair.v3, pair.has_second);
    let grid = anyray_cell_grid(min(min(pair.v0, pair.v1), min(pair.v2, last)), max(max(pair.v0, pair.v1), max(pair.v2, last)));
    let is_second = anyray_has_flag(hit.leaf, ANYRAY_HIT_SECOND);
    let b = select(pair.v1, pair.v2, is_second) - pair.v0;
    let c = select(pair.v2, last, is_second) - pair.v0;
    let areas = max(vec3f(anyray_precise_area(q, r), anyray_precise_area(r, p), anyray_precise_area(p, q)), vec3f(ANYRAY_LEAST_WEIGHT));
    let weights = areas / (areas.x + areas.y + areas.z);
    return anyray_is_in_cell(cell, (b * weights.y + c * weights.z + (pair.v0 - grid.corner)) * grid.per_step);
}

// Returns whether it stopped at a candidate. If the pair's other triangle is still to come, the leaf stays on the list.
fn anyray_visit_triangles(walk: ptr<function, AnyrayTraversal>, flags: u32) -> bool {
    let leaves = (*walk).leaves;
    let address = anyray_take_leaf(walk);
    let aim = (*walk).aim;
    let pair = anyray_load_pair(address);
    let p0 = anyray_project(aim, pair.v0);
    let p1 = anyray_project(aim, pair.v1);
    let p2 = anyray_project(aim, pair.v2);
    let p3 = anyray_project(aim, pair.v3);
    let crossings = anyray_cross_pair(p0.xy, p1.xy, p2.xy, p3.xy, pair.has_second);
    let has_first = crossings.first & !anyray_has_flag(leaves, ANYRAY_FIRST_OFFERED);
    if !(has_first | crossings.second) {
        return false;
    }
    // A ray seldom crosses both, so one visit deals with one of them.
    if has_first & crossings.second {
        (*walk).leaves = leaves | ANYRAY_FIRST_OFFERED;
    }

    let q = select(p2, p1, has_first);
    let r = select(p3, p2, has_first);
    let found = anyray_locate(p0, q, r);
    let t = found.x;
    let committed = (*walk).committed;
    if !((t > (*walk).ray.t_min) & ((t < committed.t) | ((t == committed.t) & anyray_is_hit(committed)))) {
        return false;
    }

    let instance_flags = (*walk).instance_flags;
    let is_flipped = anyray_has_flag(instance_flags, ANYRAY_INSTANCE_FLIP_FACING);
    let is_front = (crossings.first_is_front == has_first) != is_flipped;
    let culls_face = anyray_has_flag(flags, select(ANYRAY_CULL_BACK_FACING, ANYRAY_CULL_FRONT_FACING, is_front))
        && !anyray_has_flag(instance_flags, ANYRAY_INSTANCE_NO_FACE_CULLING);
    let is_opaque = anyray_is_opaque(walk, address, flags);
    if culls_face || anyray_culls_opacity(is_opaque, flags) {
        return false;
    }
    let bits = select(ANYRAY_HIT_SECOND, 0u, has_first) | select(0u, ANYRAY_HIT_FRONT, is_front);
    let hit = AnyrayHit(t, found.yz, (address << ANYRAY_HIT_ADDRESS_SHIFT) | bits, (*walk).instance);
    if is_opaque {
        anyray_commit(walk, hit, flags);
        return false;
    }
    (*walk).candidate = hit;
    return anyray_owns(hit, p0.xy, q.xy, r.xy);
}

// Returns whether it stopped at a candidate. A box leaf has the low corner in its first row and the high in its second.
fn anyray_visit_box(walk: ptr<function, AnyrayTraversal>, flags: u32) -> bool {
    let address = anyray_take_leaf(walk);
    let aim = (*walk).aim;
    let low = (bitcast<vec3f>(anyray_heap_row(address, 0u).xyz) - aim.origin) * aim.slowness;
    let high = (bitcast<vec3f>(anyray_heap_row(address, 1u).xyz) - aim.origin) * aim.slowness;
    let enter = max(anyray_largest(min(low, high)), (*walk).ray.t_min);
    // A ray that runs inside a face of the box leaves that axis's slab at time zero, and must not count as a miss.
    let exits = select(max(low, high), vec3f((*walk).committed.t), max(low, high) == vec3f());
    let leave = min(-anyray_largest(-exits), (*walk).committed.t);
    let is_vacant = anyray_load_leaf_ids(address, false).primitive == ANYRAY_NONE;
    if enter - abs(enter) * ANYRAY_SLACK > leave || is_vacant || anyray_culls_opacity(anyray_is_opaque(walk, address, flags), flags) {
        return false;
    }
    (*walk).candidate = AnyrayHit(0.0, vec2f(), (address << ANYRAY_HIT_ADDRESS_SHIFT) | ANYRAY_HIT_BOX, (*walk).instance);
    return true;
}
