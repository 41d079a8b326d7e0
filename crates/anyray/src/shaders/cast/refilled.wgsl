// The schedule of a batch cast for unrelated rays.

@group(0) @binding(2) var<storage, read_write> schedule: Schedule;

fn queue_length() -> u32 {
    return cast_params.count;
}

fn queue_draw(count: u32) -> u32 {
    return atomicAdd(&schedule.next_ray, count);
}

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(subgroup_size) subgroup_size: u32) {
    anyray_drain_queue(&stack, subgroup_size);
}
