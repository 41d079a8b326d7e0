// Begins a wave: its paths are the last wave's survivors, and as much new work as fills the rest of the queue.
//
// Input and output: `control`, which is all zero before a round's first wave.

@compute @workgroup_size(1)
fn main() {
    let survivors = atomicExchange(&control.survivors, 0u);
    let first_work = control.wave.end_work;
    let fresh = min(frame.capacity - survivors, frame.work - first_work);
    control.wave = Wave(survivors, survivors + fresh, first_work, first_work + fresh);
    atomicStore(&control.next_work, first_work);
    atomicStore(&control.next_path, 0u);
    atomicStore(&control.next_shadow, 0u);
    atomicStore(&control.shadows, 0u);
}
