// traceRay in each place where a hit or miss stage can have it.

override scale = 3u;
const PRIMES = array(2u, 3u, 5u, 7u);

@miss @incoming_payload(incoming)
fn missed(@builtin(ray_invocation_id) id: vec3u) {
    atomicAdd(&results[id.x][2], 1u);
    incoming.sum = hash(incoming.sum + next());
    // Passes its own payload on, as a tail call would.
    if incoming.depth < DEPTH && incoming.sum % 3u == 0u {
        incoming.depth++;
        traceRay(second, pick(incoming.sum), &incoming);
        incoming.depth--;
    }
}

@closest_hit @incoming_payload(incoming)
fn in_expressions(@builtin(primitive_index) primitive: u32, @builtin(ray_invocation_id) id: vec3u) {
    let before = atomicAdd(&results[id.x][3], primitive);
    var weights = array(primitive, scale, PRIMES[primitive % 4u]);
    let weight = &weights[incoming.sum % 3u];
    // The old sum is read before the calls, and each argument is evaluated once.
    incoming.sum += next() * follow(first, incoming.depth, next() + incoming.sum) + *weight;
    var sum = incoming.sum;
    if sum % 2u == 0u && follow_into(&sum, incoming.depth) {
        *weight += u32(modf(f32(sum % 64u) * -0.25).fract * -4.0);
    }
    incoming.sum = sum + dot(vec3u(weights[0], weights[1], weights[2]).zxy, vec3u(1u, 5u, 9u)) + before + calls[0] * calls[1] + u32(-i32(sum % 8u) + 8);
}

@closest_hit @incoming_payload(incoming)
fn in_loops(@builtin(instance_index) instance: u32, @builtin(hit_kind) kind: u32) {
    var sums = array(instance, kind);
    for (var i = 0u; i < 3u; i += 1u + follow(first, incoming.depth, sums[0] + incoming.sum) % 2u) {
        var fresh: u32;
        switch (sums[i % 2u] + incoming.sum) % 5u {
            case 0u, 1u: { continue; }
            case 2u: { break; }
            default: {
                if incoming.depth < DEPTH {
                    child.sum = i + 11u;
                    sibling = Payload(incoming.depth + 1u, next());
                    traceRay(second, pick(sums[1] + incoming.sum), &sibling);
                    fresh += sibling.sum + child.sum;
                }
            }
        }
        sums[i % 2u] += fresh;
        if fresh % 7u == 3u {
            incoming.sum = fresh;
            return;
        }
    }
    incoming.sum = hash(sums[0]) ^ sums[1];
}

@closest_hit @incoming_payload(incoming)
fn leaf(@builtin(geometry_index) geometry: u32) {
    incoming.sum += geometry + next() + calls[1];
}

@any_hit @incoming_payload(incoming)
fn clobber() {
    state = 0u;
}
