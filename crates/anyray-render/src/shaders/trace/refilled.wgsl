// The subgroup schedule for a queue of unrelated rays. The stage declares the `queue_` functions that rays.wgsl lacks.

@compute @workgroup_size(LANES)
fn main(@builtin(subgroup_size) subgroup_size: u32) {
    anyray_drain_queue(&stack, subgroup_size);
}
