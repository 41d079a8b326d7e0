// Stages that trace trees of rays, and fold all that happens into whole numbers. Each ray is one of the test's own.

struct Payload {
    depth: u32,
    sum: u32,
}

@group(0) @binding(1) var<storage, read_write> results: array<array<atomic<u32>, 4>>;
@group(1) @binding(0) var first: acceleration_structure;
@group(1) @binding(1) var second: acceleration_structure;

var<ray_payload> child: Payload;
var<ray_payload> sibling: Payload;
var<incoming_ray_payload> incoming: Payload;
// Each invocation of a stage starts with its own copy of these.
var<private> state = 7u;
var<private> calls: array<u32, 2>;

fn next() -> u32 {
    state = hash(state + 1u);
    calls[state % 2u]++;
    return state;
}

fn pick(choice: u32) -> RayDesc {
    return describe(rays[choice % arrayLength(&rays)], RAY_FLAG_NONE);
}

fn follow(scene: acceleration_structure, depth: u32, choice: u32) -> u32 {
    if depth >= DEPTH {
        return choice;
    }
    child = Payload(depth + 1u, choice);
    traceRay(scene, pick(choice), &child);
    return child.sum + choice;
}

fn follow_into(sum: ptr<function, u32>, depth: u32) -> bool {
    var tries: u32;
    loop {
        tries++;
        *sum += follow(second, depth, next() ^ *sum);
        if *sum % 3u != 0u || tries == 2u {
            return *sum % 2u == 0u;
        }
    }
    return false;
}

@ray_generation
fn generate(@builtin(ray_invocation_id) id: vec3u) {
    state += id.x;
    sibling = Payload(5u, next());
    atomicStore(&results[id.x][0], follow(first, 0u, id.x));
    atomicStore(&results[id.x][1], next() + calls[0] + sibling.sum);
}
